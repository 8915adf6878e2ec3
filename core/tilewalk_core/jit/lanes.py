"""One number for each config of a sweep, side by side in the lanes of the vector registers.

Compiled code that was written for floats also runs on `Lanes`, and each lane gets the very bits
that a float would. Floats mix freely with lanes. A test, such as a comparison or `math.isfinite`,
is true if it holds in any lane. To treat the lanes differently, give it to `where`.
"""

import math
from typing import Any

import numpy as np

from tilewalk_core.base.arrays import Floats, Records, aligned_zeros

ITEMS_AT_A_TIME = 512
"""So few stay in the processor's cache while each of their lanes is read."""


class Lanes(tuple[float, ...]):
    """It stands for a float in a part's field. Only compiled code can calculate with it."""


def zeros_in_lanes(lanes: int, *shape: int) -> Floats:
    """An array with `Lanes` for items or, if there is one lane, with floats."""
    if lanes == 1:
        return aligned_zeros(*shape)
    return aligned_zeros(*shape, lanes).view([("lanes", np.float64, lanes)])[..., 0]


def zeros_like(array: Floats, *shape: int) -> Floats:
    """With the same kind of item, and by default the same shape."""
    return zeros_in_lanes(lanes_of(array), *shape or array.shape)


def lane_after_lane(array: Records, count: int) -> Floats:
    """Such an array as floats: the rows of its first lane, and so on for `count` lanes."""
    if lanes_of(array) == 1:
        return array
    items, result = array["lanes"].reshape(array.size, -1), np.empty((count, array.size))
    for first in range(0, array.size, ITEMS_AT_A_TIME):
        some = slice(first, first + ITEMS_AT_A_TIME)
        result[:, some] = items[some, :count].T
    return result.reshape(-1, *array.shape[1:])


def lanes_of(value: float | Lanes | Floats) -> int:
    if isinstance(value, np.ndarray):
        return value.itemsize // 8
    return len(value) if isinstance(value, Lanes) else 1


def where(test: Any, chosen: float, other: float) -> float:
    return chosen if test else other


def overflowed(number: float) -> bool:
    """Unlike `not math.isfinite`, it is true if any lane has."""
    return not math.isfinite(number)
