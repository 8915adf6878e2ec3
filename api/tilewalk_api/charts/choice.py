"""Which charts an experiment has, and which of them is its own."""

from tilewalk_api.charts.curves import learning_curves
from tilewalk_api.charts.labels import title_of
from tilewalk_api.charts.series import series_of
from tilewalk_api.charts.vega import Chart
from tilewalk_core.errors import Refusal
from tilewalk_core.experiments.dataset import Dataset
from tilewalk_core.spec import quoted, suggestion

PREFERRED_METRICS = ("rmsve", "rmse", "return", "average_reward", "steps", "performance")


def experiment_chart(
    dataset: Dataset, chart: str | None = None, metric: str | None = None
) -> Chart:
    """A picture of an experiment, as Vega-Lite. By default, the one that its spec calls for."""
    plan = dataset.plan
    if chart not in (None, "curves"):
        raise Refusal("chart", f"no chart is called {quoted(chart)}; expected curves")
    recorded = {name for config in plan.configs for name in config.metrics or ()}
    metrics = [name for name in PREFERRED_METRICS if name in recorded]
    if not metrics:
        raise Refusal("metric", "the experiment records no metric")
    if metric and metric not in metrics:
        raise Refusal("metric", f"{quoted(metric)} was not recorded; {suggestion(metric, metrics)}")
    return learning_curves(series_of(dataset, metric or metrics[0]), title_of(plan))
