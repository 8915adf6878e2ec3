"""Eight floats at a time: a vector register when compiled, a small array in plain Python.

A vector's sum has one fixed order, so compiled runs and uncompiled traces agree to the last bit
without fastmath. Arrays that are read as vectors are padded with zeros to a multiple of `WIDTH`.
An array of 32-bit floats is read sixteen at a time, and its vectors keep that precision.
A vector from an array of `Lanes` holds eight of those, and its sum has the same order in each lane.
"""

from typing import Any

import numpy as np

from tilewalk_core.base.arrays import Floats
from tilewalk_core.jit.parts import Size, size_of, step, unsigned

WIDTH, BYTES = 8, 64
Vector = Floats


def padded(count: Any, width: int = WIDTH) -> Any:
    """The least multiple of `width` that holds `count`."""
    return -(-count // width) * width


def width_of(array: Floats) -> int:
    """How many of its items make a vector."""
    return BYTES // array.itemsize


def load(array: Floats, start: int) -> Vector:
    return array[start : start + BYTES // array.itemsize]


def store(array: Floats, start: int, vector: Vector) -> None:
    array[start : start + len(vector)] = vector


def load_few(array: Floats, start: int, count: Any) -> Vector:
    """As many floats as `count`, which `fixed` made, and zeros after them."""
    return np.concatenate([array[start : start + len(count)], np.zeros(WIDTH - len(count))])


def store_few(array: Floats, start: int, count: Any, vector: Vector) -> None:
    array[start : start + len(count)] = vector[: len(count)]


def broadcast(number: float) -> Vector:
    return np.full(WIDTH, number)


def filled(array: Floats, number: float) -> Vector:
    """The same, as a vector of that array's kind."""
    return np.full(width_of(array), number, array.dtype)


def add_up(vector: Vector) -> float:
    a, b, c, d, e, f, g, h = vector if len(vector) == WIDTH else vector[:WIDTH] + vector[WIDTH:]
    return ((a + e) + (c + g)) + ((b + f) + (d + h))  # type: ignore[no-any-return]


def where_positive(test: Vector, vector: Vector) -> Vector:
    """`vector`, with 0 wherever `test` is 0 or less. NaN passes, so an overflow stays visible."""
    return np.where(test <= 0, 0.0, vector)


def exceeds(vector: Vector, bounds: Vector) -> bool:
    """Whether any entry is larger in size than its bound is, or either is NaN."""
    return not (np.abs(vector) <= np.abs(bounds)).all()


def above(vector: Vector, least: float) -> Vector:
    """With 0 for whatever is no larger in size than `least`."""
    return np.where(abs(vector) > least, vector, 0.0)


def clip(vector: Vector, bound: float) -> Vector:
    return np.clip(vector, -bound, bound)


def root(vector: Vector) -> Vector:
    return np.sqrt(vector)


def root_by_products(vector: Vector) -> Vector:
    """The very same numbers. With AVX-512, it leaves the processor's divider to other work."""
    return np.sqrt(vector)


@step
def dot(a: Floats, a_start: int, b: Floats, b_start: int, blocks: int) -> float:
    """The inner product of two stretches of `blocks` vectors."""
    # Two running sums halve the chain of additions that the next update waits for.
    even = odd = filled(a, -0.0)
    for block in range(blocks):
        at = block * width_of(a)
        even, odd = odd + load(a, a_start + at) * load(b, b_start + at), even
    return add_up(even + odd)


@step
def dot_by_entry(a: Floats, a_start: int, b: Floats, b_start: int, count: Size) -> float:
    """The same for `count` entries that start anywhere, for when each entry of `a` is `Lanes`.

    Shifting the entries only swaps the two sides of some additions, so it changes no bit.
    """

    def column(first: int) -> float:
        even, odd = -0.0, -0.0
        for k in range(first, size_of(count), WIDTH):
            even, odd = odd + a[unsigned(a_start + k)] * b[unsigned(b_start + k)], even
        return even + odd

    left = (column(0) + column(4)) + (column(2) + column(6))
    return left + ((column(1) + column(5)) + (column(3) + column(7)))


@step
def add_scaled(
    into: Floats, start: int, scale: float, x: Floats, x_start: int, blocks: int
) -> None:
    """into += scale · x over `blocks` times `WIDTH` floats."""
    for block in range(blocks):
        at = block * WIDTH
        store(into, start + at, load(into, start + at) + scale * load(x, x_start + at))


@step
def tanh(x: Vector) -> Vector:
    """To a few units in the last place, and ten times as fast as eight calls of the C library's.

    Lambert's continued fraction gives tanh(x/16) as p/q, and doubling four times gives tanh(x).
    """
    y = clip(x, 20.0) * (1 / 16)
    square, p, q = y * y, broadcast(1.0), broadcast(21.0)
    for odd in range(19, 0, -2):
        p, q = q, float(odd) * q + square * p
    p, q = (y * p) * 2.0**-34, q * 2.0**-34  # near 1, so that the squares stay in range
    for _ in range(4):
        p, q = 2.0 * (p * q), p * p + q * q
    return p / q


@step
def single_tanh(x: Vector) -> Vector:
    """The same for 32-bit floats: a minimax fit, right to 5 parts in ten million."""
    y = clip(x, 8.0)
    s = y * y
    p = 1.0 + s * (0.129303577 + s * (2.95581089e-3 + s * 1.14751478e-5))
    q = 1.0 + s * (0.462636119 + s * (2.38357984e-2 + s * (2.39315375e-4 + s * 2.4732435e-7)))
    return y * p / q
