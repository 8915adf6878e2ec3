"""An experiment's curves and weights."""

from fastapi import APIRouter, HTTPException

from tilewalk_api.replies import Json
from tilewalk_api.routers.experiments import find
from tilewalk_api.service import ServiceDep
from tilewalk_core.experiments import reports
from tilewalk_store import experiments

router = APIRouter(prefix="/experiments/{id}", tags=["results"])


@router.get("/curves")
def get_curves(id: str, service: ServiceDep, runs: bool = False) -> Json:
    """Learning curves, partial while the experiment runs. `runs` adds each run's own."""
    experiment = find(service, id)
    plan = experiments.plan_of(experiment)
    with service.database.read() as connection:
        stored = experiments.load(connection, id, "curves")
    configs = [
        reports.curves(config, params, stored.get(number), runs)
        for number, (config, params) in enumerate(zip(plan.configs, plan.params, strict=True))
    ]
    return Json({"complete": experiment.status == "succeeded", "configs": configs})


@router.get("/weights")
def get_weights(id: str, service: ServiceDep) -> Json:
    """Each run's learned weights, and any snapshots."""
    experiment = find(service, id)
    if experiment.status != "succeeded":
        detail = f"weights come once an experiment has succeeded; this one is {experiment.status}"
        raise HTTPException(409, detail)
    plan = experiments.plan_of(experiment)
    with service.database.read() as connection:
        stored = experiments.load(connection, id, "weights")
    return Json({"configs": list(map(reports.weights, plan.configs, plan.params, stored.values()))})
