"""Some runs of one config: building the parts, calling the kernel and collecting the results."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tilewalk_core.arrays import Floats, Ints, Records
from tilewalk_core.compiled.kernels import compiled
from tilewalk_core.environments.base import model_of
from tilewalk_core.exact.repeatable import repeatable
from tilewalk_core.exact.solvers import Unsolved
from tilewalk_core.experiments.config import FROM_THE_START, VALUE_ERRORS, Config
from tilewalk_core.experiments.standing import Standing
from tilewalk_core.names import NEVER
from tilewalk_core.randomness import stream_seed
from tilewalk_core.running import gauges
from tilewalk_core.running import recorder as slots
from tilewalk_core.running.assembly import Assembly
from tilewalk_core.running.kernel import learn
from tilewalk_core.running.recorder import Keeper, Recorder
from tilewalk_core.running.tally import CANCELLED, RUN
from tilewalk_core.running.world import Unobserved
from tilewalk_core.spaces import Finite

COLUMNS = {
    "return": slots.REWARDS_COLUMN,
    "average_reward": slots.REWARDS_COLUMN,
    "steps": slots.STEPS_COLUMN,
    "rmsve": slots.GAUGE_COLUMN,
    "rmse": slots.GAUGE_COLUMN + 1,
    "performance": slots.GAUGE_COLUMN,
    "average_reward_estimate": slots.GAUGE_COLUMN,
}


@dataclass(frozen=True)
class Results:
    """Consecutive runs of one config, a record each. NaN marks what a run did not reach."""

    outcomes: Records
    """`steps`, `truncated`, `diverged_at` (0 if it did not), `final_…` for each metric and, on a
    finite environment, the rows of a `Standing` as `exact`."""
    curves: Records
    """Each metric, and `reached`: the time up to which the run is done, `NEVER` if it diverged."""
    weights: Records
    """`weights` and `critic_weights`, and the `…_snapshots` of each."""


def records(fields: dict[str, Floats | Ints]) -> Records:
    """Arrays with one row per run, as one record per run."""
    layout = [(name, array.dtype, array.shape[1:]) for name, array in fields.items()]
    result = np.empty(len(next(iter(fields.values()))), layout)
    for name, array in fields.items():
        result[name] = array
    return result


class Batch:
    """While one thread is in `run`, others may call `progress`, `results` and `cancel`."""

    @repeatable()
    def __init__(self, config: Config, runs: range) -> None:
        self.config, self.runs = config, runs
        self._assembly = assembly = Assembly(config, config.steps)
        learner = config.algorithm.build(assembly)
        self._recorder = recorder = self._new_recorder()
        world = assembly.simulation(recorder if assembly.one_episode else Unobserved())
        seeds = np.array([stream_seed(config.seed, run) for run in runs], np.uint64)
        episodes = 1 if assembly.one_episode else config.length
        self._arguments = learner, world, recorder, tuple(assembly.memory), seeds, episodes
        finite = isinstance(assembly.space, Finite)
        self._standing = Standing(config, len(runs)) if finite else None

    def compile(self) -> None:
        self._kernel = compiled(learn, *self._arguments)
        if self._standing:
            self._standing.prepare()

    def run(self) -> None:
        self._kernel(*self._arguments)
        if self._standing:
            recorder, counts = self._recorder, self._assembly.tally.counts
            final = recorder.keepers[list(self._assembly.learned).index("weights")].copies[:, -1]
            diverged = recorder.totals[:, slots.DIVERGED_AT] > 0
            self._standing.measure(final, diverged, lambda: bool(counts[CANCELLED]))

    def cancel(self) -> None:
        self._assembly.tally.counts[CANCELLED] = 1

    def progress(self) -> float:
        tally = self._assembly.tally
        return float(tally.counts[RUN] + tally.clock() / self.config.length) / len(self.runs)

    def results(self) -> Results:
        config, recorder = self.config, self._recorder
        totals, times = recorder.totals.copy(), recorder.point_times[:-1]
        diverged_at = totals[:, slots.DIVERGED_AT]
        taken = totals[:, slots.POINTS_TAKEN]
        reached = np.where(taken > 0, times[taken - 1], -1)
        void_from = np.where(diverged_at > 0, np.minimum(diverged_at, reached + 1), reached + 1)
        void = times >= void_from[:, np.newaxis]

        curves: dict[str, Floats | Ints] = {}
        for metric in config.metrics or ():
            points = np.where(void, np.nan, recorder.curves[:, :, COLUMNS[metric]])
            curves[metric] = points[:, 0 if metric in FROM_THE_START else 1 :]
        outcomes = {
            "steps": totals[:, slots.TOTAL_STEPS],
            # The one episode of a continuing run always ends by being cut off.
            "truncated": totals[:, slots.TOTAL_TRUNCATED] * (config.steps is None),
            "diverged_at": diverged_at,
            **{f"final_{metric}": points[:, -1] for metric, points in curves.items()},
        }
        if self._standing:
            outcomes["exact"] = self._standing.rows
        curves["reached"] = np.where(diverged_at > 0, NEVER, reached)
        return Results(records(outcomes), records(curves), self._weights(totals))

    def _weights(self, totals: Ints) -> Records:
        times = self._recorder.copy_times[:-1]
        diverged_at = totals[:, slots.DIVERGED_AT, np.newaxis]
        void = np.arange(len(times)) >= totals[:, slots.COPIES_TAKEN, np.newaxis]
        void |= (diverged_at > 0) & (times >= diverged_at)
        fields: dict[str, Floats | Ints] = {}
        for name, keeper in zip(self._assembly.learned, self._recorder.keepers, strict=True):
            copies = np.where(void[..., np.newaxis], np.nan, keeper.copies)
            fields[name] = copies[:, -1]
            if self.config.snapshots:
                fields[f"{name}_snapshots"] = copies[:, : len(self.config.snapshots)]
        return records(fields)

    def _new_recorder(self) -> Recorder:
        config, assembly, count = self.config, self._assembly, len(self.runs)
        copy_times = np.array([*sorted({*config.snapshots, config.length}), NEVER])
        keepers = tuple(
            Keeper(
                learned.estimator.w,
                learned.layout,
                assembly.initial_weights(name, self.runs),
                np.zeros((count, len(copy_times) - 1, len(learned.layout))),
            )
            for name, learned in assembly.learned.items()
        )
        return Recorder(
            assembly.tally,
            self._new_gauge(),
            keepers,
            np.append(config.point_times(), NEVER),
            copy_times,
            np.zeros((count, config.point_count(), slots.COLUMNS)),
            np.zeros((count, slots.TOTALS), np.int64),
            np.zeros(3, np.int64),
        )

    def _new_gauge(self) -> gauges.Gauge:
        config, assembly = self.config, self._assembly
        metrics, learned = set(config.metrics or ()), assembly.learned["weights"]
        if metrics.intersection(VALUE_ERRORS):
            with suppress(Unsolved):  # the curves are then null, and the summary says why
                truth = config.truth()
                return gauges.value_errors(config.approximator, learned.estimator.w, truth)
        if "performance" in metrics:
            encoder = learned.approximator.build(assembly.space, learned.outputs).encoder
            twin = learned.estimator._replace(encoder=encoder)
            policy = config.algorithm.policy_over(twin, assembly)
            return gauges.performance(policy, model_of(config.environment), config.discount)
        if "average_reward_estimate" in metrics:
            return gauges.Reading(assembly.average_reward)
        return gauges.NoGauge()
