"""Polynomials (§9.5.1) and the Fourier basis (§9.5.2)."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from tilewalk_core.approximators.formulas import Formula, FormulaApproximator, every_combination
from tilewalk_core.arrays import Ints
from tilewalk_core.compiled.parts import part
from tilewalk_core.spaces import Space


class Series(FormulaApproximator):
    order: Annotated[int, Field(ge=0, le=100_000)]
    """The highest power or frequency in each dimension."""

    example: ClassVar[dict[str, Any]] = {"order": 2}

    def feature_count(self, space: Space) -> int:
        return int((self.order + 1) ** space.dimensions)

    def coefficients(self, space: Space) -> Ints:
        """c, features × dimensions."""
        return every_combination([np.arange(self.order + 1)] * space.dimensions)


@part
class Powers(NamedTuple):
    c: Ints

    def feature(self, i: Any, u: tuple[Any, ...]) -> Any:
        product = 1.0
        for d in range(len(u)):
            product = product * u[d] ** self.c[i, d]
        return product


class Polynomial(Series):
    """xᵢ = Πⱼ uⱼ^cᵢⱼ (9.17) for every c from 0 to `order`, with the state u scaled to [0, 1]."""

    kind: Literal["polynomial"] = "polynomial"

    def formula(self, space: Space) -> Formula:
        return Powers(self.coefficients(space))


@part
class Cosines(NamedTuple):
    c: Ints

    def feature(self, i: Any, u: tuple[Any, ...]) -> Any:
        turns = 0.0
        for d in range(len(u)):
            turns = turns + u[d] * self.c[i, d]
        return np.cos(np.pi * turns)


class Fourier(Series):
    """xᵢ = cos(π uᵀcᵢ) (9.18) for every c from 0 to `order`, with the state u scaled to [0, 1]."""

    kind: Literal["fourier"] = "fourier"

    def formula(self, space: Space) -> Formula:
        return Cosines(self.coefficients(space))
