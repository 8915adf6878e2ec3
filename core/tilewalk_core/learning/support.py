"""Where a lazy trace may be non-zero, and in what pieces it is read. Neither changes a number."""

from typing import Any, NamedTuple

import numpy as np

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.lanes import where
from tilewalk_core.jit.parts import Size, part, size_of, unsigned
from tilewalk_core.jit.vectors import (
    WIDTH,
    above,
    broadcast,
    exceeds,
    load,
    load_few,
    store,
    store_few,
)


@part
class ByEntry(NamedTuple):
    unused: bool = False

    def width(self) -> int:
        return 1

    def outputs_apart(self, outputs: int) -> int:
        """For how many of them the pieces must be listed."""
        return outputs

    def count(self, x: Any) -> Any:
        return x.entries()

    def piece(self, x: Any, k: int) -> Any:
        """Its place among an output's weights, and its value."""
        return x.entry(k)

    def read(self, array: Floats, at: int) -> Any:
        return array[unsigned(at)]

    def write(self, array: Floats, at: int, piece: Any) -> None:
        array[unsigned(at)] = piece

    def above(self, piece: Any, least: float) -> tuple[Any, bool]:
        """With zeros for what is no larger than `least`, and whether anything is left."""
        left = abs(piece) > least
        return where(left, piece, 0.0), bool(left)


@part
class ByVector(NamedTuple):
    """For features that are a `Strip`, and for a pass over all the weights."""

    unused: bool = False

    def width(self) -> int:
        return WIDTH

    def outputs_apart(self, outputs: int) -> int:
        """For how many of them the pieces must be listed."""
        return outputs

    def count(self, x: Any) -> Any:
        return x.entries() // WIDTH

    def piece(self, x: Any, k: int) -> Any:
        return x.place + k * WIDTH, load(x.values, x.first + k * WIDTH)

    def read(self, array: Floats, at: int) -> Any:
        return load(array, at)

    def write(self, array: Floats, at: int, piece: Any) -> None:
        store(array, at, piece)

    def above(self, piece: Any, least: float) -> tuple[Any, bool]:
        return above(piece, least), exceeds(piece, broadcast(least))


@part
class ByRow(NamedTuple):
    """For features that are `Rows`."""

    size: Size

    def width(self) -> int:
        return size_of(self.size)

    def read(self, array: Floats, at: int) -> Any:
        return load_few(array, at, self.size)

    def write(self, array: Floats, at: int, piece: Any) -> None:
        store_few(array, at, self.size, piece)

    def outputs_apart(self, outputs: int) -> int:
        return 1

    def count(self, x: Any) -> Any:
        return x.entries()

    def piece(self, x: Any, k: int) -> Any:
        return x.entry(k)

    def above(self, piece: Any, least: float) -> tuple[Any, bool]:
        return above(piece, least), exceeds(piece, broadcast(least))


Pieces = ByEntry | ByVector | ByRow


@part
class Support(NamedTuple):
    """A list of pieces. It counts where it might branch, since no processor could guess right."""

    starts: Ints  # with one to spare
    length: Ints
    listed: Any  # 1 where a listed piece starts

    def size(self) -> int:
        return int(self.length[0])

    def start(self, k: int) -> int:
        return int(self.starts[unsigned(k)])

    def add(self, length: int, start: int) -> int:
        """To a list of this length, unless it is there. Returns the new length."""
        new = 1 - self.listed[unsigned(start)]
        self.starts[unsigned(length)], self.listed[unsigned(start)] = start, 1
        return length + int(new)

    def keep(self, length: int, start: int, wanted: bool) -> int:
        """The same, in a pass that writes the list anew."""
        self.starts[unsigned(length)], self.listed[unsigned(start)] = start, wanted
        return length + int(wanted)

    def end_at(self, length: int) -> None:
        self.length[0] = length


def new_support(size: int) -> Support:
    return Support(np.zeros(size + 1, np.int64), np.zeros(1, np.int64), np.zeros(size, np.uint8))
