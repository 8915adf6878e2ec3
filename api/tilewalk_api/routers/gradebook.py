"""A class's results."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from tilewalk_api.callers import Caller, Instructor
from tilewalk_api.charts import mistakes_chart
from tilewalk_api.replies import Json
from tilewalk_api.routers.assignments import find, wait_for_all
from tilewalk_api.routers.grading_replies import MISTAKES, SCORES
from tilewalk_api.routers.plots import PICTURE, EaselDep
from tilewalk_api.service import Service, ServiceDep, Wait
from tilewalk_core.grading import Assignment
from tilewalk_core.grading.gradebook import (
    Attempt,
    CanvasColumn,
    Layout,
    class_scores,
    commonest_mistakes,
    gradebook,
)
from tilewalk_store import assignments, submissions

router = APIRouter(prefix="/assignments/{id}", tags=["grading"])

PATIENCE = 30
CSV: dict[str, Any] = {
    "content": {
        "text/csv": {"schema": {"type": "string"}, "example": "student,TD(0)\nstudent-1,7.5\n"}
    }
}


@router.get("/gradebook", response_class=Response, responses={200: CSV})
async def get_gradebook(
    id: str,
    caller: Instructor,
    service: ServiceDep,
    format: Layout = "plain",
    match: Annotated[
        CanvasColumn, Query(description="For Canvas: what `student` is.")
    ] = "sis_login_id",
    wait: Wait = PATIENCE,
) -> Response:
    """A row for each student. It waits for grading under way; a grade still open is left empty."""
    assignment, attempts = await _class_of(service, caller, id, wait)
    text = await run_in_threadpool(gradebook, assignment, attempts, format, match)
    attachment = {"Content-Disposition": f'attachment; filename="gradebook-{format}.csv"'}
    return Response(text, media_type="text/csv", headers=attachment)


@router.get("/scores", responses={200: SCORES})
async def get_scores(
    id: str, caller: Instructor, service: ServiceDep, wait: Wait = PATIENCE
) -> Json:
    """The gradebook as JSON, with each student's mistakes."""
    assignment, attempts = await _class_of(service, caller, id, wait)
    return Json({"items": await run_in_threadpool(class_scores, assignment, attempts)})


@router.get("/mistakes", responses={200: MISTAKES})
async def get_mistakes(
    id: str, caller: Instructor, service: ServiceDep, wait: Wait = PATIENCE
) -> Json:
    """The mistakes that the most students made, by question."""
    assignment, attempts = await _class_of(service, caller, id, wait)
    return Json(await run_in_threadpool(commonest_mistakes, assignment, attempts))


@router.get("/mistakes/plot", response_class=Response, responses=PICTURE)
async def plot_mistakes(
    id: str, caller: Instructor, service: ServiceDep, easel: EaselDep, wait: Wait = PATIENCE
) -> Response:
    """The same as a picture."""
    assignment, attempts = await _class_of(service, caller, id, wait)
    return await easel.reply(
        lambda: mistakes_chart(commonest_mistakes(assignment, attempts), assignment.title)
    )


async def _class_of(
    service: Service, caller: Caller, id: str, wait: float
) -> tuple[Assignment, list[Attempt]]:
    def unfinished() -> list[str]:
        with service.database.read() as connection:
            find(connection, caller, id)
            return list(submissions.unfinished(connection, id))

    def read() -> tuple[Assignment, list[Attempt]]:
        with service.database.read() as connection:
            assignment = assignments.spec_of(find(connection, caller, id))
            return assignment, submissions.attempts(connection, id)

    await wait_for_all(service, await run_in_threadpool(unfinished), wait)
    return await run_in_threadpool(read)
