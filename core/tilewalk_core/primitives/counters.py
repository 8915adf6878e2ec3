"""The counters of the run under way. Other threads read its progress and cancel it here."""

from typing import NamedTuple

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.parts import part

STEPS, EPISODES, TRUNCATED, CAPPED_AT, DEADLINE, UNFINISHED, DIVERGED, RUN, CANCELLED = range(9)
"""An episode meets its own cap at step CAPPED_AT. It is cut off at DEADLINE, if that is sooner."""


@part
class Counters(NamedTuple):
    counts: Ints  # indexed by the names above
    rewards: Floats  # their sum since the recorder last took it
    unit: int  # what the run is measured in: EPISODES or STEPS

    def clock(self) -> int:
        return int(self.counts[self.unit])

    def begin_run(self, run: int) -> None:
        for counter in range(RUN):
            self.counts[counter] = 0
        self.counts[RUN] = run
        self.rewards[0] = 0.0

    def diverge(self) -> None:
        """A number overflowed: end the episode at its next step, and the run with it."""
        self.counts[DIVERGED] = 1
        self.cut_off()

    def cut_off(self) -> None:
        """Truncate the episode with the step under way."""
        self.counts[DEADLINE] = 0

    def halted(self) -> bool:
        return bool(self.counts[DIVERGED] | self.counts[CANCELLED])


def new_counters(unit: int) -> Counters:
    return Counters(np.zeros(CANCELLED + 1, np.int64), np.zeros(1), unit)
