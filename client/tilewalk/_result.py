"""A finished experiment, the same whether it ran in this process or on a service."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import orjson

from tilewalk._comparisons import Comparison
from tilewalk._outputs import ANIMATION_FORMATS, DATA_FORMATS, Drawable, format_of
from tilewalk._replies import Data, Numbers, with_arrays
from tilewalk._tables import summary_text
from tilewalk.errors import InvalidInput, TilewalkError
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.results import exports
from tilewalk_grader.errors import as_invalid_input

if TYPE_CHECKING:
    import pandas

    from tilewalk._agent import Agent
    from tilewalk_core.agents.learned import LearnedAgent
    from tilewalk_core.experiments.config import Config

AgentAt = Callable[[int | None], "LearnedAgent"]


class Origin(Protocol):
    """Where results are kept. Names and options are those of the routes under an experiment."""

    def report(self, name: str, **options: Any) -> Data: ...

    def plot(self, format: str, **options: Any) -> bytes: ...

    def weights_of_run(self, config: int, run: int) -> Data: ...

    def config(self, number: int) -> "Config": ...


@dataclass(frozen=True)
class Animation:
    """A picture that moves. A notebook shows it."""

    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        format_of(path, ANIMATION_FORMATS)
        Path(path).write_text(self.svg, "utf-8")

    def _repr_html_(self) -> str:
        return self.svg


@dataclass(frozen=True, eq=False)
class Curve:
    """One metric. A run is NaN from where it diverged, and so is the mean."""

    points: Ints
    """The episode of each point; or the step, in a continuing task."""
    runs: Floats = field(repr=False)
    """runs × points"""
    mean: Floats
    stderr: Floats = field(repr=False)
    median: Floats = field(repr=False)
    lower_quartile: Floats = field(repr=False)
    upper_quartile: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class ConfigResult:
    """One config of a sweep, or the only one."""

    params: Data
    """The swept settings."""
    curves: dict[str, Curve] = field(repr=False)
    weights: Floats = field(repr=False)
    """runs × weights"""
    critic_weights: Floats | None = field(repr=False)
    snapshots: list[Data] = field(repr=False)
    """Each has its `episode` (or `step`) and `weights`."""


class Result(Drawable):
    """Printed, it is a summary table; in a notebook, a picture."""

    def __init__(self, id: str | None, spec: Data, summary: Data, origin: Origin) -> None:
        self.id, self.spec, self.summary, self._origin = id, spec, summary, origin
        self._draw = origin.plot

    @property
    def diagnosis(self) -> list[Data]:
        """What went wrong, the gravest first. Each has a `kind`, a `message` and a `setting`."""
        return list(self.summary.get("diagnosis", ()))

    @cached_property
    def configs(self) -> list[ConfigResult]:
        return [
            ConfigResult(x["params"], curves, x["weights"], x["critic_weights"], x["snapshots"])
            for curves, x in zip(self._curves, self._weights, strict=True)
        ]

    @property
    def curves(self) -> dict[str, Curve]:
        """By metric. A sweep has them in `configs`."""
        self._require_one_config("curves")
        return self._curves[0]

    @property
    def weights(self) -> Floats:
        """runs × weights. A sweep has them in `configs`."""
        self._require_one_config("weights")
        weights: Floats = self._weights[0]["weights"]
        return weights

    def values(self, **options: Any) -> Numbers:
        """The learned values or policy of each config, beside the true ones."""
        return Numbers(as_json(self._origin.report("values", **options)))

    def compare(self, **options: Any) -> Comparison:
        """Each config's score with a confidence interval, the best, and the differences."""
        return Comparison(self._origin.report("comparison", **options))

    @as_invalid_input()
    def agent(self, config: int = 0, run: int = 0, snapshot: int | None = None) -> "Agent":
        """What one run had learned at its end, or at a snapshot. At 0 it has learned nothing."""
        from tilewalk._agent import Agent

        return Agent(self._learned(config, run)[1](snapshot))

    @as_invalid_input()
    def watch(self, config: int = 0, run: int = 0, greedy: bool = True, seed: int = 0) -> Animation:
        """One episode before learning, one at the first snapshot, and one at the end."""
        from tilewalk_charts.animation import animation, times_to_show

        settings, agent_at = self._learned(config, run)
        agents = {time: agent_at(time) for time in times_to_show(settings)}
        return Animation(animation(agents, greedy, seed).decode())

    def to_frame(self, runs: bool = False) -> "pandas.DataFrame":
        """A row per config, metric and point, with statistics; with `runs`, a row per run."""
        try:
            from tilewalk._frames import curves_frame
        except ImportError:
            raise TilewalkError("a data frame needs pandas: pip install pandas") from None
        return curves_frame(self._arrays("curves", runs=runs))

    def save_curves(self, path: str | os.PathLike[str], runs: bool = False) -> None:
        """As .csv, .npz or .json. `runs` adds each run's own."""
        save_curves(self._origin, path, runs)

    def save_weights(self, path: str | os.PathLike[str]) -> None:
        """As .csv, .npz or .json."""
        _save(path, self._arrays("weights"), exports.write_weights)

    def __repr__(self) -> str:
        return summary_text(self.spec, self.summary)

    def _learned(self, config: int, run: int) -> tuple["Config", AgentAt]:
        """Only this run's weights are fetched."""
        from tilewalk_core.agents.learned import learned_agent

        if config not in range(count := len(self.summary["configs"])):
            raise InvalidInput("config", f"must be the number of a config, 0 to {count - 1}")
        summary = self.summary["configs"][config]
        [final] = with_arrays(self._origin.weights_of_run(config, run))["configs"]
        settings = self._origin.config(config).replace(max_steps=summary["max_steps"])
        kept = {None: final, 0: {}} | {
            x.get("episode", x.get("step")): x for x in final["snapshots"]
        }

        def at(time: int | None) -> "LearnedAgent":
            if time not in kept:
                times = ", ".join(map(str, list(kept)[1:21]))
                raise InvalidInput("snapshot", f"must be one of the times that were kept: {times}")
            steps = summary["steps"] / summary["runs"]
            return learned_agent(settings, kept[time], run, time, steps)

        return settings, at

    def _arrays(self, name: str, **options: Any) -> Data:
        report: Data = with_arrays(self._origin.report(name, **options))
        return report

    @cached_property
    def _curves(self) -> list[dict[str, Curve]]:
        configs = self._arrays("curves", runs=True)["configs"]
        return [{name: _curve(**x) for name, x in each["metrics"].items()} for each in configs]

    @cached_property
    def _weights(self) -> list[Data]:
        return list(self._arrays("weights")["configs"])

    def _require_one_config(self, wanted: str) -> None:
        if (count := len(self.summary["configs"])) > 1:
            raise TilewalkError(f"this sweep has {count} configs; use configs[k].{wanted}")


def as_json(report: Mapping[str, Any]) -> Data:
    """As a service would send it."""
    sent: Data = orjson.loads(orjson.dumps(report, option=orjson.OPT_SERIALIZE_NUMPY))
    return sent


def save_curves(origin: Origin, path: str | os.PathLike[str], runs: bool) -> None:
    report = with_arrays(origin.report("curves", runs=runs))
    _save(path, report, exports.write_curves)


def _curve(episodes: Any = None, steps: Any = None, **numbers: Floats) -> Curve:
    return Curve(steps if episodes is None else episodes, **numbers)


def _save(path: str | os.PathLike[str], report: Data, write: Callable[..., None]) -> None:
    format = format_of(path, DATA_FORMATS)
    with Path(path).open("wb") as file:
        write(exports.Export.of(report), format, file)
