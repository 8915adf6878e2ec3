"""One number for each config of a sweep, side by side in the lanes of the vector registers.

Compiled code that was written for floats also runs on `Lanes`, and each lane gets the very bits
that a float would. Floats mix freely with lanes. A test, such as a comparison or `math.isfinite`,
is true if it holds in any lane. To treat the lanes differently, give it to `where`.
"""

import math
from typing import Any

import numpy as np

from tilewalk_core.base.arrays import Floats, Records, aligned_zeros


class Lanes(tuple[float, ...]):
    """It stands for a float in a part's field. Only compiled code can calculate with it."""


def zeros_in_lanes(lanes: int, *shape: int) -> Floats:
    """An array with `Lanes` for items or, if there is one lane, with floats."""
    if lanes == 1:
        return aligned_zeros(*shape)
    return aligned_zeros(*shape, lanes).view([("lanes", np.float64, lanes)])[..., 0]


def zeros_like(array: Floats, *shape: int) -> Floats:
    """With the same kind of item, and by default the same shape."""
    return zeros_in_lanes(len(by_lane(array)), *shape or array.shape)


def by_lane(array: Records) -> Floats:
    """A view of such an array as floats, with the lanes as its first axis."""
    return np.moveaxis(array["lanes"], -1, 0) if array.dtype.names else array[np.newaxis]


def lanes_of(number: float | Lanes) -> int:
    return len(number) if isinstance(number, Lanes) else 1


def where(test: Any, chosen: float, other: float) -> float:
    return chosen if test else other


def overflowed(number: float) -> bool:
    """Unlike `not math.isfinite`, it is true if any lane has."""
    return not math.isfinite(number)
