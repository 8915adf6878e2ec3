"""What a kernel has recorded, with a row for each run of each config."""

from typing import NamedTuple, Self

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.lanes import by_lane
from tilewalk_core.runtime.recorder import OVERFLOWED_LANES, Recorder


class Recording(NamedTuple):
    totals: Ints  # rows × TOTALS
    curves: Floats  # rows × points × COLUMNS
    copies: list[Floats]  # for each role: rows × copies × weights
    initial: list[Floats]  # for each role: 1 × weights, or runs × weights

    @classmethod
    def of(cls, recorder: Recorder, configs: int = 1) -> Self:
        """All the runs of the first lane, then those of the next, for that many lanes."""

        def rows(array: Floats) -> Floats:
            return by_lane(array)[:configs].reshape(-1, *array.shape[1:])

        totals = np.tile(recorder.totals, (configs, 1))
        totals[:, OVERFLOWED_LANES] >>= np.repeat(range(configs), len(recorder.totals))
        totals[:, OVERFLOWED_LANES] &= 1
        copies = [rows(snapshot.copies) for snapshot in recorder.snapshots]
        return cls(totals, rows(recorder.curves), copies, [x.initial for x in recorder.snapshots])

    def part(self, rows: slice) -> Self:
        """The rows of some whole configs."""
        count = rows.stop - rows.start
        initial = [np.tile(x, (count // len(x), 1)) if len(x) > 1 else x for x in self.initial]
        copies = [each[rows] for each in self.copies]
        return type(self)(self.totals[rows], self.curves[rows], copies, initial)

    def put(self, rows: Ints, other: Self) -> None:
        self.curves[rows] = other.curves
        for mine, theirs in zip(self.copies, other.copies, strict=True):
            mine[rows] = theirs
        self.totals[rows] = other.totals  # last, since it tells another thread what is there
