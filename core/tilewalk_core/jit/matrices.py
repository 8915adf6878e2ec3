"""The product of two matrices, in tiles that stay in the processor's registers.

Each entry is summed over the inner index in order, whatever the tiles, so every machine and the
plain Python agree. With 32-bit floats each term is added by a fused multiply-add, which Python
imitates in 64 bits.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.vectors import load, store, width_of


class Matrix(NamedTuple):
    """Entry (i, j) is `items[start + i * down + j * across]`."""

    items: NDArray[Any]
    start: int
    down: int
    across: int


def multiply(
    c: Matrix, base: Matrix, a: Matrix, b: Matrix, rows: Ints, inner: Ints, columns: int
) -> None:
    """c ← base + ab, in the listed rows and over the listed inner indices. `base` may be c.

    The rows of all but `a` are contiguous, and `columns` is a whole number of vectors.
    """

    def places(matrix: Matrix, i: Ints, j: Ints) -> Ints:
        return matrix.start + matrix.down * i[:, np.newaxis] + matrix.across * j

    every = np.arange(columns)
    sums = base.items[places(base, rows, every)]
    left, right = a.items[places(a, rows, inner)], b.items[places(b, inner, every)]
    for column, row in zip(left.T.astype(float), right, strict=True):
        terms = column[:, np.newaxis] * row
        sums = _rounded_once(sums, terms) if sums.dtype == np.float32 else sums + terms
    c.items[places(c, rows, every)] = sums


def transpose_square(into: Matrix, square: Matrix, rows: int) -> None:
    """Both are a vector wide and high, with contiguous rows. Those past `rows` count as zeros."""
    width = width_of(square.items)
    entries = np.zeros((width, width))
    for i in range(min(rows, width)):
        entries[i] = load(square.items, square.start + i * square.down)
    for j in range(width):
        store(into.items, into.start + j * into.down, entries[:, j])


def _rounded_once(sums: NDArray[np.float32], terms: Floats) -> NDArray[np.float32]:
    """sums + terms. Rounding to 64 bits could make a tie, so an inexact total is made odd."""
    total = sums + terms
    share = total - sums
    lost = (sums - (total - share)) + (terms - share)  # exactly, by Knuth's two-sum
    if (inexact := np.abs(lost) > 0).any():
        bits = total.view(np.int64)
        bits -= lost * total < 0
        bits |= inexact
    return total.astype(np.float32)
