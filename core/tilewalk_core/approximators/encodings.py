"""The forms of a linear feature vector x(s). Output a uses the weights from a · stride on."""

from typing import Any, NamedTuple, Protocol

from tilewalk_core.base.arrays import Floats, Indices
from tilewalk_core.jit.parts import Part, Size, part, size_of, unsigned
from tilewalk_core.jit.vectors import WIDTH, add_up, broadcast, dot_by_entry, load, store

NO_ONES: tuple[Size, Size] = ((), ())


class Vector(Protocol):
    """What a linear encoding offers beyond `Encoding`: its entries that may be non-zero."""

    @property
    def stride(self) -> int: ...

    def entries(self) -> int: ...

    def entry(self, k: int) -> tuple[int, float]:
        """The k-th entry's place within a block, and its value."""

    def of_action(self, a: int) -> "Vector":
        """The vector whose entries output a uses."""


def _of_action(self: Any, a: int) -> Any:
    return self


def _output(self: Any, w: Floats, a: int) -> float:
    # Two running sums halve the chain of additions. The compiler drops those to −0.0.
    even, odd = -0.0, -0.0
    for k in range(self.entries()):
        place, value = self.entry(k)
        even, odd = odd + w[unsigned(a * self.stride + place)] * value, even
    return even + odd


def _add_gradient(self: Any, w: Floats, a: int, scale: float, into: Floats) -> None:
    for k in range(self.entries()):
        place, value = self.entry(k)
        into[unsigned(a * self.stride + place)] += scale * value


def _add_gradients(self: Any, w: Floats, shares: Floats, scale: float, into: Floats) -> None:
    for a in range(len(shares)):
        self.add_gradient(w, a, scale * shares[a], into)


def vector(cls: Part) -> Part:
    """Make a `Vector` a part, with whichever methods of `Encoding` it does not define itself."""
    for method in (_of_action, _output, _add_gradient, _add_gradients):
        if not hasattr(cls, name := method.__name__.lstrip("_")):
            setattr(cls, name, method)
    return part(cls)


@vector
class OneHot(NamedTuple):
    place: int
    stride: int

    def entries(self) -> int:
        return 1

    def entry(self, k: int) -> tuple[int, float]:
        return self.place, 1.0


@vector
class Binary(NamedTuple):
    """Ones at `active` places, listed from `places[first]` on."""

    places: Indices
    first: int
    active: Size
    stride: int

    def entries(self) -> int:
        return size_of(self.active)

    def entry(self, k: int) -> tuple[int, float]:
        return int(self.places[unsigned(self.first + k)]), 1.0


@vector
class Listed(NamedTuple):
    """Entries `first` to `end` − 1 of a sparse table."""

    places: Indices
    values: Floats
    first: int
    end: int
    stride: int

    def entries(self) -> int:
        return self.end - self.first

    def entry(self, k: int) -> tuple[int, float]:
        at = unsigned(self.first + k)
        return int(self.places[at]), self.values[at]


@vector
class Strip(NamedTuple):
    """Neighbouring features from `place` on, read from `values[first:]` in whole vectors."""

    values: Floats
    first: int
    place: int
    blocks: Size
    stride: int
    ones: tuple[Size, Size]  # the blocks from the first up to the second hold only ones

    def entries(self) -> int:
        return size_of(self.blocks) * WIDTH

    def entry(self, k: int) -> tuple[int, float]:
        return self.place + k, self.values[unsigned(self.first + k)]

    def output(self, w: Floats, a: int) -> float:
        start, even, odd = a * self.stride + self.place, broadcast(-0.0), broadcast(-0.0)
        for block in range(size_of(self.blocks)):
            even, odd = odd + load(w, start + block * WIDTH) * self.features(block), even
        return add_up(even + odd)

    def add_gradient(self, w: Floats, a: int, scale: float, into: Floats) -> None:
        for block in range(size_of(self.blocks)):
            at = a * self.stride + self.place + block * WIDTH
            store(into, at, load(into, at) + scale * self.features(block))

    def features(self, block: int) -> Floats:
        """The compiler neither loads nor multiplies by what it knows to be ones."""
        if size_of(self.ones[0]) <= block < size_of(self.ones[1]):
            return broadcast(1.0)
        return load(self.values, self.first + block * WIDTH)


@vector
class Window(NamedTuple):
    """A `Strip` without the zeros that fill its vectors, for weights that are `Lanes`."""

    values: Floats
    first: int
    place: int
    length: Size
    stride: int

    def entries(self) -> int:
        return size_of(self.length)

    def entry(self, k: int) -> tuple[int, float]:
        return self.place + k, self.values[unsigned(self.first + k)]

    def output(self, w: Floats, a: int) -> float:
        return dot_by_entry(w, a * self.stride + self.place, self.values, self.first, self.length)


@vector
class Strips(NamedTuple):
    """x(s, a) for each action in turn, read from `values[first:]`. All use the same weights."""

    values: Floats
    first: int
    blocks: int

    def of_action(self, a: int) -> Any:
        return Strip(self.values, self.first + a * self.blocks * WIDTH, 0, self.blocks, 0, NO_ONES)

    def output(self, w: Floats, a: int) -> float:
        return self.of_action(a).output(w, a)  # type: ignore[no-any-return]

    def add_gradient(self, w: Floats, a: int, scale: float, into: Floats) -> None:
        self.of_action(a).add_gradient(w, a, scale, into)
