"""Some runs of one config, or of siblings: calling the kernel and collecting the results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints, Records
from tilewalk_core.base.names import FROM_THE_START, NEVER
from tilewalk_core.experiments import vitals
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.final_evaluation import FinalEvaluation
from tilewalk_core.experiments.recording import Recording
from tilewalk_core.experiments.runners import new_runners
from tilewalk_core.jit.kernels import compiled, warm_up
from tilewalk_core.markov.repeatable import repeatable
from tilewalk_core.primitives.counters import CANCELLED
from tilewalk_core.runtime import recorder as slots
from tilewalk_core.runtime.earnings import REWARDS_COLUMN, STEPS_COLUMN
from tilewalk_core.runtime.interleaving import interleaves, learn_interleaved
from tilewalk_core.runtime.kernels import learn

COLUMNS = {
    "return": REWARDS_COLUMN,
    "average_reward": REWARDS_COLUMN,
    "steps": STEPS_COLUMN,
    "rmsve": slots.METRIC_COLUMN,
    "rmse": slots.METRIC_COLUMN + 1,
    "rmspbe": slots.PROJECTED_COLUMN,
    "performance": slots.METRIC_COLUMN,
    "average_reward_estimate": slots.METRIC_COLUMN,
}


@dataclass(frozen=True)
class Results:
    """Consecutive runs of one config, a record each. NaN marks what a run did not reach."""

    outcomes: Records
    """`steps`, `truncated`, `diverged_at` (0 if it did not), `final_…` for each metric, the
    `vitals` that a diagnosis needs, `episodes` with a budget of steps and,
    on a finite environment, the `exact` final evaluation."""
    curves: Records
    """Each metric, and `reached`: the time up to which the run is done, `NEVER` if it diverged."""
    weights: Records
    """`weights` and `critic_weights`, and the `…_snapshots` of each."""

    def rows(self, rows: slice) -> "Results":
        return Results(self.outcomes[rows], self.curves[rows], self.weights[rows])


def records(fields: Mapping[str, Floats | Ints | Records]) -> Records:
    """Arrays with one row per run, as one record per run."""
    layout = [(name, array.dtype, array.shape[1:]) for name, array in fields.items()]
    result = np.empty(len(next(iter(fields.values()))), layout)
    for name, array in fields.items():
        result[name] = array
    return result


class Batch:
    """While one thread is in `run`, others may call `progress`, `results` and `cancel`.

    The runs of any `siblings` share the episodes of `config`'s, and come after them in the results.
    """

    @repeatable()
    def __init__(
        self,
        config: Config,
        runs: range,
        siblings: Sequence[Config] = (),
        lanes: int = 1,
        *,
        plain_traces: bool = False,
    ) -> None:
        self.config, self.runs, self._lanes = config, runs, lanes
        self._configs = [config, *siblings]
        # Spare lanes repeat a config, so that the runs still end when all have diverged.
        self._runners = new_runners((self._configs * lanes)[:lanes], runs, plain_traces)
        self._started = list(self._runners.items)
        self._entry: Callable[..., None] = learn
        self._arguments: tuple[Any, ...] = (self._runners,)
        if interleaves(config.algorithm) and lanes == 1:
            self._entry = learn_interleaved
            self._arguments += tuple(np.zeros((2, len(self._runners)), np.int64))
        self._cancelled = False
        self._recording: Recording | None = None
        self._vitals = np.zeros(len(self._configs) * len(runs), vitals.LAYOUT)
        self._evaluations = list(self._new_evaluations())

    def _new_evaluations(self) -> Iterator[tuple[slice, FinalEvaluation | None]]:
        """Siblings with one λ have the same exact answers, so their rows are taken together."""
        start = 0
        for _, alike in groupby(self._configs, lambda x: getattr(x.algorithm, "lambda_", None)):
            config, *others = alike
            count, solvable = len(self.runs) * (1 + len(others)), config.environment.has_model()
            yield slice(start, start + count), FinalEvaluation(config, count) if solvable else None
            start += count

    def compile(self) -> None:
        self._kernel = compiled(self._entry, *self._arguments)
        for _, evaluation in self._evaluations:
            if evaluation:
                evaluation.prepare()

    def warm_up(self) -> None:
        warm_up(self._entry, *self._arguments)

    def run(self) -> None:
        self._kernel(*self._arguments)
        self._recording = recording = self._recorded()
        if self._lanes > 1:
            self._repeat_overflowed(recording)
        for rows, evaluation in self._evaluations:
            part = recording.part(rows)
            if evaluation:
                diverged = part.totals[:, slots.DIVERGED_AT] > 0
                evaluation.measure(part.copies[0][:, -1], diverged, lambda: self._cancelled)
            if not self._cancelled:
                errors = evaluation.errors() if evaluation else None
                self._vitals[rows] = vitals.take(self.config, part, errors)

    def _recorded(self) -> Recording:
        recording = Recording.of(self._runners[0].recorder, len(self._configs))
        if self._lanes > 1:  # a run that overflowed counts as not begun until it is repeated
            recording.totals[recording.totals[:, slots.OVERFLOWED_LANES] > 0, :-1] = 0
        return recording

    def _repeat_overflowed(self, recording: Recording) -> None:
        """Siblings kept such a run going. With every lane to itself, it ends as it would alone."""
        overflowed = recording.totals[:, slots.OVERFLOWED_LANES].reshape(-1, len(self.runs))
        for lane, config in enumerate(self._configs):
            if len(which := np.flatnonzero(overflowed[lane])):
                runners = new_runners([config] * self._lanes, (self.runs.start + which).tolist())
                self._started.append(runners[0])
                if self._cancelled:
                    return
                self._kernel(runners)
                recording.put(lane * len(self.runs) + which, Recording.of(runners[0].recorder))
                self._started.pop()

    def cancel(self) -> None:
        self._cancelled = True
        for runner in self._started.copy():
            runner.world.counters.counts[CANCELLED] = 1

    def progress(self) -> float:
        done = sum(runner.runs_done(self.config.length) for runner in self._runners.items)
        return done / len(self.runs)

    def results(self) -> Results:
        config, recording = self.config, self._recording or self._recorded()
        totals, times = recording.totals.copy(), config.point_times()
        diverged_at = totals[:, slots.DIVERGED_AT]
        taken = totals[:, slots.POINTS_TAKEN]
        reached = np.where(taken > 0, times[taken - 1], -1)
        void_from = np.where(diverged_at > 0, np.minimum(diverged_at, reached + 1), reached + 1)
        void = times >= void_from[:, np.newaxis]

        curves: dict[str, Floats] = {}
        for metric in config.metrics or ():
            points = np.where(void, np.nan, recording.curves[:, :, COLUMNS[metric]])
            curves[metric] = points[:, 0 if metric in FROM_THE_START else 1 :]
        outcomes = {
            "steps": totals[:, slots.TOTAL_STEPS],
            # The one episode of a continuing run always ends by being cut off.
            "truncated": totals[:, slots.TOTAL_TRUNCATED] * (not config.endless()),
            "diverged_at": np.where(self._vitals["blown_up"], config.length, diverged_at),
            **{f"final_{name}": config.final_of(name, points) for name, points in curves.items()},
            "vitals": self._vitals,
        }
        if config.has_step_budget():
            outcomes["episodes"] = totals[:, slots.TOTAL_EPISODES]
        if exact := [evaluation.rows for _, evaluation in self._evaluations if evaluation]:
            outcomes["exact"] = np.concatenate(exact)
        # Interleaved runs are a little apart. They count as far as all of them have come.
        under_way = (diverged_at == 0) & (reached >= 0) & (reached < config.length)
        reached[under_way] = reached[under_way].min(initial=config.length)
        progress = {"reached": np.where(diverged_at > 0, NEVER, reached)}
        weights = self._weights(totals, recording.copies)
        return Results(records(outcomes), records({**curves, **progress}), weights)

    def _weights(self, totals: Ints, by_role: list[Floats]) -> Records:
        times = self._runners[0].recorder.copy_times[:-1]
        diverged_at = totals[:, slots.DIVERGED_AT, np.newaxis]
        void = np.arange(len(times)) >= totals[:, slots.COPIES_TAKEN, np.newaxis]
        void |= (diverged_at > 0) & (times >= diverged_at)
        fields: dict[str, Floats | Ints] = {}
        for name, taken in zip(self.config.roles(), by_role, strict=True):
            copies = np.where(void[..., np.newaxis], np.nan, taken)
            fields[name] = copies[:, -1]
            if self.config.snapshots:
                fields[f"{name}_snapshots"] = copies[:, : len(self.config.snapshots)]
        return records(fields)
