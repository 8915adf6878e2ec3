"""Learning curves: the mean with its confidence band, and beside it the median."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tilewalk_api.charts import vega
from tilewalk_api.charts.axes import Axis, fences, finite, metric_axis
from tilewalk_api.charts.labels import counted, time_title
from tilewalk_api.charts.series import Series, mishaps, run_count, sign_of, statistics
from tilewalk_api.charts.vega import Chart, Row, category, layer, quantity, rows
from tilewalk_core.arrays import Floats, Ints
from tilewalk_core.experiments.config import FROM_THE_START

MOST_POINTS, MOST_ROWS = 500, 2000
MOST_GREY, GREY_POINTS = 90, 50
MARKERS = 6
PANEL_WIDTH = 340
BANDS = {"mean": ("low", "high"), "median": ("lower_quartile", "upper_quartile")}


class Curve(NamedTuple):
    label: str
    times: Ints
    numbers: dict[str, Floats]

    @classmethod
    def of(cls, series: Series, points: int) -> "Curve":
        thinned = series.thinned(points)
        return cls(series.label, thinned.times, statistics(thinned.runs, series.metric))

    def rows(self, statistic: str, kept: slice = slice(None)) -> list[Row]:
        value, low, high = (self.numbers[name][kept] for name in (statistic, *BANDS[statistic]))
        return rows(series=self.label, time=self.times[kept], value=value, low=low, high=high)


def learning_curves(series: Sequence[Series], title: str, notes: Sequence[str] = ()) -> Chart:
    chosen, rest = _best_and_rest(series)
    points = min(MOST_POINTS, MOST_ROWS // len(chosen))
    curves = [Curve.of(each, points) for each in chosen]
    grey = [Curve.of(rest[k], GREY_POINTS) for k in vega.spread(len(rest), MOST_GREY)]
    first, sign = series[0], sign_of(series[0])

    drawn = finite([each.numbers[name] for each in curves + grey for name in BANDS])
    medians = [each.numbers["median"] for each in curves]
    y = metric_axis(first.metric, drawn, fences(medians, sign))
    length = max(each.config.length for each in series)
    x = quantity("time", time_title(first.config), scale={"domain": [0, length], "nice": False})
    x["axis"] = {"tickCount": 5, "tickMinStep": 1}
    panels = _Panels(curves, grey, x, y, y.low if sign > 0 else y.high)

    notes = [*notes, *_method_notes(series, chosen, len(grey), points), *y.notes()]
    if max(each.config.runs for each in series) == 1:
        view = panels.panel("mean", "") | {"width": vega.WIDTH}
    else:
        count = run_count(series)
        mean = panels.panel("mean", f"Mean of {count}, with 95% confidence band")
        view = {"hconcat": [mean, panels.panel("median", "Median, with the middle half of runs")]}
    return vega.figure(view, title, [*notes, *mishaps(series)])


def _best_and_rest(series: Sequence[Series]) -> tuple[list[Series], list[Series]]:
    """As many as there are colours, in their own order, and the others from better to worse."""
    if len(series) <= len(vega.COLOURS):
        return list(series), []

    def loss(number: int) -> float:
        each = series[number]
        if not each.times.any():
            return np.inf
        return -sign_of(each) * float(statistics(each.averages(), each.metric)["median"])

    order = sorted(range(len(series)), key=loss)
    best = len(vega.COLOURS) // 2
    return [series[k] for k in sorted(order[:best])], [series[k] for k in order[best:]]


def _method_notes(
    series: Sequence[Series], chosen: Sequence[Series], grey: int, points: int
) -> list[str]:
    notes = []
    if others := len(series) - len(chosen):
        shown = f"the other {others:,}" if grey == others else f"{grey} of the other {others:,}"
        notes.append(
            f"In colour, the {len(chosen)} configs with the best average; {shown} in grey."
        )
    if series[0].metric not in FROM_THE_START:
        span = max(int(each.thinned(points).times[:1].sum()) for each in chosen)
        if span > 1:
            notes.append(f"Each point is an average over {counted(span, series[0].config.unit)}.")
    return notes


class _Panels(NamedTuple):
    curves: list[Curve]
    grey: list[Curve]
    x: Chart
    y: Axis
    worst: float

    def panel(self, statistic: str, title: str) -> Chart:
        curves, leading = self.curves, statistic == "mean"
        key = vega.keyed([each.label for each in curves], legend=bool(curves[0].label))
        y = self.y.channel("value", titled=leading)
        place = {"x": self.x, "y": y}
        coloured = place | {"color": key["color"], "opacity": vega.unless_faded()}
        band = {"y": y | {"field": "low"}, "y2": {"field": "high"}}
        hint = vega.tooltip("series", time=self.x["title"], value=statistic.capitalize())
        hint = hint if curves[0].label else hint[1:]

        grey = [row for each in self.grey for row in each.rows(statistic)]
        others = place | {"detail": category("series"), "tooltip": hint}
        markers = [
            row
            for k, each in enumerate(curves)
            for row in each.rows(statistic, _marked(len(each.times), k, len(curves)))
        ]
        marks = layer("point", markers, coloured | key, filled=True, size=55, aria=False)
        layers = [
            layer("line", grey, others, color=vega.PALE, strokeWidth=0.7, aria=False),
            layer("area", None, coloured | band | {"opacity": vega.unless_faded(0.18)}, aria=False),
            layer("line", None, coloured, strokeWidth=1.4, strokeJoin="round", aria=False),
            marks | (vega.PICKING if leading else {}),
            layer("point", self._ends(statistic), coloured, **DIVERGED),
            layer("point", None, place | {"tooltip": hint}, **HOVER),
        ]
        data = [row for each in curves for row in each.rows(statistic)]
        size = {"width": PANEL_WIDTH, "height": vega.HEIGHT}
        return {"data": {"values": data}, "layer": layers, **size} | (
            {"title": title} if title else {}
        )

    def _ends(self, statistic: str) -> list[Row]:
        """Where divergence ends a curve."""
        return [
            row
            for each in self.curves
            for time in each.times[~np.isfinite(each.numbers[statistic])][:1]
            for row in rows(series=each.label, time=time, value=self.worst)
        ]


DIVERGED = {"shape": vega.SALTIRE, "filled": True, "size": 130, "aria": False}
HOVER = {"opacity": 0, "filled": True, "size": 120, "aria": False}


def _marked(count: int, number: int, among: int) -> slice:
    """A few of a curve's points, staggered against those of the other curves."""
    if among == 1:
        return slice(0, int(count == 1))
    gap = max(1, count // MARKERS)
    return slice(gap * (2 * number + 1) // (2 * among), None, gap)
