"""The kinds of file that results are saved as."""

import os
from pathlib import Path

from tilewalk.errors import InvalidInput

PLOT_FORMATS = {".png": "png", ".svg": "svg", ".json": "vega-lite"}
DATA_FORMATS = {".csv": "csv", ".npz": "npz", ".json": "json"}


def format_of(path: str | os.PathLike[str], formats: dict[str, str]) -> str:
    if format := formats.get(Path(path).suffix.lower()):
        return format
    raise InvalidInput(str(path), f"its name must end in one of {', '.join(formats)}")
