"""Keeping the features of the last continuous states, which a step mostly asks for again."""

from typing import NamedTuple

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.spaces import Box, State
from tilewalk_core.jit.parts import part, unsigned

SLOTS = 4


@part
class Recent(NamedTuple):
    """Says which slot a state's features are in. The two latest answers stay valid."""

    states: Floats  # SLOTS × dimensions, flat
    newest: Ints

    def find_slot(self, s: State) -> tuple[int, bool]:
        """The slot for `s`, and whether it has yet to be filled."""
        newest = self.newest[0]
        # Three, not two: TD asks for S₁, S₀, S₂ and then S₁ again, and would never get in step.
        for age in range(SLOTS - 1):
            slot = (newest - age) % SLOTS
            if self.holds(slot, s):
                return slot, False
        slot = self.newest[0] = (newest + 1) % SLOTS
        for d in range(len(s)):
            self.states[unsigned(slot * len(s) + d)] = s[d]
        return slot, True

    def holds(self, slot: int, s: State) -> bool:
        same = True
        for d in range(len(s)):
            same &= self.states[unsigned(slot * len(s) + d)] == s[d]
        return same


def new_recent(space: Box) -> Recent:
    return Recent(np.full(SLOTS * space.dimensions, np.nan), np.zeros(1, np.int64))
