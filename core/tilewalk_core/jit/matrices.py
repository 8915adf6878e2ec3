"""The product of two matrices, in tiles that stay in the processor's registers.

Each entry is summed over the inner index in order, whatever the tiles, so every machine and the
plain Python agree. With 32-bit floats each term is added by a fused multiply-add, which Python
imitates in 64 bits.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from tilewalk_core.jit.parts import part


@part
class Matrix(NamedTuple):
    """Entry (i, j) is `items[i * down + j * across]`."""

    items: NDArray[Any]
    down: int
    across: int

    def transposed(self) -> Any:
        return Matrix(self.items, self.across, self.down)


def multiply(c: Matrix, a: Matrix, b: Matrix, rows: int, inner: int, columns: int) -> None:
    """c ← ab. The rows of b and c are contiguous, and `columns` is a whole number of vectors."""

    def view(matrix: Matrix, *shape: int) -> NDArray[Any]:
        size = matrix.items.itemsize
        return as_strided(matrix.items, shape, (matrix.down * size, matrix.across * size))

    left, right = view(a, rows, inner).astype(float), view(b, inner, columns).astype(float)
    sums = view(c, rows, columns)
    sums[:] = 0
    for k in range(inner):
        sums[:] = sums + left[:, k, np.newaxis] * right[k]
