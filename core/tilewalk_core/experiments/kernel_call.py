"""One call of a kernel, which does some runs, and what it records."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.huge_pages import on_a_huge_page
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.costs import SECONDS_PER_HUGE_PAGE, run_seconds
from tilewalk_core.experiments.runners import new_runners
from tilewalk_core.jit.kernels import Wanted, compiled, warm_up
from tilewalk_core.jit.lanes import lane_after_lane
from tilewalk_core.jit.packing import structure_of
from tilewalk_core.jit.plain import plain_or_compiled
from tilewalk_core.primitives.counters import CANCELLED
from tilewalk_core.runtime.interleaving import interleaves, learn_interleaved
from tilewalk_core.runtime.kernels import learn


class Recording(NamedTuple):
    """It has a row for each run of the first config, then for each run of the next, and so on."""

    totals: Ints  # rows × TOTALS
    curves: Floats  # rows × points × COLUMNS
    copies: list[Floats]  # for each role: rows × copies × weights
    initial: list[Floats]  # for each role: 1 × weights, or runs × weights

    def part(self, rows: slice) -> Self:
        """The rows of some whole configs."""
        count = rows.stop - rows.start
        initial = [np.tile(x, (count // len(x), 1)) if len(x) > 1 else x for x in self.initial]
        copies = [each[rows] for each in self.copies]
        return type(self)(self.totals[rows], self.curves[rows], copies, initial)

    def put(self, rows: Ints, other: Self) -> None:
        self.totals[rows], self.curves[rows] = other.totals, other.curves
        for mine, theirs in zip(self.copies, other.copies, strict=True):
            mine[rows] = theirs


class KernelCall:
    def __init__(
        self, configs: Sequence[Config], runs: Sequence[int], lanes: int, plain_traces: bool
    ) -> None:
        self._configs, self._runs = configs, runs
        # Spare lanes repeat the last config, so that a run still ends when all have diverged.
        spare = [configs[-1]] * (lanes - len(configs))
        with on_a_huge_page(len(runs) * run_seconds(configs[0]) > SECONDS_PER_HUGE_PAGE):
            self._runners = new_runners([*configs, *spare], runs, plain_traces)
        self._entry: Callable[..., None] = learn
        self._arguments: tuple[Any, ...] = (self._runners,)
        if interleaves(configs[0].algorithm) and lanes == 1:
            self._entry = learn_interleaved
            self._arguments += tuple(np.zeros((2, len(self._runners)), np.int64))
        self.copy_times = self._runners[0].recorder.copy_times[:-1]

    def wanted(self) -> Wanted:
        return self._entry, structure_of(self._arguments)

    def compile(self, plain_first: bool = False) -> None:
        if plain_first:
            self._kernel = plain_or_compiled(self._entry, *self._arguments, stop=self.cancel)
        else:
            self._kernel = compiled(self._entry, *self._arguments)

    def warm_up(self) -> None:
        warm_up(self._entry, *self._arguments)

    def run(self) -> None:
        self._kernel(*self._arguments)

    def cancel(self) -> None:
        for runner in self._runners.items:
            runner.world.counters.counts[CANCELLED] = 1

    def progress(self) -> float:
        done = sum(runner.runs_done(self._configs[0].length) for runner in self._runners.items)
        return done / len(self._runs)

    def recording(self) -> Recording:
        """So far. The totals are read first, so all that they count is there."""
        recorder, count = self._runners[0].recorder, len(self._configs)
        totals = np.tile(recorder.totals, (count, 1))
        copies = [lane_after_lane(snapshot.copies, count) for snapshot in recorder.snapshots]
        initial = [snapshot.initial for snapshot in recorder.snapshots]
        return Recording(totals, lane_after_lane(recorder.curves, count), copies, initial)
