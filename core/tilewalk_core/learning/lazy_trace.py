"""An eligibility trace whose step touches only the active features, where features are binary.

All of z decays by one factor, and all of w moves along z by one amount. So two numbers can stand
for both passes: z = P y, and w = u + D y. P is the product of the decays, D is the sum of αδP, and
u is what the estimator holds. To fold is to work P into y and D into u, and start again.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from tilewalk_core.approximators.encoder import Encoder
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.approximators.rows import RowEncoder
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import State
from tilewalk_core.jit.lanes import lanes_of, where
from tilewalk_core.jit.parts import part
from tilewalk_core.learning.support import ByEntry, ByVector, Pieces, Support, new_support
from tilewalk_core.primitives.optimizers import Zeros

SMALLEST_P = 2.0**-12
"""u and D y cancel, which loses as many bits of an update as P has lost."""
FADED = 2.0**-44
"""A fold drops smaller entries of z, which would add less than that loss."""


@part
class LazyEncoding(NamedTuple):
    """x(s), whose outputs count what the weights have yet to receive."""

    x: Any
    y: Floats
    D: Floats

    def output(self, w: Floats, a: int) -> Any:
        return self.x.output(w, a) + self.D[0] * self.of_action(a).output(self.y, a)

    def add_gradient(self, w: Floats, a: int, scale: float, into: Floats) -> None:
        self.x.add_gradient(w, a, scale, into)

    def add_gradients(self, w: Floats, shares: Floats, scale: float, into: Floats) -> None:
        self.x.add_gradients(w, shares, scale, into)

    def of_action(self, a: int) -> Any:
        return self.x.of_action(a)


@part
class LazyEncoder(NamedTuple):
    inner: Encoder
    y: Floats
    D: Floats

    def encode(self, s: State, w: Floats) -> Any:
        return LazyEncoding(self.inner.encode(s, w), self.y, self.D)


@part
class LazyRowEncoder(NamedTuple):
    inner: RowEncoder
    y: Floats
    D: Floats

    def encode(self, s: State, w: Floats) -> Any:
        rows, x = self.inner, self.inner.tiles.encode(s, w)
        return rows.with_outputs(x, rows.add_rows(x, w) + self.D[0] * rows.add_rows(x, self.y))


@part
class LazyTrace(NamedTuple):
    """It has the methods of `Eligibility`. Between episodes y is 0, and `of.w` is w itself."""

    of: Estimator
    y: Floats
    P: Floats
    D: Floats
    pieces: Pieces
    everywhere: bool  # whether a fold passes over all the weights, which spares keeping a list
    widest: Pieces  # for such a pass
    support: Support

    def clear(self) -> None:
        """z ← 0"""
        self.P[0] = 1.0

    def flush(self) -> None:
        """The episode is over: give the weights all that they are owed."""
        self.fold(0.0, self.D[0], FADED)
        self.D[0] = 0.0

    def decay(self, gamma: float, lambda_: float) -> None:
        """z ← γλz"""
        P = self.P[0] * (gamma * lambda_)
        due = P < SMALLEST_P
        if due:  # any lanes that are not due get a fold that changes nothing
            D = self.D[0]
            self.fold(where(due, P, 1.0), where(due, D, 0.0), where(due, FADED, 0.0))
            P, self.D[0] = where(due, 1.0, P), where(due, 0.0, D)
        self.P[0] = P

    def fold(self, P: float, D: float, least: float) -> None:
        if self.everywhere:
            for at in range(0, len(self.y), self.widest.width()):
                self.fold_piece(self.widest, at, P, D, least)
            return
        support, kept = self.support, 0
        for k in range(support.size()):
            at = support.start(k)
            kept = support.keep(kept, at, self.fold_piece(self.pieces, at, P, D, least))
        support.end_at(kept)

    def fold_piece(self, pieces: Pieces, at: int, P: float, D: float, least: float) -> bool:
        """Returns whether any of its trace is left."""
        u, y = self.of.w, pieces.read(self.y, at)
        pieces.write(u, at, pieces.read(u, at) + D * y)
        z, left = pieces.above(P * y, least)
        pieces.write(self.y, at, z)
        return left

    def include(self, x: Any, a: int) -> None:
        """Output a's features are about to enter z."""
        if not self.everywhere:
            own, length = x.of_action(a), self.support.size()
            for k in range(self.pieces.count(own)):
                length = self.support.add(length, a * own.stride + self.pieces.piece(own, k)[0])
            self.support.end_at(length)

    def accumulate(self, x: tuple[Any, int], scale: float) -> Self:
        """z ← z + scale · x"""
        self.include(x[0], x[1])
        rise = scale * (1.0 / self.P[0])
        fall = rise * self.D[0]  # of u, so that w stays as it is
        own, pieces, u, y = x[0].of_action(x[1]), self.pieces, self.of.w, self.y
        for k in range(pieces.count(own)):
            place, on = pieces.piece(own, k)
            at = x[1] * own.stride + place
            pieces.write(y, at, pieces.read(y, at) + rise * on)
            pieces.write(u, at, pieces.read(u, at) - fall * on)
        return self

    def accumulate_dutch(self, x: tuple[Any, int], alpha: float) -> Self:
        """z ← z + (1 − α zᵀx) x (12.11)"""
        overlap = x[0].of_action(x[1]).output(self.y, x[1])
        return self.accumulate(x, 1.0 - alpha * self.P[0] * overlap)

    def accumulate_all(self, x: Any, shares: Floats, scale: float) -> Self:
        """z ← z + scale · Σₐ sharesₐ x(s, a)"""
        for a in range(self.pieces.outputs_apart(len(shares))):
            self.include(x, a)
        u, rise = self.of.w, scale * (1.0 / self.P[0])
        x.add_gradients(u, shares, rise, self.y)
        x.add_gradients(u, shares, -rise * self.D[0], u)
        return self

    def set_active(self, x: Any, a: int, level: float) -> Self:
        """zᵢ ← level for each of output a's features that is on."""
        if level != 0:
            self.include(x, a)
        height, D = level * (1.0 / self.P[0]), self.D[0]
        own, pieces, u, y = x.of_action(a), self.pieces, self.of.w, self.y
        for k in range(pieces.count(own)):
            place, on = pieces.piece(own, k)
            at = a * own.stride + place
            before = pieces.read(y, at)
            pieces.write(u, at, pieces.read(u, at) + D * ((before - height) * on))
            pieces.write(y, at, before - before * on + height * on)
        return self

    def move_weights(self, alpha: float, error: float) -> None:
        """w ← w + α · error · z"""
        self.D[0] += alpha * self.P[0] * error
        self.of.finish_update(alpha, alpha * error)

    def entries(self) -> Floats:
        """z. It allocates, so only uncompiled code may ask."""
        return np.asarray(self.y / (1.0 / self.P[0]))

    def weights(self) -> Floats:
        """w, likewise."""
        return np.asarray(self.of.w + self.D[0] * self.y)


def new_lazy_trace(
    estimator: Estimator, pieces: Pieces, everywhere: bool, zeros: Zeros
) -> LazyTrace:
    """From then on, the weights must be read through its `of`."""
    y, P, D = zeros(len(estimator.w)), zeros(1), zeros(1)
    inner: Any = estimator.encoder
    lazy = LazyRowEncoder if isinstance(inner, RowEncoder) else LazyEncoder
    reading = estimator._replace(encoder=lazy(inner, y, D))
    support = new_support(0 if everywhere else len(y))
    widest = ByEntry() if lanes_of(y) > 1 else ByVector()
    return LazyTrace(reading, y, P, D, pieces, everywhere, widest, support)
