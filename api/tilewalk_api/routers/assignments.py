"""Making and managing assignments, and handing out problems."""

import time
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection, Row

from tilewalk_api.callers import AnyCaller, Caller, Instructor
from tilewalk_api.intake import IntakeDep
from tilewalk_api.replies import Json
from tilewalk_api.routers.grading_replies import (
    ASSIGNMENTS,
    ONE_ASSIGNMENT,
    PROBLEMS,
    SPEC,
    assignment_heading,
    shown_assignment,
)
from tilewalk_api.service import Service, ServiceDep, Wait
from tilewalk_core.errors import Refusal
from tilewalk_core.grading import Assignment, Student
from tilewalk_core.spec import quoted
from tilewalk_store import assignments, submissions

router = APIRouter(prefix="/assignments", tags=["grading"])

Posted = Annotated[Assignment, Body(examples=[SPEC])]
Cursor = Annotated[int | None, Query(ge=0, lt=2**63, description="A page's `next`.")]
PageSize = Annotated[int, Query(ge=1, le=200)]


@router.post("", status_code=201, responses={201: ONE_ASSIGNMENT})
async def create_assignment(spec: Posted, caller: Instructor, intake: IntakeDep) -> Json:
    """Store an assignment, unless a question could not tell right from wrong."""
    assignment = await run_in_threadpool(spec.with_secret().checked, intake.service.limits)
    return await intake.create(
        router.prefix,
        lambda connection: assignments.add(connection, assignment, caller.owner),
        lambda connection, id: shown_assignment(connection, find(connection, caller, id)),
    )


@router.get("", responses={200: ASSIGNMENTS})
def list_assignments(
    caller: Instructor, service: ServiceDep, cursor: Cursor = None, limit: PageSize = 50
) -> Json:
    """The caller's assignments, newest first; for an admin, everyone's."""
    with service.database.read() as connection:
        rows = assignments.page(connection, limit + 1, caller.only_owner, cursor)
    following = str(rows[limit - 1].number) if len(rows) > limit else None
    return Json({"items": [assignment_heading(row) for row in rows[:limit]], "next": following})


@router.get("/{id}", responses={200: ONE_ASSIGNMENT})
def get_assignment(id: str, caller: Instructor, service: ServiceDep) -> Json:
    """An assignment with its secret, and how many submissions have each status."""
    with service.database.read() as connection:
        return Json(shown_assignment(connection, find(connection, caller, id)))


@router.put("/{id}", responses={200: ONE_ASSIGNMENT})
async def change_assignment(
    id: str, spec: Posted, caller: Instructor, service: ServiceDep, wait: Wait = 0
) -> Json:
    """Replace an assignment and regrade it. Students' cases stay unless their question changed."""
    secret = assignments.spec_of(await run_in_threadpool(read, service, caller, id)).secret
    if spec.secret not in (None, secret):
        raise Refusal(
            "secret", "cannot be changed, since every problem follows from it; leave it out"
        )
    changed = await run_in_threadpool(spec.replace(secret=secret).checked, service.limits)
    return await _regrade(service, caller, id, changed, wait)


@router.post("/{id}/regrade", responses={200: ONE_ASSIGNMENT})
async def regrade_assignment(
    id: str, caller: Instructor, service: ServiceDep, wait: Wait = 0
) -> Json:
    """Grade every submission again, on the problems that it answered."""
    return await _regrade(service, caller, id, None, wait)


@router.delete("/{id}", status_code=204)
def delete_assignment(id: str, caller: Instructor, service: ServiceDep) -> None:
    """Remove an assignment with its problems and submissions."""
    with service.database.write() as connection:
        find(connection, caller, id)
        assignments.hold(connection, id, alone=True)
        submissions.remove_all(connection, id)
        assignments.remove(connection, id)


@router.get("/{id}/problems/{student:path}", responses={200: PROBLEMS})
def get_problems(id: str, student: Student, caller: AnyCaller, service: ServiceDep) -> Json:
    """A student's problems, and never an answer. A student's own key gets no hidden cases."""
    with service.database.read() as connection:
        assignment = assignments.spec_of(find(connection, caller, id))
        require_own(caller, student)
        kept = assignments.given(connection, id, student)
    problems = assignment.deal(student, kept)
    if problems != kept:
        with service.database.write() as connection:
            hold(connection, id, alone=False)
            assignments.give(connection, id, student, problems)
    return Json({"student": student} | assignment.shown(problems, caller.role != "student"))


def find(connection: Connection, caller: Caller, assignment_id: str) -> Row[Any]:
    """An instructor finds their own. A grader finds any whose id it was given."""
    row = assignments.find(connection, assignment_id) if assignment_id.isalnum() else None
    if row is None or not (
        assignments.spec_of(row).open_to_students
        if caller.role == "student"
        else caller.role == "grader" or caller.may_see(row.owner)
    ):
        raise _unknown(assignment_id)
    return row


def read(service: Service, caller: Caller, assignment_id: str) -> Row[Any]:
    with service.database.read() as connection:
        return find(connection, caller, assignment_id)


def hold(connection: Connection, assignment_id: str, alone: bool) -> Assignment:
    """Lock an assignment that was found a moment ago."""
    if (row := assignments.hold(connection, assignment_id, alone)) is None:
        raise _unknown(assignment_id)
    return assignments.spec_of(row)


def require_own(caller: Caller, student: str) -> None:
    if caller.role == "student" and student != caller.name.strip():
        raise HTTPException(404, f"this key is for the student {quoted(caller.name)} alone")


async def wait_for_all(service: Service, job_ids: Iterable[str], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for job_id in job_ids:
        if (left := deadline - time.monotonic()) > 0:
            await service.wait_for(job_id, left)


async def _regrade(
    service: Service, caller: Caller, id: str, changed: Assignment | None, wait: float
) -> Json:
    def requeue() -> list[str]:
        with service.database.write() as connection:
            find(connection, caller, id)
            assignment = hold(connection, id, alone=True)
            if changed:
                assignments.change(connection, id, changed)
            work = submissions.work_for(changed or assignment)
            added = submissions.requeue_all(connection, id, work)
        for job in added:
            service.dispatch(job)
        return [job.id for job in added]

    await wait_for_all(service, await run_in_threadpool(requeue), wait)
    return await run_in_threadpool(get_assignment, id, caller, service)


def _unknown(assignment_id: str) -> HTTPException:
    return HTTPException(404, f"no assignment has the id {quoted(assignment_id)}")
