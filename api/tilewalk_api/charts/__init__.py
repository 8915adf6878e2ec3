"""Pictures. A chart is a Vega-Lite dictionary, and needs no server to make or to `render`."""

from tilewalk_api.charts.choice import experiment_chart
from tilewalk_api.charts.rendering import Format, render
from tilewalk_api.charts.vega import Chart

__all__ = ["Chart", "Format", "experiment_chart", "render"]
