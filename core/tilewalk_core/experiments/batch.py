"""Some runs of one config, or of siblings: calling the kernel and collecting the results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints, Records
from tilewalk_core.base.names import FROM_THE_START, NEVER
from tilewalk_core.experiments import vitals
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.final_evaluation import FinalEvaluation
from tilewalk_core.experiments.kernel_call import KernelCall, Recording
from tilewalk_core.jit.kernels import Wanted
from tilewalk_core.markov.repeatable import repeatable
from tilewalk_core.runtime import recorder as slots
from tilewalk_core.runtime.earnings import REWARDS_COLUMN, STEPS_COLUMN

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
SUSPECT_WEIGHT = 1e150
"""A sum of weights can overflow while each of them stays finite."""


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
        self.config, self.runs, self._configs = config, runs, [config, *siblings]
        self._in_lanes, self._plain_traces = lanes > 1, plain_traces
        self._call = self._latest_call = KernelCall(self._configs, runs, lanes, plain_traces)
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

    def kernel_wanted(self) -> Wanted:
        return self._call.wanted()

    def compile(self, plain_first: bool = False) -> None:
        """With `plain_first`, `run` may raise `NeedsMachineCode`."""
        self._call.compile(plain_first)
        for _, evaluation in self._evaluations:
            if evaluation:
                evaluation.prepare()

    def warm_up(self) -> None:
        self._call.warm_up()

    def run(self) -> None:
        self._call.run()
        recording = self._call.recording()
        if self._in_lanes:
            self._repeat_blown_up(recording)
        self._recording = recording
        for rows, evaluation in self._evaluations:
            part = recording.part(rows)
            if evaluation:
                diverged = part.totals[:, slots.DIVERGED_AT] > 0
                evaluation.measure(part.copies[0][:, -1], diverged, lambda: self._cancelled)
            if not self._cancelled:
                errors = evaluation.errors() if evaluation else None
                self._vitals[rows] = vitals.take(self.config, part, errors)

    def _repeat_blown_up(self, recording: Recording) -> None:
        """Siblings keep a run going after it overflows. Done again alone, it ends as it should."""
        suspect = recording.totals[:, slots.DIVERGED_AT] > 0
        for copies in recording.copies:
            suspect |= ~(np.abs(copies[:, -1]) < SUSPECT_WEIGHT).all(axis=1)
        for lane, flags in enumerate(suspect.reshape(-1, len(self.runs))):
            if flags.any():
                which = np.flatnonzero(flags)
                runs = (self.runs.start + which).tolist()
                self._latest_call = KernelCall([self._configs[lane]], runs, 1, self._plain_traces)
                if self._cancelled:
                    return
                self._latest_call.compile()
                self._latest_call.run()
                recording.put(lane * len(self.runs) + which, self._latest_call.recording())

    def cancel(self) -> None:
        self._cancelled = True
        self._latest_call.cancel()

    def progress(self) -> float:
        return self._call.progress()

    def results(self) -> Results:
        config, recording = self.config, self._recording or self._call.recording()
        totals, times = recording.totals, config.point_times()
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
        times = self._call.copy_times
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
