"""Names for the array types that the core passes around."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.base.huge_pages import zero_bytes

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
Records = NDArray[Any]
"""A structured array with one record per run."""

CACHE_LINE = 64


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that a vector load never straddles two."""
    size = math.prod(shape)
    memory = zero_bytes(8 * size + CACHE_LINE).view(np.float64)
    skip = -memory.ctypes.data % CACHE_LINE // 8
    return memory[skip : skip + size].reshape(shape)
