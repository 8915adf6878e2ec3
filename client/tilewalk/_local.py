"""Experiments, traces and analyses in this process, with no server or database."""

from typing import Any

from pydantic import ValidationError

from tilewalk import _specs
from tilewalk._pool import run_plan
from tilewalk._progress import Progress, reporter
from tilewalk._replies import Analysis, Data, Features, Trace
from tilewalk._result import Result, as_json
from tilewalk._specs import Changes, Source
from tilewalk.errors import InvalidInput, refusals_as_invalid_input
from tilewalk_core.approximators import listing
from tilewalk_core.exact import analysis
from tilewalk_core.experiments import comparison, reports, values
from tilewalk_core.experiments.dataset import Dataset
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.traces import trace as tracing
from tilewalk_store.settings import Settings


@refusals_as_invalid_input()
def run(
    spec: Source, changes: Changes = None, *, progress: Progress = True, workers: int | None = None
) -> Result:
    """Run an experiment on `workers` threads, by default one a core. Ctrl-C stops it."""
    settings = _settings()
    if workers is not None and workers < 1:
        raise InvalidInput("workers", "must be at least 1")
    parsed = ExperimentSpec.parse(_specs.experiment_body(spec, changes))
    plan = plan_experiment(parsed, settings.limits)
    with reporter(progress) as report:
        dataset, seconds = run_plan(plan, workers or settings.workers, report)
    summary = as_json(reports.summary(dataset, seconds))
    return Result(None, plan.spec.model_dump(mode="json"), summary, _InMemory(dataset))


@refusals_as_invalid_input()
def trace(spec: Source, changes: Changes = None) -> Trace:
    """Replay or sample episodes, and get every update."""
    parsed = tracing.TraceSpec.parse(_specs.trace_body(spec, changes))
    return Trace(as_json(tracing.trace(parsed, _settings().limits)))


@refusals_as_invalid_input()
def analyse(spec: Source, changes: Changes = None) -> Analysis:
    """Solve a finite environment exactly."""
    parsed = analysis.AnalysisSpec.parse(_specs.analysis_body(spec, changes))
    return Analysis(as_json(analysis.analyse(parsed, _settings().limits)))


@refusals_as_invalid_input()
def features(spec: Source, changes: Changes = None) -> Features:
    """The feature vectors that an `approximator` gives some `states` of an `environment`."""
    parsed = listing.FeaturesSpec.parse(_specs.load_spec(spec, changes))
    return Features(as_json(listing.features(parsed, _settings().limits)))


def _settings() -> Settings:
    """The same variables set the limits and the number of workers here as for a service."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        variable = "TILEWALK_" + "__".join(map(str, first["loc"])).upper()
        raise InvalidInput(variable, first["msg"]) from None


class _InMemory:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    @refusals_as_invalid_input()
    def report(self, name: str, **options: Any) -> Data:
        match name:
            case "curves":
                return reports.curves(self._dataset, options["runs"])
            case "weights":
                return reports.weights(self._dataset)
            case "values":
                return values.values(self._dataset, _settings().limits, **options)
            case _:
                wanted = comparison.ComparisonSpec.parse(options)
                return comparison.compare(self._dataset, wanted).model_dump()

    @refusals_as_invalid_input()
    def plot(self, format: Any, **options: Any) -> bytes:
        from tilewalk_api import charts

        return charts.render(charts.experiment_chart(self._dataset, **options), format)
