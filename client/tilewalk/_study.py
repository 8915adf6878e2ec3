"""A study in this process: tune each method, run the winners again, and write it up."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from tilewalk import _specs
from tilewalk._comparisons import Tabular, interval_text
from tilewalk._local import finished, result_of
from tilewalk._outputs import Drawable
from tilewalk._progress import Progress, reporter
from tilewalk._result import Result
from tilewalk._settings import settings
from tilewalk._tables import rounded
from tilewalk_charts import render, studies, vega
from tilewalk_charts.rendering import Format, converted
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.sheets import csv_text
from tilewalk_core.experiments.costs import run_seconds
from tilewalk_core.experiments.spec import Plan
from tilewalk_core.results.dataset import Dataset
from tilewalk_core.results.labels import counted, label_of, leaves
from tilewalk_core.studies.report import Judge, report
from tilewalk_core.studies.spec import StudySpec
from tilewalk_grader.errors import as_invalid_input

Finished = dict[str, tuple[Dataset, float]]
CHARTS = ("curves", "sensitivity", "report")
SAVED_FORMATS: tuple[Format, ...] = ("pdf", "png")
ENDS = ("value", "low", "high")


@as_invalid_input()
def study(
    spec: _specs.Document | None = None,
    changes: _specs.Changes = None,
    *,
    progress: Progress = True,
    workers: int | None = None,
    **fields: Any,
) -> "Study":
    """Tune each of the `methods`, and compare the winners on fresh seeds.

    The study's fields are in `spec`, or are given as keywords.
    """
    wanted = StudySpec.parse(_specs.study_body(spec or {}, changes, fields))
    limits = settings().limits
    plans = wanted.tuning_plans(limits)
    judge, tuning, final = Judge(wanted, wanted.metric_of(plans)), Finished(), Finished()
    for name, plan in plans.items():  # the winner's larger number of runs must be allowed too
        wanted.final_plan(name, plan.params[0], limits)
    reruns = sum(wanted.runs * run_seconds(plan.configs[0]) for plan in plans.values())
    done, total = 0.0, reruns + sum(map(_seconds, plans.values()))

    def run(plan: Plan) -> tuple[Dataset, float]:
        nonlocal done
        before, done = done, done + _seconds(plan)
        return finished(
            plan, workers, lambda x: tell(min(1, (before + x * (done - before)) / total))
        )

    with reporter(progress) as tell:
        for name, plan in plans.items():
            tuning[name] = run(plan)
            if (winner := judge.winner(tuning[name][0])) is not None:
                final[name] = run(wanted.final_plan(name, plan.params[winner], limits))
    return Study(judge, tuning, final)


def _seconds(plan: Plan) -> float:
    return sum(config.runs * run_seconds(config) for config in plan.configs)


class Study(Tabular, Drawable):
    """Printed, it is a table. `json` has the same numbers in full."""

    def __init__(self, judge: Judge, tuning: Finished, final: Finished) -> None:
        self._judge, self._draw = judge, self._picture
        self._tuning, self._final = ({k: x[0] for k, x in each.items()} for each in (tuning, final))
        self.json = report(judge, self._tuning, self._final).model_dump(mode="json")
        self.best: str | None = self.json["best"]
        self.tuning: dict[str, Result] = {name: result_of(*x) for name, x in tuning.items()}
        """Each method's sweep."""
        self.results: dict[str, Result] = {name: result_of(*x) for name, x in final.items()}
        """Each winner's fresh runs."""

    def rows(self) -> list[list[str]]:
        score = f"{self.json['by']} {self.json['metric']}"
        headings = ["method", "winner", score, "90% of runs", "difference from the best"]
        return [headings] + [
            [
                each["name"] + " (best)" * (each["name"] == self.best),
                _winner_text(each),
                interval_text(each["score"]),
                " to ".join(rounded(x, 4) for x in each["spread"] or ()) or "–",
                interval_text(each["difference"]),
            ]
            for each in self.json["methods"]
        ]

    def footnotes(self) -> list[str]:
        spec = self._judge.spec
        length = counted(spec.steps or spec.episodes or 0, "steps" if spec.steps else "episodes")
        method = (
            f"Each config had {counted(spec.tuning_runs, 'runs')} of {length}. Each winner then "
            f"had {spec.runs} fresh runs, and {self.json['better']} is better. Brackets, bands and "
            f"bars are {100 * spec.confidence:g}% bootstrap intervals. Differences are paired, and "
            "their intervals hold for all pairs of methods at once."
        )
        return [method, *self.json["notes"]]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the table, the pictures as PNG and PDF, and every run's curve."""
        (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
        (folder / "table.csv").write_text(csv_text(self._numbers()), "utf-8", newline="")
        for stage, results in (("tuning", self.tuning), ("final", self.results)):
            for number, name in enumerate(self.tuning, 1):
                if name in results:  # a method's name need not be fit for a file
                    results[name].save_curves(folder / f"{stage}-{number}.npz", runs=True)
        for chart in filter(self._views.get, CHARTS):
            svg = self._picture("svg", chart)
            for format in SAVED_FORMATS:
                (folder / f"{chart}.{format}").write_bytes(converted(svg, format))

    def _numbers(self) -> list[list[Any]]:
        estimates = [
            f"{name}{end}" for name in ("score", "difference") for end in ("", "_low", "_high")
        ]
        return [["number", "method", "winner", "configs", "runs", "diverged", *estimates]] + [
            [
                *(number, each["name"], _winner_text(each), each["configs"]),
                *(self.json["runs"], each["diverged"]),
                *((each[name] or {}).get(end) for name in ("score", "difference") for end in ENDS),
            ]
            for number, each in enumerate(self.json["methods"], 1)
        ]

    @cached_property
    def _views(self) -> dict[str, list[vega.Chart]]:
        """By chart. One that this study does not have has none."""
        judge, names = self._judge, list(self._tuning)
        curves = [studies.curves_view(judge, self._final, names)] if self._final else []
        panels = studies.sensitivity_views(judge, self._tuning)
        sensitivity = [vega.side_by_side(panels)] if panels else []
        report = [studies.table_view(self.rows()), *curves, *sensitivity]
        return {"curves": curves, "sensitivity": sensitivity, "report": report}

    @as_invalid_input()
    def _picture(self, format: Any, chart: str = "report") -> bytes:
        if chart not in CHARTS or not (views := self._views[chart]):
            raise InvalidSpec(
                "chart", f"this study has no {chart!r}; it may have {', '.join(CHARTS)}"
            )
        notes = self.footnotes()[: None if chart == "report" else 1]
        title = self._judge.spec.name or "Study"
        return render(vega.figure(vega.stacked_apart(views), title, notes), format)

    def _repr_html_(self) -> str:
        """A notebook prefers HTML to a picture, so this holds both."""
        drawn = self._picture("svg", "curves").decode() if self._final else ""
        return super()._repr_html_() + drawn


def _winner_text(method: dict[str, Any]) -> str:
    if method["settings"] is None:
        return "none"
    return label_of(dict(leaves("", method["settings"]))) or "as given"
