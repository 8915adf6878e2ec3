"""Linear approximators whose features are products of one factor per dimension of the state.

Features share their factors, so a state costs a few cosines or exponentials per dimension and then
only multiplications.
"""

from abc import abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.encoder import Encoder
from tilewalk_core.approximators.encodings import NO_ONES, Strip
from tilewalk_core.approximators.recent import SLOTS, Recent, new_recent
from tilewalk_core.approximators.scaling import Scale, scale_all, scale_of
from tilewalk_core.base.arrays import Floats, Indices, aligned_zeros
from tilewalk_core.base.memo import memoize
from tilewalk_core.base.spaces import Box, Space, State
from tilewalk_core.jit.parts import part, unsigned
from tilewalk_core.jit.vectors import WIDTH


class Formula(Protocol):
    """xᵢ(u) = feature(Π_d factor(d, cᵢ_d, u_d)). Uncompiled, arrays broadcast."""

    def factor(self, d: int, c: Any, u: Any) -> Any: ...

    def feature(self, product: Any) -> Any: ...


@part
class FormulaEncoder(NamedTuple):
    formula: Formula
    scale: Scale
    levels: Floats  # the distinct values of c, dimension after dimension
    bounds: Indices  # where each dimension's start, and the last end
    choices: Indices  # features × dimensions: each feature's levels
    stride: int
    recent: Recent
    factors: NDArray[Any]  # one per level
    values: Floats  # `stride` features for each slot

    def encode(self, s: State, w: Floats) -> Any:
        slot, fresh = self.recent.find_slot(s)
        first = slot * self.stride
        if fresh:
            u = self.scale.scaled(s)
            for d in range(len(u)):
                for j in range(self.bounds[d], self.bounds[d + 1]):
                    self.factors[j] = self.formula.factor(d, self.levels[j], u[d])
            for i in range(len(self.choices)):
                product = self.factors[self.choices[i, 0]]
                for d in range(1, len(u)):
                    product *= self.factors[self.choices[i, d]]
                self.values[unsigned(first + i)] = self.formula.feature(product)
        return Strip(self.values, first, 0, self.stride // WIDTH, self.stride, NO_ONES)


class FormulaApproximator(LinearApproximator):
    @abstractmethod
    def formula(self, space: Space) -> Formula: ...

    @abstractmethod
    def parameters(self, space: Space) -> Floats:
        """c, features × dimensions."""

    def features_at(self, space: Space, states: NDArray[Any]) -> sparse.csr_array:
        formula, product = self.formula(space), np.ones(1)
        levels, bounds, choices = _shared_levels(self.without_weights(), space)
        for d, u in enumerate(scale_all(space, states)):
            factors = formula.factor(d, levels[bounds[d] : bounds[d + 1]], u[:, np.newaxis])
            product = product * factors[:, choices[:, d] - bounds[d]]
        return sparse.csr_array(formula.feature(product))

    def point_encoder(self, space: Box, stride: int) -> Encoder:
        formula, shared = self.formula(space), _shared_levels(self.without_weights(), space)
        factors = np.zeros(len(shared[0]), np.result_type(formula.factor(0, 0.0, 0.0)))
        scratch = new_recent(space), factors, aligned_zeros(SLOTS * stride)
        return FormulaEncoder(formula, scale_of(space), *shared, stride, *scratch)


@memoize
def _shared_levels(spec: FormulaApproximator, space: Space) -> tuple[Floats, Indices, Indices]:
    distinct = [np.unique(column, return_inverse=True) for column in spec.parameters(space).T]
    bounds = np.cumsum([0, *(len(levels) for levels, _ in distinct)])
    choices = np.column_stack([choice for _, choice in distinct]) + bounds[:-1]
    levels = np.concatenate([levels for levels, _ in distinct])
    return levels, bounds.astype(np.uint32), choices.astype(np.uint32)


def every_combination(axes: list[Any]) -> Floats:
    """One row for each way to take a value from every axis, the last varying fastest."""
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    return grid.reshape(-1, len(axes)).astype(np.float64)
