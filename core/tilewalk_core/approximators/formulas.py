"""Linear approximators in which every feature is a formula of the scaled state."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tilewalk_core.approximators.base import Encoder, LinearApproximator
from tilewalk_core.approximators.encodings import Strip
from tilewalk_core.approximators.recent import SLOTS, Recent, new_recent
from tilewalk_core.approximators.scaling import Scale, scale_all, scale_of
from tilewalk_core.arrays import Floats, aligned_zeros
from tilewalk_core.compiled.lanes import LANES
from tilewalk_core.compiled.parts import part, unsigned
from tilewalk_core.spaces import Box, Space, State


class Formula(Protocol):
    def feature(self, i: Any, u: tuple[Any, ...]) -> Any:
        """xᵢ(u). Uncompiled, `i` and `u` may be arrays, which broadcast."""


@part
class FormulaEncoder(NamedTuple):
    formula: Formula
    scale: Scale
    size: int
    stride: int
    recent: Recent
    values: Floats  # `stride` features for each slot

    def encode(self, s: State, w: Floats) -> Any:
        slot, fresh = self.recent.find_slot(s)
        first = slot * self.stride
        if fresh:
            u = self.scale.scaled(s)
            for i in range(self.size):
                self.values[unsigned(first + i)] = self.formula.feature(unsigned(i), u)
        return Strip(self.values, first, 0, self.stride // LANES, self.stride)


class FormulaApproximator(LinearApproximator):
    def formula(self, space: Space) -> Formula:
        raise NotImplementedError

    def features_at(self, space: Space, states: NDArray[Any]) -> sparse.csr_array:
        u = tuple(column[:, np.newaxis] for column in scale_all(space, states))
        every_feature = np.arange(self.feature_count(space))
        return sparse.csr_array(self.formula(space).feature(every_feature, u))

    def point_encoder(self, space: Box, stride: int) -> Encoder:
        size, scratch = (
            self.feature_count(space),
            (new_recent(space), aligned_zeros(SLOTS * stride)),
        )
        return FormulaEncoder(self.formula(space), scale_of(space), size, stride, *scratch)


def every_combination(axes: list[Any]) -> NDArray[Any]:
    """One row for each way to take a value from every axis, the last varying fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
