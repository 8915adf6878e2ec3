"""Takes curve points and copies of the weights while runs go on."""

import math
from typing import NamedTuple

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.parts import noinline, part, unsigned
from tilewalk_core.primitives.counters import DIVERGED, EPISODES, RUN, STEPS, TRUNCATED, Counters
from tilewalk_core.runtime.earnings import STEPS_COLUMN, Earnings
from tilewalk_core.runtime.metrics import Metric

METRIC_COLUMN = STEPS_COLUMN + 1
PROJECTED_COLUMN = METRIC_COLUMN + 2
COLUMNS = PROJECTED_COLUMN + 1
TOTAL_STEPS, TOTAL_EPISODES, TOTAL_TRUNCATED, DIVERGED_AT, POINTS_TAKEN, COPIES_TAKEN = range(6)
TOTALS = COPIES_TAKEN + 1


@part
class Snapshots(NamedTuple):
    """Moves one estimator's weights in and out of the order that callers see."""

    w: Floats
    layout: Ints
    initial: Floats  # 1 × weights, or runs × weights
    copies: Floats  # runs × copies × weights

    def load_weights(self, run: int) -> None:
        row = min(run, len(self.initial) - 1)
        for i in range(len(self.layout)):
            self.w[unsigned(self.layout[i])] = self.initial[row, i]

    def copy_weights(self, run: int, copy: int) -> None:
        for i in range(len(self.layout)):
            self.copies[run, copy, i] = self.w[unsigned(self.layout[i])]

    def overflowed(self) -> bool:
        for i in range(len(self.w)):  # noqa: SIM110  (Numba compiles no generators)
            if not math.isfinite(self.w[i]):
                return True
        return False


@part
class Recorder(NamedTuple):
    counters: Counters
    earnings: Earnings
    metric: Metric
    projected_error: Metric
    snapshots: tuple[Snapshots, ...]
    point_times: Ints  # from 0; this and the next end in a time that never comes
    copy_times: Ints
    curves: Floats  # runs × points × COLUMNS
    totals: Ints  # runs × TOTALS
    due: Ints  # the time of the next point or copy

    def begin_run(self, run: int) -> None:
        self.counters.begin_run(run)
        for snapshot in self.snapshots:
            snapshot.load_weights(run)
        self.earnings.begin_run()
        self.due[0] = 0

    def end_episode(self) -> None:
        self.counters.counts[EPISODES] += 1
        self.earnings.end_episode(self.counters, self.points())

    def points(self) -> Floats:
        """Those that this run has taken."""
        run = self.counters.counts[RUN]
        return self.curves[run, : self.totals[run, POINTS_TAKEN]]

    def observe(self) -> None:
        """Take whatever is due at this time."""
        now = self.counters.clock()
        if now == self.due[0] and not self.counters.halted():
            self.take_due(now)

    @noinline
    def take_due(self, now: int) -> None:
        run, totals = self.counters.counts[RUN], self.totals
        if now == self.point_times[totals[run, POINTS_TAKEN]]:
            points = self.curves[run, : totals[run, POINTS_TAKEN] + 1]
            self.earnings.fill_latest(self.counters, points)
            points[-1, METRIC_COLUMN], points[-1, METRIC_COLUMN + 1] = self.metric.measure()
            points[-1, PROJECTED_COLUMN] = self.projected_error.measure()[0]
            totals[run, POINTS_TAKEN] += 1
        if now == self.copy_times[totals[run, COPIES_TAKEN]]:
            for snapshot in self.snapshots:
                snapshot.copy_weights(run, totals[run, COPIES_TAKEN])
            totals[run, COPIES_TAKEN] += 1
        self.due[0] = min(
            self.point_times[totals[run, POINTS_TAKEN]], self.copy_times[totals[run, COPIES_TAKEN]]
        )

    @noinline
    def end_run(self) -> None:
        counts, run = self.counters.counts, self.counters.counts[RUN]
        diverged = counts[DIVERGED] != 0
        for snapshot in self.snapshots:
            diverged = diverged or snapshot.overflowed()
        self.earnings.end_run(self.points())
        self.totals[run, TOTAL_STEPS] = counts[STEPS]
        self.totals[run, TOTAL_EPISODES] = counts[EPISODES]
        self.totals[run, TOTAL_TRUNCATED] = counts[TRUNCATED]
        self.totals[run, DIVERGED_AT] = self.counters.clock() if diverged else 0
