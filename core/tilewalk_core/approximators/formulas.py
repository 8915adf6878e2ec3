"""Linear approximators in which every feature is a formula of the scaled state."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tilewalk_core.approximators.base import Encoder, LinearApproximator
from tilewalk_core.approximators.encodings import Strip
from tilewalk_core.approximators.scaling import Scale, scale_all, scale_of
from tilewalk_core.arrays import Floats, Ints, aligned_zeros
from tilewalk_core.compiled.lanes import LANES
from tilewalk_core.compiled.parts import part, unsigned
from tilewalk_core.spaces import Box, Space, State


class Formula(Protocol):
    def feature(self, i: Any, u: tuple[Any, ...]) -> Any:
        """xᵢ(u). Uncompiled, `i` and `u` may be arrays, which broadcast."""


@part
class FormulaEncoder(NamedTuple):
    """Keeps the features of three states: a step mostly asks again for those of the last one."""

    formula: Formula
    scale: Scale
    size: int
    stride: int
    values: Floats  # 3 slots of `stride` features
    keys: Floats  # 3 × dimensions: the state in each slot
    turns: Ints  # the slot last filled, and the slot last handed out

    def encode(self, s: State, w: Floats) -> Any:
        slot = self.slot_holding(s)
        if slot < 0:
            slot = (self.turns[0] + 1) % 3
            if slot == self.turns[1]:
                slot = (slot + 1) % 3
            u = self.scale.scaled(s)
            for i in range(self.size):
                self.values[unsigned(slot * self.stride + i)] = self.formula.feature(unsigned(i), u)
            for d in range(len(s)):
                self.keys[slot, d] = s[d]
            self.turns[0] = slot
        self.turns[1] = slot
        return Strip(self.values, slot * self.stride, 0, self.stride // LANES, self.stride)

    def slot_holding(self, s: State) -> int:
        for slot in range(3):
            same = True
            for d in range(len(s)):
                same &= self.keys[slot, d] == s[d]
            if same:
                return slot
        return -1


class FormulaApproximator(LinearApproximator):
    def formula(self, space: Space) -> Formula:
        raise NotImplementedError

    def features_at(self, space: Space, states: NDArray[Any]) -> sparse.csr_array:
        u = tuple(column[:, np.newaxis] for column in scale_all(space, states))
        every_feature = np.arange(self.feature_count(space))
        return sparse.csr_array(self.formula(space).feature(every_feature, u))

    def point_encoder(self, space: Box, stride: int) -> Encoder:
        scratch = aligned_zeros(3 * stride), np.full((3, space.dimensions), np.nan)
        size, turns = self.feature_count(space), np.zeros(2, np.int64)
        return FormulaEncoder(self.formula(space), scale_of(space), size, stride, *scratch, turns)


def every_combination(axes: list[Any]) -> NDArray[Any]:
    """One row for each way to take a value from every axis, the last varying fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
