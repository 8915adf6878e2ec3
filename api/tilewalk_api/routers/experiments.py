"""Posting, polling, listing, cancelling and deleting experiments."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection, Row

from tilewalk_api.bodies import Unparsed
from tilewalk_api.budget.requests import BudgetDep
from tilewalk_api.callers import Caller, Experimenter
from tilewalk_api.intake import IntakeDep
from tilewalk_api.replies import Json
from tilewalk_api.routers.experiment_replies import ONE, PAGE, SPEC, heading, shown
from tilewalk_api.service import ServiceDep, Wait
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spec import Text, quoted
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.limits import Limits
from tilewalk_core.policies.fixed import Uniform
from tilewalk_store import experiments, jobs, quotas
from tilewalk_store.database import Database
from tilewalk_store.experiments import Prepared
from tilewalk_store.intake import empty_large_reply
from tilewalk_store.jobs import UNFINISHED, Added, Status

router = APIRouter(prefix="/experiments", tags=["experiments"])

PLAIN_LIMITS = {"states": 2_000, "grid_outcomes": 20_000, "runs": 10_000}


@router.post("", status_code=202, responses={200: ONE, 202: ONE})
async def create_experiment(
    body: Annotated[Unparsed[ExperimentSpec], Body(examples=[SPEC])],
    caller: Experimenter,
    intake: IntakeDep,
    wait: Wait = 0,
) -> Json:
    """Store and queue an experiment: 202, or 200 if it ended within `wait`."""
    prepared, workers = None, intake.service.workers
    if body.is_small:
        async with intake.service.threads[caller.owner]:
            prepared = await run_in_threadpool(_prepared_if_plain, body, workers)
    experiment = prepared or await intake.prepare(_prepared, body.limits, workers)

    def add(connection: Connection) -> Added:
        job = experiments.add(connection, experiment, caller.owner)
        quotas.charge(connection, body.limits, caller.account, experiment.size, job_id=job.id)
        return job

    return await intake.queue(
        router.prefix, add, lambda connection, id: shown(_find(connection, caller, id)), wait
    )


@router.get("", responses={200: PAGE})
def list_experiments(
    caller: Experimenter,
    service: ServiceDep,
    status: Status | None = None,
    name: Annotated[
        Text | None, Query(description="Text in the name, or the start of the id.")
    ] = None,
    tag: Annotated[list[Text], Query(max_length=50, description="Tags that all apply.")] = [],  # noqa: B006
    cursor: Annotated[int | None, Query(ge=0, lt=2**63, description="A page's `next`.")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Json:
    """The caller's experiments, newest first, without specs; for an admin, everyone's."""
    with service.database.read() as connection:
        rows = experiments.page(connection, limit + 1, caller.only_owner, cursor, status, name, tag)
        tags = experiments.tags_of(connection, [row.id for row in rows])
    items = [heading(row) | {"tags": tags.get(row.id, [])} for row in rows[:limit]]
    following = str(rows[limit - 1].number) if len(rows) > limit else None
    return Json({"items": items, "next": following})


@router.get("/{id}", responses={200: ONE})
async def get_experiment(
    id: str, caller: Experimenter, service: ServiceDep, budget: BudgetDep, wait: Wait = 0
) -> Response:
    """An experiment's status, progress, spec and, once it has succeeded, summary."""
    experiment = await run_in_threadpool(find, service.database, caller, id, brief=True)
    if wait and experiment.status in UNFINISHED:
        await service.wait_for(id, wait)
        experiment = await run_in_threadpool(find, service.database, caller, id, brief=True)
    if experiment.spec is None:
        return await budget.reply(_whole, service.database, caller, id)
    return Json(shown(experiment))


@router.post("/{id}/cancel", responses={200: ONE})
async def cancel_experiment(
    id: str, caller: Experimenter, service: ServiceDep, budget: BudgetDep
) -> Response:
    """Stop an experiment. One that has ended stays as it is."""

    def cancel() -> None:
        find(service.database, caller, id, brief=True)
        with service.database.write() as connection:
            jobs.end(connection, id, "cancelled")
        service.announce_end(id)

    await run_in_threadpool(cancel)
    return await get_experiment(id, caller, service, budget)


@router.delete("/{id}", status_code=204)
async def delete_experiment(id: str, caller: Experimenter, service: ServiceDep) -> None:
    """Stop an experiment and remove it with its results."""
    owner = (await run_in_threadpool(find, service.database, caller, id, brief=True)).owner

    def step(connection: Connection) -> bool:
        if not (more := experiments.remove_a_little(connection, id)):
            empty_large_reply(connection, owner, f"{router.prefix}/{id}")
        return more

    await service.large_writes.repeat(step)
    service.announce_end(id)


def _prepared(spec: ExperimentSpec, limits: Limits, workers: int | None) -> Prepared:
    return experiments.prepare(plan_experiment(spec, limits), workers)


def _prepared_if_plain(body: Unparsed[ExperimentSpec], workers: int | None) -> Prepared | None:
    """One small config with no policy to work out takes milliseconds, and waits for no child."""
    spec, limits = body.parse(), body.limits
    if spec.sweep or spec.policy != Uniform() or getattr(spec.algorithm, "behaviour", None):
        return None
    lowered = {name: min(most, getattr(limits, name)) for name, most in PLAIN_LIMITS.items()}
    try:
        return _prepared(spec, limits.model_copy(update=lowered), workers)
    except InvalidSpec:
        return None


def _whole(database: Database, caller: Caller, experiment_id: str) -> Json:
    return Json(shown(find(database, caller, experiment_id)))


def find(database: Database, caller: Caller, experiment_id: str, brief: bool = False) -> Row[Any]:
    """The stored experiment, or a 404 if there is none that the caller may see."""
    with database.read() as connection:
        return _find(connection, caller, experiment_id, brief)


def _find(connection: Connection, caller: Caller, id: str, brief: bool = False) -> Row[Any]:
    experiment = experiments.find(connection, id, brief) if id.isalnum() else None
    if experiment is None or not caller.may_see(experiment.owner):
        raise HTTPException(404, f"no experiment has the id {quoted(id)}")
    return experiment
