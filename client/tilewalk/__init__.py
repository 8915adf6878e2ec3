"""Run, trace and grade reinforcement-learning experiments.

`run`, `trace`, `analyse` and `features` work in this process. A `Client` has methods of the same
names, which ask a service and return the same types. `check` says what your own code does. Each
name is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from tilewalk.errors import (
    FileError,
    InvalidInput,
    NoResult,
    NotAllowed,
    NotFound,
    ServiceError,
    TilewalkError,
    Unreachable,
    WaitTimeout,
)
from tilewalk_core.base.garbage import collection_paused

if TYPE_CHECKING:
    from tilewalk._agent import Agent, load_agent
    from tilewalk._checking import Check, check
    from tilewalk._client import Client
    from tilewalk._local import analyse, features, run, trace
    from tilewalk._replies import Analysis, Experiment, Features, Submission, Trace
    from tilewalk._result import ConfigResult, Curve, Result
    from tilewalk._specs import load_spec, presets
    from tilewalk._study import Study, study

__all__ = [
    "Agent",
    "Analysis",
    "Check",
    "Client",
    "ConfigResult",
    "Curve",
    "Experiment",
    "Features",
    "FileError",
    "InvalidInput",
    "NoResult",
    "NotAllowed",
    "NotFound",
    "Result",
    "ServiceError",
    "Study",
    "Submission",
    "TilewalkError",
    "Trace",
    "Unreachable",
    "WaitTimeout",
    "analyse",
    "check",
    "features",
    "load_agent",
    "load_spec",
    "presets",
    "run",
    "study",
    "trace",
]

_HOMES = {
    "_agent": ("Agent", "load_agent"),
    "_checking": ("Check", "check"),
    "_client": ("Client",),
    "_local": ("analyse", "features", "run", "trace"),
    "_replies": ("Analysis", "Experiment", "Features", "Submission", "Trace"),
    "_result": ("ConfigResult", "Curve", "Result"),
    "_specs": ("load_spec", "presets"),
    "_study": ("Study", "study"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            with collection_paused():
                globals()[name] = getattr(importlib.import_module(f"tilewalk.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'tilewalk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
