"""Confidence intervals by Student's t. One diverged run leaves an estimate without numbers."""

import math

import numpy as np
import scipy
from pydantic import BaseModel, Field

from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.statistics import mean_and_stderr


class Estimate(BaseModel):
    """A mean over runs, with its confidence interval from `low` to `high`."""

    value: float | None = Field(description="Null if a run diverged.")
    stderr: float | None = Field(description="Null for a single run, as are `low` and `high`.")
    low: float | None
    high: float | None


def mean_of(values: Floats, confidence: float) -> Estimate:
    mean, stderr = map(float, mean_and_stderr(values))
    return _estimate(mean, stderr, len(values) - 1, confidence)


def paired_difference(a: Floats, b: Floats, confidence: float) -> Estimate:
    """a − b, run by run. Runs without a partner are left out, unless they diverged."""
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        return Estimate(value=None, stderr=None, low=None, high=None)
    pairs = min(len(a), len(b))
    with np.errstate(over="ignore"):
        return mean_of(a[:pairs] - b[:pairs], confidence)


def independent_difference(a: Floats, b: Floats, confidence: float) -> Estimate:
    """a − b by Welch's method, which does not take the two variances to be equal."""
    (mean_a, stderr_a), (mean_b, stderr_b) = (map(float, mean_and_stderr(x)) for x in (a, b))
    stderr, freedom = math.hypot(stderr_a, stderr_b), 1.0
    if 0 < stderr < math.inf:
        share = (stderr_a / stderr) ** 2
        freedom = 1 / (share**2 / (len(a) - 1) + (1 - share) ** 2 / (len(b) - 1))
    return _estimate(mean_a - mean_b, stderr, freedom, confidence)


def stderrs_each_way(freedom: float, confidence: float) -> float:
    """How far an interval reaches from its mean, in standard errors."""
    return -float(scipy.special.stdtrit(freedom, (1 - confidence) / 2))


def _estimate(value: float, stderr: float, freedom: float, confidence: float) -> Estimate:
    reach = stderrs_each_way(freedom, confidence) * stderr
    numbers = {"value": value, "stderr": stderr, "low": value - reach, "high": value + reach}
    return Estimate(**{name: x if math.isfinite(x) else None for name, x in numbers.items()})
