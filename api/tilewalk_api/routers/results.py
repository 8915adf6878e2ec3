"""An experiment's curves and weights."""

from fastapi import APIRouter

from tilewalk_api.datasets import DatasetDep
from tilewalk_api.replies import Json
from tilewalk_core.experiments import reports

router = APIRouter(prefix="/experiments/{id}", tags=["results"])


@router.get("/curves")
def get_curves(dataset: DatasetDep, runs: bool = False) -> Json:
    """Learning curves, partial while the experiment runs. `runs` adds each run's own."""
    return Json(reports.curves(dataset, runs))


@router.get("/weights")
def get_weights(dataset: DatasetDep) -> Json:
    """Each run's learned weights, and any snapshots."""
    return Json(reports.weights(dataset))
