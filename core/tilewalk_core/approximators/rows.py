"""Tiles whose weights lie in rows, one for each tile with a weight for each output.

A policy reads and changes all its outputs at every step. In rows, that takes one vector for each
active tile.
"""

from typing import Any, NamedTuple

import numpy as np

from tilewalk_core.approximators.base import Built
from tilewalk_core.approximators.encodings import Binary, vector
from tilewalk_core.approximators.tilings import TileEncoder
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import State
from tilewalk_core.jit.parts import Size, fixed, part, size_of
from tilewalk_core.jit.vectors import WIDTH, Vector, broadcast, load, load_few, store_few


@vector
class Rows(NamedTuple):
    """Like a network's forward pass, it holds only until the weights change."""

    tiles: Binary
    width: Size  # of a row
    units: Floats  # WIDTH × WIDTH, flat: the identity
    outputs: Vector
    stride: int

    def entries(self) -> int:
        return self.tiles.entries()

    def entry(self, k: int) -> tuple[int, float]:
        return self.tiles.entry(k)[0] * size_of(self.width), 1.0

    def output(self, w: Floats, a: int) -> Any:
        return self.outputs[a]

    def add_gradients(self, w: Floats, shares: Floats, scale: float, into: Floats) -> None:
        change = broadcast(0.0)
        for a in range(len(shares)):
            change = change + (scale * shares[a]) * load(self.units, a * WIDTH)
        for k in range(self.entries()):
            at = self.entry(k)[0]
            store_few(into, at, self.width, load_few(into, at, self.width) + change)


@part
class RowEncoder(NamedTuple):
    tiles: TileEncoder
    width: Size
    units: Floats

    def encode(self, s: State, w: Floats) -> Any:
        x = self.tiles.encode(s, w)
        return self.with_outputs(x, self.add_rows(x, w))

    def add_rows(self, x: Binary, w: Floats) -> Vector:
        a = b = c = d = broadcast(-0.0)  # four running sums, since the next action waits for this
        whole = x.entries() & -4
        for k in range(0, whole, 4):
            a, b = a + self.row(x, k, w), b + self.row(x, k + 1, w)
            c, d = c + self.row(x, k + 2, w), d + self.row(x, k + 3, w)
        for k in range(whole, x.entries()):
            a = a + self.row(x, k, w)
        return (a + b) + (c + d)

    def row(self, x: Binary, k: int, w: Floats) -> Vector:
        return load_few(w, x.entry(k)[0] * size_of(self.width), self.width)

    def with_outputs(self, x: Binary, outputs: Vector) -> Rows:
        return Rows(x, self.width, self.units, outputs, 1)


def in_rows(built: Built, outputs: int) -> Built:
    """The same weights in rows, if they belong to tiles and a row fits in a vector."""
    if not (isinstance(built.encoder, TileEncoder) and 1 < outputs <= WIDTH):
        return built
    width, tiles = 1 << (outputs - 1).bit_length(), len(built.layout) // outputs
    layout = np.arange(outputs)[:, np.newaxis] + width * np.arange(tiles)
    encoder = RowEncoder(built.encoder, fixed(width), np.eye(WIDTH).ravel())
    return Built(encoder, tiles * width, layout.ravel())
