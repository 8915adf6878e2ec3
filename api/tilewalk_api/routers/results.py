"""An experiment's curves, weights and settings."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from tilewalk_api.budget.requests import budgeted
from tilewalk_api.datasets import ExperimentDep
from tilewalk_api.replies import Json, Written, described
from tilewalk_core.experiments.blanks import alone, as_typed
from tilewalk_core.presets import PRESETS
from tilewalk_core.results import exports, reports
from tilewalk_core.results.exports import Format
from tilewalk_core.results.replies import Curves, Weights

router = APIRouter(prefix="/experiments/{id}", tags=["results"])

Names = Annotated[bool, Query(description="Also say what each weight or feature stands for.")]
NPZ = "application/octet-stream"
MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "npz": NPZ}


ONE_RUN = dict.fromkeys(("mean", "lower_quartile", "median", "upper_quartile"), (0.41, 0.22))
CURVE = {"episodes": [0, 100], "stderr": [None, None], **ONE_RUN}
CURVES = {
    "complete": True,
    "configs": [{"params": {}, "run_count": 1, "metrics": {"rmsve": CURVE}}],
}
WEIGHTS = {"configs": [{"params": {}, "weights": [[-0.4, 0.4]], "snapshots": []}]}


@router.get("/curves", responses={200: described(Curves, CURVES, "text/csv", NPZ)})
@budgeted
def get_curves(experiment: ExperimentDep, runs: bool = False, format: Format = "json") -> Response:
    """Learning curves, partial while the experiment runs. `runs` adds each run's own."""
    dataset = experiment.dataset()
    write = partial(exports.write_curves, reports.streamed_curves(dataset, runs), format)
    name = None if format == "json" else experiment.file_name(dataset, f"curves.{format}")
    return Written(write, MEDIA_TYPES[format], name)


@router.get("/weights", responses={200: described(Weights, WEIGHTS, "text/csv", NPZ)})
@budgeted
def get_weights(experiment: ExperimentDep, format: Format = "json") -> Response:
    """Each run's learned weights, and any snapshots."""
    dataset = experiment.dataset()
    write = partial(exports.write_weights, reports.streamed_weights(dataset), format)
    name = None if format == "json" else experiment.file_name(dataset, f"weights.{format}")
    return Written(write, MEDIA_TYPES[format], name)


@router.get("/weights/{config}/{run}", responses={200: described(Weights, WEIGHTS)})
@budgeted
def get_weights_of_run(experiment: ExperimentDep, config: int, run: int) -> Response:
    """The same for one run of one config. Both count from 0."""
    report = exports.Export.of(reports.weights_of_run(experiment.dataset(), config, run))
    return Written(partial(exports.write_weights, report, "json"), MEDIA_TYPES["json"], None)


@router.get("/settings", responses={200: described(dict, PRESETS["figure-9.1"].spec)})
@budgeted
def get_settings(
    experiment: ExperimentDep,
    config: Annotated[int | None, Query(description="Only this config, with no sweep.")] = None,
) -> Json:
    """The spec without its defaults, which then follow any change that is made to it."""
    plan = experiment.dataset().plan
    return Json(as_typed(plan if config is None else alone(plan, config)))
