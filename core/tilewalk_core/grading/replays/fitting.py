"""Fitting a few numbers of a rule, such as α and γ, to what code did."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from tilewalk_core.base.arrays import Floats

MOST_STEPS = 14
LEAST_PROGRESS = 0.02
"""A right rule's misfit falls by orders of magnitude at each step, so a slow fit is given up."""
SETTLED, PROMISING = 1e-7, 1e-4
"""Between these, a slow fit goes on: one of its numbers may hardly matter."""
HUGE = 1e6


class Unknown(NamedTuple):
    start: float
    low: float
    high: float


def best_fit(
    misses: Callable[[list[float]], Floats], unknowns: Sequence[Unknown]
) -> tuple[float, list[float]]:
    """The norm of the misses, and the numbers that leave it least."""

    def finite_misses(numbers: Floats) -> Floats:
        return np.nan_to_num(misses(numbers.tolist()), nan=HUGE).clip(-HUGE, HUGE)

    if not unknowns:
        return float(np.linalg.norm(finite_misses(np.zeros(0)))), []
    start, low, high = np.array(unknowns, float).T
    scale = np.maximum(np.abs(start), np.where(high > 1, 1e-6, 0.1))
    options = {"bounds": (low, high), "x_scale": scale, "xtol": 1e-11, "max_nfev": MOST_STEPS}
    fit = scipy.optimize.least_squares(
        finite_misses, start, method="dogbox", ftol=LEAST_PROGRESS, gtol=1e-15, **options
    )
    if SETTLED < np.linalg.norm(fit.fun) < PROMISING:
        fit = scipy.optimize.least_squares(
            finite_misses, fit.x, method="dogbox", ftol=1e-4, gtol=1e-15, **options
        )
    return float(np.linalg.norm(fit.fun)), fit.x.tolist()
