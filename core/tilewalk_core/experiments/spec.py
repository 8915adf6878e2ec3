"""An experiment as callers post it, and the configs that its sweep expands to."""

import copy
import itertools
import math
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, model_validator

from tilewalk_core.algorithms import ALGORITHM_KINDS
from tilewalk_core.approximators import APPROXIMATOR_KINDS
from tilewalk_core.base.errors import Fault, InvalidSpec
from tilewalk_core.base.registry import Registry
from tilewalk_core.base.spec import Spec, Text, by_shape, quoted, suggestion
from tilewalk_core.environments import ENVIRONMENT_KINDS
from tilewalk_core.experiments.config import Config, MetricName
from tilewalk_core.experiments.sharing import SharedParts
from tilewalk_core.limits import UNLIMITED, Limits
from tilewalk_core.policies import POLICIES
from tilewalk_core.primitives.optimizers import OPTIMIZERS

Params = dict[str, Any]

if TYPE_CHECKING:
    Sweep = dict[str, list[Any]] | list[Params]
else:
    Sweep = by_shape(
        "an object of lists, or a list of configs",
        object=dict[Text, Annotated[list[Any], Field(min_length=1)]],
        list=Annotated[list[dict[Text, Any]], Field(min_length=1)],
    )

REGISTRIES = {
    "environment": ENVIRONMENT_KINDS,
    "approximator": APPROXIMATOR_KINDS,
    "algorithm": ALGORITHM_KINDS,
    "policy": Registry(POLICIES),
    "behaviour": Registry(POLICIES),
    "optimizer": Registry(OPTIMIZERS),
}


ChartName = Literal[
    "curves", "study", "timeline", "values", "snapshots", "policy", "weights", "landscape"
]


class Plot(Spec):
    """The picture to draw by default, where it applies. It changes no result."""

    chart: ChartName | None = None
    """By default, the one that suits the other settings."""
    metric: MetricName | None = None
    """For `curves` and `study`."""


class ExperimentSpec(Config):
    """Runs of one method, or of each config of a sweep."""

    name: Text | None = None
    """For people to read."""
    tags: Annotated[list[Text], Field(max_length=50)] = []
    """To filter by."""
    sweep: Sweep | None = None
    """Dotted paths with the values to try, in every combination, the last varying fastest; or a
    list of configs, where settings go together."""
    plot: Plot | None = None
    """The picture to draw by default, if the other settings do not tell."""
    max_compute_seconds: Annotated[float, Field(gt=0)] | None = None
    """Fail once the service's workers have computed this long in all. It can only lower the
    limit `compute_seconds`."""

    @model_validator(mode="before")
    @classmethod
    def _swept_fields_are_given(cls, data: Any) -> Any:
        """A required field that every config sets need not be written twice."""
        if not isinstance(data, dict):
            return data
        for path, value in _set_by_every_config(data.get("sweep")).items():
            top, _, inner = str(path).partition(".")
            if not inner and top in ("environment", "approximator", "algorithm"):
                data = {top: value} | data
            elif isinstance(part := data.get(top), dict) and inner in _required(top, part):
                data = data | {top: {inner: value} | part}
        return data


@dataclass(frozen=True)
class Plan:
    """An experiment that is known to be runnable."""

    spec: ExperimentSpec
    """With every default filled in, but for those that a sweep leaves to each config."""
    params: list[Params]
    """Each config's swept settings, as written. A whole part holds any finer ones too."""
    configs: list[Config]
    episode_steps: int
    """The limit that it was made under. Of all the limits, only this one shapes a default."""

    def stored_numbers(self) -> int:
        return sum(config.runs * config.numbers_per_run() for config in self.configs)

    def checked(self, config: int) -> int:
        if not 0 <= config < len(self.configs):
            raise InvalidSpec(
                "config", f"must be the number of a config, 0 to {len(self.configs) - 1}"
            )
        return config


def plan_experiment(spec: ExperimentSpec, limits: Limits) -> Plan:
    limits.require("compute_seconds", spec.max_compute_seconds or 0, "max_compute_seconds")
    if spec.sweep:
        base = {name: getattr(spec, name) for name in Config.model_fields}
        expanded, parts = _expanded(spec.sweep, limits), SharedParts()
        advice = "each config's results repeat its values, so run one experiment for each large one"
        limits.require("swept_bytes", swept_bytes(expanded), "sweep", advice)
        pairs = [_swept(base, expanded[0], parts, limits)]
        if not any(path.startswith("environment") for params in expanded for path in params):
            base["environment"] = pairs[0][1].environment  # resolved, so that all can share it
        pairs += [_swept(base, params, parts, limits) for params in expanded[1:]]
        sweep, configs = map(list, zip(*pairs, strict=True))
    else:
        spec = spec.resolved(limits)
        sweep, configs = [{}], [spec]
    limits.require("runs", sum(config.runs for config in configs), "runs")
    plan = Plan(spec, sweep, configs, min(limits.episode_steps, UNLIMITED.episode_steps))
    limits.require("stored_numbers", plan.stored_numbers(), "runs")
    return plan


def swept_bytes(sweep: list[Params]) -> int:
    """Roughly, of every config's swept values as text. Each distinct value is measured once."""
    values = {id(value): value for params in sweep for value in params.values()}
    sizes = {key: len(repr(value)) for key, value in values.items()}
    return sum(len(path) + sizes[id(x)] for params in sweep for path, x in params.items())


def _expanded(sweep: Sweep, limits: Limits) -> list[Params]:
    if isinstance(sweep, list):
        limits.require("configs", len(sweep), "sweep")
        return sweep
    limits.require("configs", math.prod(map(len, sweep.values())), "sweep")
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values())]


def _swept(
    base: dict[str, Any], params: Params, parts: SharedParts, limits: Limits
) -> tuple[Params, Config]:
    """The swept settings as they were used, and the config."""
    data = dict(base)
    # Whole objects first and kinds next, so that finer settings apply to the result.
    for path in sorted(params, key=lambda path: (path.count("."), not path.endswith(".kind"))):
        _assign(data, path, params[path])
    try:
        config = parts.parse(data, params).resolved(limits)
    except InvalidSpec as refusal:
        where = ", ".join(f"{path} = {quoted(value)}" for path, value in params.items())
        faults = [
            Fault(f"sweep.{field}" if field in params else field, f"{text} (sweeping {where})")
            for field, text in refusal.faults
        ]
        raise InvalidSpec.of(faults) from None
    used = {path: reduce(getitem, path.split("."), data) for path in params}
    if "alpha" not in type(config.algorithm).field_names():  # LSTD takes one, and has no use for it
        used.pop("algorithm.alpha", None)
        if isinstance(whole := used.get("algorithm"), dict):
            used["algorithm"] = {name: x for name, x in whole.items() if name != "alpha"}
    return used, config


def _assign(data: dict[str, Any], path: str, value: Any) -> None:
    *parents, leaf = steps = path.split(".")
    if steps[0] not in Config.model_fields:
        hint = suggestion(steps[0], Config.model_fields)
        raise InvalidSpec(f"sweep.{path}", f"cannot sweep {quoted(steps[0])}; {hint}")
    for depth, name in enumerate(parents):
        inner = data.get(name)
        if isinstance(inner, Spec):
            inner = {key: getattr(inner, field) for field, key in _aliases(type(inner)).items()}
        if not isinstance(inner, dict):
            parent = ".".join(parents[: depth + 1])
            raise InvalidSpec(
                f"sweep.{path}", f"{parent} is not an object here; sweep it as a whole"
            )
        data[name] = inner = copy.copy(inner)
        data = inner
    if leaf == "kind" and parents and (new := _spec_of(parents[-1], value)):
        _carry_over(data, _spec_of(parents[-1], data.get("kind")) or new, new)
    data[leaf] = value


def _carry_over(part: dict[str, Any], old: type[Spec], new: type[Spec]) -> None:
    """Keep the settings that the new kind knows, but not the old kind's defaults.

    A network, for one, would never learn from the zero weights that linear features start with.
    """
    before, after = _defaults(old), _defaults(new)
    for name in list(part):
        if name not in new.field_names():
            del part[name]
        elif name in before and name in after and part[name] == before[name]:
            part[name] = after[name]


def _defaults(spec: type[Spec]) -> dict[str, Any]:
    return {
        field.alias or name: field.get_default(call_default_factory=True)
        for name, field in spec.model_fields.items()
        if not field.is_required()
    }


def _aliases(spec: type[Spec]) -> dict[str, str]:
    return {name: field.alias or name for name, field in spec.model_fields.items()}


def _spec_of(registry: str, kind: object) -> type[Spec] | None:
    return REGISTRIES[registry].get(kind) if registry in REGISTRIES else None


def _required(registry: str, part: dict[str, Any]) -> list[str]:
    spec = _spec_of(registry, part.get("kind"))
    fields = spec.model_fields.items() if spec else ()
    return ["kind", *(field.alias or name for name, field in fields if field.is_required())]


def _set_by_every_config(sweep: object) -> Params:
    """The first config's values for those paths. The sweep has not been validated yet."""
    if isinstance(sweep, dict):
        firsts = {
            path: items[0] for path, items in sweep.items() if isinstance(items, list) and items
        }
    elif isinstance(sweep, list) and sweep and all(isinstance(each, dict) for each in sweep):
        firsts = {path: x for path, x in sweep[0].items() if all(path in each for each in sweep)}
    else:
        return {}
    return dict(sorted(firsts.items(), key=lambda item: not str(item[0]).endswith(".kind")))
