"""Experiments, traces and analyses in this process, with no server or database.

What a run does not need is imported where it is used, since people wait for every import.
"""

import contextlib
from functools import partial
from typing import Any, NoReturn

from tilewalk import _specs
from tilewalk._pool import run_plan
from tilewalk._progress import Progress, Report, reporter
from tilewalk._replies import Analysis, Data, Features, Trace
from tilewalk._result import Result, as_json
from tilewalk._settings import settings
from tilewalk._specs import Changes, Source
from tilewalk.errors import InvalidInput
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.spec import ExperimentSpec, Plan, plan_experiment
from tilewalk_core.jit.kernels import SWITCHED_OFF
from tilewalk_core.results import reports
from tilewalk_core.results.dataset import Dataset
from tilewalk_grader.errors import as_invalid_input


@as_invalid_input()
def run(
    spec: Source, changes: Changes = None, *, progress: Progress = True, workers: int | None = None
) -> Result:
    """Run an experiment on `workers` threads, by default one a core. Ctrl-C stops it."""
    plan = _plan(spec, changes)
    if SWITCHED_OFF and not callable(progress):  # a debugger's prompt would be mixed with the bar
        progress = False
    with reporter(progress) as report:
        return result_of(*finished(plan, workers, report))


def finished(plan: Plan, workers: int | None, report: Report) -> tuple[Dataset, float]:
    if workers is not None and workers < 1:
        raise InvalidInput("workers", "must be at least 1")
    return run_plan(plan, 1 if SWITCHED_OFF else workers or settings().workers, report)


def result_of(dataset: Dataset, seconds: float) -> Result:
    summary = as_json(reports.summary(dataset, seconds))
    return Result(None, dataset.plan.spec.model_dump(mode="json"), summary, _InMemory(dataset))


@as_invalid_input()
def trace(spec: Source, changes: Changes = None) -> Trace:
    """Replay or sample episodes, and get every update."""
    from tilewalk_core.traces import trace as tracing

    parsed = tracing.TraceSpec.parse(_specs.trace_body(spec, changes))
    return Trace(as_json(tracing.trace(parsed, settings().limits)))


@as_invalid_input()
def analyse(spec: Source, changes: Changes = None) -> Analysis:
    """Solve a finite environment exactly."""
    from tilewalk_core.analyses import analysis
    from tilewalk_core.analyses.request import AnalysisSpec

    parsed = AnalysisSpec.parse(_specs.analysis_body(spec, changes))
    report = as_json(analysis.analyse(parsed, settings().limits))
    return Analysis(report, partial(_picture, "analysis_chart", parsed))


@as_invalid_input()
def features(spec: Source, changes: Changes = None) -> Features:
    """The feature vectors that an `approximator` gives some `states` of a problem or a box."""
    from tilewalk_core.analyses import features as listing

    parsed = listing.FeaturesSpec.parse(_specs.load_spec(spec, changes))
    report = as_json(listing.features(parsed, settings().limits))
    return Features(report, partial(_picture, "features_chart", parsed))


@as_invalid_input()
def check_plot(spec: Source, changes: Changes, **options: Any) -> None:
    """Refuse now a picture that could not be drawn after the run, when the work would be lost."""

    class ResultsNeeded(Exception):
        pass

    def load(_contents: object) -> NoReturn:
        raise ResultsNeeded

    with contextlib.suppress(ResultsNeeded):
        _InMemory(Dataset(_plan(spec, changes), True, load)).plot("vega-lite", **options)


def _plan(spec: Source, changes: Changes) -> Plan:
    parsed = ExperimentSpec.parse(_specs.experiment_body(spec, changes))
    return plan_experiment(parsed, settings().limits)


@as_invalid_input()
def _picture(chart_of: str, subject: object, format: Any, **options: Any) -> bytes:
    """The charts take long to import, so the function that makes one is given by name."""
    import tilewalk_charts as charts

    chart = getattr(charts, chart_of)(subject, limits=settings().limits, **options)
    return charts.render(chart, format)


class _InMemory:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    @as_invalid_input()
    def report(self, name: str, **options: Any) -> Data:
        match name:
            case "curves":
                return reports.curves(self._dataset, options["runs"])
            case "weights":
                return reports.weights(self._dataset)
            case "values":
                from tilewalk_core.results import values

                return values.values(self._dataset, settings().limits, **options)
            case _:
                from tilewalk_core.results import comparison

                wanted = comparison.ComparisonSpec.parse(options)
                return comparison.compare(self._dataset, wanted).model_dump()

    def weights_of_run(self, config: int, run: int) -> Data:
        return reports.weights_of_run(self._dataset, config, run)

    def config(self, number: int) -> Config:
        return self._dataset.plan.configs[number]

    def plot(self, format: str, **options: Any) -> bytes:
        return _picture("experiment_chart", self._dataset, format, **options)
