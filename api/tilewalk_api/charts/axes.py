"""An axis for a metric that runs gone wrong cannot wreck."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tilewalk_api.charts.labels import METRIC_TITLES
from tilewalk_api.charts.vega import NUMBER, Chart, quantity
from tilewalk_core.arrays import Floats
from tilewalk_core.experiments.config import VALUE_ERRORS

HUGE = 1e300
"""Vega's own arithmetic overflows on axes much longer than this."""
LOG_RATIO = 1000


class Axis(NamedTuple):
    """Values beyond it are drawn along its edge."""

    title: str
    low: float
    high: float
    type: str
    cuts: bool

    def channel(self, field: str, titled: bool = True) -> Chart:
        scale = {"type": self.type, "domain": [self.low, self.high], "clamp": True, "nice": False}
        title = self.title + ("" if self.type == "linear" else " (log scale)")
        axis: Chart = {"title": title if titled else None, "format": f",{NUMBER}"}
        if self.type == "symlog":
            powers = 10 ** np.unique(np.linspace(0, np.log10(self.extent()), 7).astype(int) * 1.0)
            ticks = [*-powers, 0, *powers]
            axis["values"] = [float(tick) for tick in ticks if self.low <= tick <= self.high]
        return quantity(field, scale=scale, axis=axis)

    def extent(self) -> float:
        return max(-self.low, self.high)

    def notes(self) -> list[str]:
        return ["Values beyond the axis are drawn along its edge."] if self.cuts else []


def finite(arrays: Sequence[Floats]) -> Floats:
    values = np.concatenate([np.zeros(0), *map(np.ravel, arrays)])
    return np.asarray(np.clip(values[np.isfinite(values)], -HUGE, HUGE))


def metric_axis(metric: str, values: Floats, fences: tuple[float, float] = (-HUGE, HUGE)) -> Axis:
    """For all of the finite `values` that lie between the fences."""
    if not len(values):
        return Axis(METRIC_TITLES[metric], 0, 1, "linear", False)
    low, high = (float(np.clip(end, *fences)) for end in (values.min(), values.max()))
    cuts = bool(values.min() < low or values.max() > high)
    if low > 0 and high / low > (5 if metric == "steps" else LOG_RATIO):
        if metric == "steps" or high > LOG_RATIO:
            return Axis(METRIC_TITLES[metric], low / 1.15, high * 1.15, "log", cuts)
    elif high - low > LOG_RATIO**2:
        return Axis(METRIC_TITLES[metric], low, high, "symlog", cuts)
    margin = (high - low or abs(high) or 1) / 25
    floor = 0 if metric in VALUE_ERRORS and low < high / 3 else low - margin
    return Axis(METRIC_TITLES[metric], floor, high + margin, "linear", cuts)


def fences(medians: Sequence[Floats], sign: int) -> tuple[float, float]:
    """The bounds past which a learning curve has gone wrong. `sign` is 1 if more is better.

    That is well behind where the curves stand early on. If they all end there, going wrong is
    what the chart has to show, and nothing is fenced off.
    """
    scores = [np.clip(sign * median, -HUGE, HUGE) for median in medians if len(median)]
    if not scores:
        return -HUGE, HUGE
    early = sorted(float(score[len(score) // 50]) for score in scores)[len(scores) // 2]
    best = max(float(score.max()) for score in scores)
    worst = early - 1.5 * max(best - early, abs(early) / 2)
    if worst == early or all(score[-1] < worst for score in scores):
        return -HUGE, HUGE
    return (worst, HUGE) if sign > 0 else (-HUGE, -worst)
