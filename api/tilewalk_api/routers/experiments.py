"""Posting, polling, listing, cancelling and deleting experiments."""

from datetime import UTC, datetime
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, HTTPException, Query
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Row

from tilewalk_api.replies import Json
from tilewalk_api.service import Service, ServiceDep, Wait
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.spec import Text, quoted
from tilewalk_store import experiments, jobs
from tilewalk_store.jobs import UNFINISHED, Added, Status

router = APIRouter(prefix="/experiments", tags=["experiments"])


@router.post("", status_code=202)
async def create_experiment(spec: ExperimentSpec, service: ServiceDep, wait: Wait = 0) -> Json:
    """Store and queue an experiment: 202, or 200 if it ended within `wait`."""

    def accept() -> Added:
        plan = plan_experiment(spec, service.limits)
        with service.database.write() as connection:
            job = experiments.add(connection, plan, owner="")
        service.dispatch(job)
        return job

    job = await run_in_threadpool(accept)
    await service.wait_for(job.id, wait)
    experiment = await run_in_threadpool(find, service, job.id)
    status = 200 if wait and experiment.status not in UNFINISHED else 202
    return Json(shown(experiment), status, {"Location": f"/experiments/{job.id}"})


@router.get("")
def list_experiments(
    service: ServiceDep,
    status: Status | None = None,
    name: Annotated[Text | None, Query(description="Text that the name contains.")] = None,
    tag: Annotated[list[Text], Query(max_length=50, description="Tags that all apply.")] = [],  # noqa: B006
    cursor: Annotated[int | None, Query(ge=0, lt=2**63, description="A page's `next`.")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Json:
    """Experiments, newest first."""
    with service.database.read() as connection:
        rows = experiments.page(connection, limit + 1, cursor, status, name, tag)
    following = str(rows[limit - 1].number) if len(rows) > limit else None
    return Json({"items": [shown(row) for row in rows[:limit]], "next": following})


@router.get("/{id}")
async def get_experiment(id: str, service: ServiceDep, wait: Wait = 0) -> Json:
    """An experiment's status, progress, spec and, once it has succeeded, summary."""
    experiment = await run_in_threadpool(find, service, id)
    if wait and experiment.status in UNFINISHED:
        await service.wait_for(id, wait)
        experiment = await run_in_threadpool(find, service, id)
    return Json(shown(experiment))


@router.post("/{id}/cancel")
def cancel_experiment(id: str, service: ServiceDep) -> Json:
    """Stop an experiment. One that has ended stays as it is."""
    find(service, id)
    with service.database.write() as connection:
        jobs.end(connection, id, "cancelled")
    service.announce_end(id)
    return Json(shown(find(service, id)))


@router.delete("/{id}", status_code=204)
def delete_experiment(id: str, service: ServiceDep) -> None:
    """Stop an experiment and remove it with its results."""
    find(service, id)
    with service.database.write() as connection:
        jobs.remove(connection, id)
    service.announce_end(id)


def find(service: Service, experiment_id: str) -> Row[Any]:
    """The stored experiment, or a 404."""
    if experiment_id.isalnum():
        with service.database.read() as connection:
            if experiment := experiments.find(connection, experiment_id):
                return experiment
    raise HTTPException(404, f"no experiment has the id {quoted(experiment_id)}")


def shown(experiment: Row[Any]) -> dict[str, Any]:
    times = {
        name: (seconds := getattr(experiment, name)) and datetime.fromtimestamp(seconds, UTC)
        for name in ("created_at", "started_at", "finished_at")
    }
    return {
        "id": experiment.id,
        "name": experiment.name,
        "status": experiment.status,
        "progress": min(1.0, experiment.progress),
        "spec": orjson.Fragment(experiment.spec),
        "summary": experiment.summary and orjson.Fragment(experiment.summary),
        "error": experiment.error,
        **times,
    }
