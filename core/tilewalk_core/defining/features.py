"""A feature map of your own."""

import dis
from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tilewalk_core.approximators import APPROXIMATOR_KINDS
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.encoder import Encoder
from tilewalk_core.approximators.encodings import NO_ONES, Strip
from tilewalk_core.approximators.recent import SLOTS, Recent, new_recent
from tilewalk_core.base.arrays import Floats, aligned_zeros
from tilewalk_core.base.errors import PartError, Place
from tilewalk_core.base.spaces import Box, Finite, Space, State
from tilewalk_core.base.spec import quoted
from tilewalk_core.defining.classes import Definition
from tilewalk_core.jit.parts import part
from tilewalk_core.jit.uncompiled import raising_part_errors
from tilewalk_core.jit.vectors import WIDTH


@part
class FillingEncoder(NamedTuple):
    feature_map: Any
    size: int
    stride: int
    recent: Recent
    values: Floats  # `stride` features for each slot

    def encode(self, s: State, w: Floats) -> Any:
        slot, fresh = self.recent.find_slot(s)
        first = slot * self.stride
        if fresh:
            for i in range(first, first + self.size):
                self.values[i] = 0.0
            self.feature_map.fill(s, self.values[first : first + self.size])
        return Strip(self.values, first, 0, self.stride // WIDTH, self.stride, NO_ONES)


def features(*, size: int | Callable[[Any], int]) -> Callable[[type], type[LinearApproximator]]:
    """Make a class a linear approximator, whose kind is the class's name in snake case.

    `size` is the number of features, or a function of the settings that gives it. The class has
    `fill(self, s, x)`, which writes the features of the state `s` into the zeros of `x`.
    """

    def define(cls: type) -> type[LinearApproximator]:
        definition = Definition(cls)
        definition.require("fill(self, s, x)")
        _require_writing(cls.fill)  # type: ignore[attr-defined]

        class Filled(LinearApproximator):
            def feature_count(self, space: Space) -> int:
                count = definition.evaluate("size", size, self)
                if not isinstance(count, Integral) or int(count) < 1:
                    wanted = f"a whole number above 0, not {quoted(count)}"
                    raise PartError.at(definition.place, f"`size` must be {wanted}")
                return int(count)

            def features_at(self, space: Space, states: NDArray[Any]) -> sparse.csr_array:
                feature_map = definition.build(self)
                rows = np.zeros((len(states), self.feature_count(space)))
                with raising_part_errors(feature_map.fill):
                    for s, x in zip(states.tolist(), rows, strict=True):
                        feature_map.fill(space.number(s) if isinstance(space, Finite) else (*s,), x)
                return sparse.csr_array(rows)

            def point_encoder(self, space: Box, stride: int) -> Encoder:
                scratch = new_recent(space), aligned_zeros(SLOTS * stride)
                count = self.feature_count(space)
                return FillingEncoder(definition.build(self), count, stride, *scratch)

        return definition.register(Filled, APPROXIMATOR_KINDS)

    return define


def _require_writing(fill: Any) -> None:
    """`x = …` or `return …` would leave every feature 0, and nothing else would complain."""
    x, place = fill.__code__.co_varnames[2], Place.of(fill)
    for instruction in dis.get_instructions(fill):
        if instruction.opcode not in dis.haslocal + dis.hasfree:
            continue
        # From Python 3.13 on, one instruction may do two things, as STORE_FAST_LOAD_FAST does.
        names = instruction.argrepr.split(", ")
        if x in names:
            stores = instruction.opname.count("STORE")
            if names.index(x) >= stores:
                return
            place = place._replace(line=getattr(instruction.positions, "lineno", place.line))
            break
    fix = f"write each into the array that is given, as in {x}[0] = 1.0"
    raise PartError.at(place, f"this leaves every feature 0; {fix}")
