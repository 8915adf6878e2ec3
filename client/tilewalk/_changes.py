"""Changing one setting of a spec by its dotted path, so that no sweep undoes the change."""

import json
from typing import Any

from tilewalk.errors import InvalidInput


def change(spec: dict[str, Any], path: str, value: Any) -> None:
    """Give every config this value. `sweep.PATH` sweeps a path over a list of values instead."""
    if not all(path.split(".")):
        raise InvalidInput(path, "is not a dotted path such as algorithm.alpha")
    if path.startswith("sweep."):
        _sweep_over(spec, path.removeprefix("sweep."), value)
        return
    sweep = spec.get("sweep")
    overridden = False
    if isinstance(sweep, dict):
        overridden = _pin(sweep, path, [value])
    elif isinstance(sweep, list) and sweep and all(isinstance(each, dict) for each in sweep):
        before = _distinct(sweep)
        pinned = [_pin(config, path, value) for config in sweep]
        overridden = all(pinned)
        if len(after := _distinct(sweep)) < len(before):
            spec["sweep"] = after
    if spec.get("sweep") in ({}, [{}]):
        del spec["sweep"]
    if not overridden:
        _assign(spec, path, value)


def _pin(swept: dict[str, Any], path: str, entry: Any) -> bool:
    """Stop sweeping `path`. If a part that holds it is swept, only the sweep can set it."""
    for name in [name for name in swept if f"{name}.".startswith(f"{path}.")]:
        del swept[name]
    inside_swept_part = any(path.startswith(f"{name}.") for name in swept)
    if inside_swept_part:
        swept[path] = entry
    return inside_swept_part


def _distinct(configs: list[Any]) -> list[Any]:
    return list({json.dumps(config, sort_keys=True): config for config in configs}.values())


def _sweep_over(spec: dict[str, Any], path: str, values: Any) -> None:
    if not (isinstance(values, list) and values):
        raise InvalidInput(f"sweep.{path}", "must be a list of values, such as [0.1, 0.2]")
    sweep = spec.get("sweep") or {}
    if isinstance(sweep, dict):
        spec["sweep"] = sweep | {path: values}
    elif isinstance(sweep, list) and all(isinstance(config, dict) for config in sweep):
        spec["sweep"] = _distinct([config | {path: x} for config in sweep for x in values])


def _assign(spec: dict[str, Any], path: str, value: Any) -> None:
    steps = path.split(".")
    holder: Any = spec
    for depth, step in enumerate(steps):
        last = depth == len(steps) - 1
        if isinstance(holder, list) and step in map(str, range(len(holder))):
            key: int | str = int(step)
        elif isinstance(holder, dict):
            key = step
            if holder.get(key) is None:
                holder[key] = {}
        else:
            parent = ".".join(steps[:depth])
            raise InvalidInput(path, f"{parent} has no part called {step}; set {parent} as a whole")
        if not last:
            holder = holder[key]
        elif value is None:
            del holder[key]
        else:
            holder[key] = value
