"""A ready request that reproduces one figure or example."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Preset:
    name: str
    description: str
    """What it shows, and each setting that its source does not give."""
    spec: dict[str, Any]
    type: Literal["experiment", "analysis"] = "experiment"
    """Whether `spec` is for `POST /experiments` or `POST /analyses`."""
