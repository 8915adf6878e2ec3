"""Results in the shapes that callers get. Arrays stay arrays; NaN stands for null."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints, Records
from tilewalk_core.base.names import NEVER
from tilewalk_core.base.statistics import describe, plain
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.final_evaluation import summarise
from tilewalk_core.experiments.spec import Params
from tilewalk_core.results.dataset import ConfigRuns, Dataset, InPieces
from tilewalk_core.results.diagnosis import diagnose
from tilewalk_core.results.exports import Export, Rows
from tilewalk_core.results.labels import config_labels
from tilewalk_core.results.titles import title_of

Report = dict[str, Any]

DESCRIBED_AT_ONCE = 2**20


def summary(dataset: Dataset, compute_seconds: float) -> Report:
    outcomes = list(dataset.each("outcomes"))
    pairs = zip(outcomes, _finals(outcomes), strict=True)
    configs = [_config_summary(*each, final) for each, final in pairs]
    findings = diagnose(outcomes, config_labels(dataset.plan), [each["exact"] for each in configs])
    return {
        # First, so that a list of experiments can read it without the rest.
        "warning": next((each.kind for each in findings if each.level == "warning"), None),
        "title": title_of(dataset.plan),
        "diagnosis": [each.model_dump() for each in findings],
        "steps": sum(config["steps"] for config in configs),
        "compute_seconds": compute_seconds,
        "configs": configs,
    }


def _finals(outcomes: Sequence[ConfigRuns]) -> list[Report]:
    """Each config's statistics by metric. Configs with as many runs are described in one go."""
    finals: list[Report] = [dict.fromkeys(each.config.metrics or ()) for each in outcomes]
    alike = defaultdict(list)
    for number, (config, _, runs) in enumerate(outcomes):
        for metric in config.metrics or ():
            alike[metric, config.environment.ends_in_failure, len(runs)].append(number)
    for (metric, ends_in_failure, _), numbers in alike.items():
        # With its runs next to each other, a config's sums are those that it would get alone.
        values = np.array([outcomes[number].runs[f"final_{metric}"] for number in numbers]).T
        described = describe(values, metric, ends_in_failure)
        for k, number in enumerate(numbers):
            finals[number][metric] = plain({name: each[k] for name, each in described.items()})
    return finals


def _config_summary(config: Config, params: Params, outcomes: Records, final: Report) -> Report:
    diverged_at, when = outcomes["diverged_at"], config.unit.removesuffix("s")
    measured = "exact" in (outcomes.dtype.names or ())
    return {
        "params": params,
        "runs": config.runs,
        "gamma": config.gamma,
        "max_steps": config.max_steps,
        "record_every": config.record_every,
        "start": getattr(config.environment, "start", None),
        "steps": int(outcomes["steps"].sum()),
        "truncated_episodes": int(outcomes["truncated"].sum()),
        "truncated_runs": int(np.count_nonzero(outcomes["truncated"])),
        "diverged_runs": [
            {"run": int(run), when: int(diverged_at[run])} for run in np.flatnonzero(diverged_at)
        ],
        "final_window": config.final_window(),
        "final": final,
        "exact": summarise(config, outcomes["exact"]) if measured else None,
    }


def curves(dataset: Dataset, each_run: bool = False) -> Report:
    streamed = streamed_curves(dataset, each_run)
    return streamed.others | {"configs": list(streamed.configs)}


def streamed_curves(dataset: Dataset, each_run: bool) -> Export:
    plan, stored = dataset.plan, dataset.load("curves")
    configs = (
        _config_curves(config, plan.params[number], stored.get(number), each_run)
        for number, config in enumerate(plan.configs)
    )
    return Export({"complete": dataset.complete}, plan.params, configs)


def _config_curves(config: Config, params: Params, runs: Records | None, each_run: bool) -> Report:
    metrics: dict[str, Report] = {}
    for metric in config.metrics or ():
        times, values = curve_so_far(config, runs, metric)
        metrics[metric] = {config.unit: times, **_described(config, metric, values)}
        if each_run:
            metrics[metric]["runs"] = values if len(times) else []
    reached, furthest = _furthest(runs)
    return {"params": params, "run_count": len(furthest) * (reached >= 0), "metrics": metrics}


def _described(config: Config, metric: str, values: Floats) -> dict[str, Floats]:
    """Some points at a time, since the statistics make several copies of what they are given."""
    # A lone column would be summed in another order, and so differ in its last digits.
    count = max(1, min(values.size // DESCRIBED_AT_ONCE, values.shape[1] // 2))
    blocks = [
        describe(block, metric, config.environment.ends_in_failure)
        for block in np.array_split(values, count, axis=1)
    ]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def curve_so_far(config: Config, runs: Records | None, metric: str) -> tuple[Ints, Floats]:
    """The times, and runs × times. Partial curves are those of the runs that are furthest along."""
    reached, furthest = _furthest(runs)
    times = config.times_of(metric)
    times = times[times <= reached]
    if runs is None:
        return times, np.zeros((1, 0))
    chosen = slice(None) if len(furthest) == len(runs) else furthest  # a slice copies nothing
    return times, runs[metric][chosen, : len(times)]


def _furthest(runs: Records | None) -> tuple[int, Ints]:
    """The latest time that a sound run has reached, and the runs that have, or have diverged."""
    reached = np.zeros(0, np.int64) if runs is None else runs["reached"]
    sound = reached[reached != NEVER]
    latest = int((sound if sound.size else reached).max(initial=-1))
    return latest, np.flatnonzero(reached >= latest)


def weights(dataset: Dataset) -> Report:
    return {"configs": [_config_weights(*each) for each in dataset.each("weights")]}


def weights_of_run(dataset: Dataset, config: int = 0, run: int = 0) -> Report:
    return {"configs": [_config_weights(*dataset.one_run("weights", config, run))]}


def streamed_weights(dataset: Dataset) -> Export:
    plan, stored = dataset.plan, dataset.load("weights")

    def report(number: int, config: Config) -> Report:
        # Snapshots are stored with their run, and would each need the pieces read again.
        if isinstance(stored, InPieces) and not config.snapshots:
            return _config_weights(config, plan.params[number], _rows(config, number, stored))
        return _config_weights(config, plan.params[number], stored[number])

    return Export({}, plan.params, (report(*each) for each in enumerate(plan.configs)))


def _rows(config: Config, number: int, stored: InPieces) -> dict[str, Rows]:
    def rows(name: str, count: int) -> Rows:
        return Rows((config.runs, count), lambda: (piece[name] for piece in stored.read(number)))

    space = config.environment.state_space()
    return {
        name: rows(name, role.approximator.weight_count(space, role.outputs))
        for name, role in config.roles().items()
    }


def _config_weights(config: Config, params: Params, runs: Records | Mapping[str, Any]) -> Report:
    names = list(config.roles())
    snapshots = [
        {config.unit.removesuffix("s"): time}
        | {name: runs[f"{name}_snapshots"][:, k] for name in names}
        for k, time in enumerate(config.snapshots)
    ]
    final = {name: runs[name] for name in names}
    return {"params": params, "critic_weights": None, **final, "snapshots": snapshots}
