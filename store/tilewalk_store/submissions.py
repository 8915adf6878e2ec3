"""Submissions. Each has a job with the same id, which a regrade replaces."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import orjson
from pydantic import Field
from sqlalchemy import Connection, Row, Select, bindparam, delete, func, insert, select, update

from tilewalk_core.grading import Assignment, Problems, Result, Student
from tilewalk_core.grading.gradebook import Attempt
from tilewalk_core.spec import Spec, Text
from tilewalk_store import jobs as job_store
from tilewalk_store.assignments import GIVEN
from tilewalk_store.database import now
from tilewalk_store.jobs import UNFINISHED, Added, Work
from tilewalk_store.tables import assignments, jobs, submissions

KIND = "submission"
SECONDS = 0.02
SHARING = 10
"""What is slow about a question, such as reference runs, is done once for many submissions."""

_WITH_JOBS = submissions.join(jobs, jobs.c.id == submissions.c.id)
_RESULTS: Select[Any] = select(
    *(column for column in submissions.c if column.name not in ("answers", "problems")),
    *(column for column in jobs.c if column.name in ("status", "error", "finished_at")),
).select_from(_WITH_JOBS)
_THIS = submissions.c.id == bindparam("submission")
_ITS_ASSIGNMENT = assignments.c.id == submissions.c.assignment_id
_ITS_TERMS = [assignments.c.owner.label("instructor"), assignments.c.spec]
_TO_GRADE = [*submissions.c["student", "answers", "problems"], assignments.c.spec]
_ONE = _RESULTS.add_columns(*_ITS_TERMS).join(assignments, _ITS_ASSIGNMENT).where(_THIS)
_WORK = select(*_TO_GRADE).join(assignments, _ITS_ASSIGNMENT).where(_THIS)
_ADD = insert(submissions).values(created_at=now(), problems=GIVEN.scalar_subquery())
_CHANGE = update(submissions).where(_THIS)


class Submission(Spec):
    student: Student
    """Whose problems the answers are for, as the gradebook should name them."""
    name: Text | None = None
    """For people to read."""
    answers: Annotated[dict[str, Any], Field(max_length=1000)]
    """By question id. No answer is refused: each is judged, NaN and all, when it is graded."""


def add(
    connection: Connection, assignment_id: str, work: Work, submission: Submission, owner: str
) -> Added:
    """The submission keeps its own copy of the problems that its student had been given."""
    added, student = job_store.add(connection, KIND, owner, [work]), submission.student
    row = {"id": added.id, "assignment_id": assignment_id, "student": student, "owner": owner}
    # Unlike orjson, this keeps NaN, and escapes what a database refuses in text.
    contents = {"name": submission.name, "answers": json.dumps(submission.answers)}
    connection.execute(
        _ADD, row | contents | {"of_assignment": assignment_id, "of_student": student}
    )
    return added


def work_for(assignment: Assignment) -> Work:
    return Work(None, SECONDS + sum(each.seconds() for each in assignment.questions) / SHARING)


def find(connection: Connection, submission_id: str) -> Row[Any] | None:
    """With its assignment's `spec`, and that assignment's owner as `instructor`."""
    return connection.execute(_ONE, {"submission": submission_id}).first()


def find_work(connection: Connection, submission_id: str) -> Row[Any] | None:
    return connection.execute(_WORK, {"submission": submission_id}).first()


def page(
    connection: Connection, assignment_id: str, size: int, before: int | None, **equal: str | None
) -> Sequence[Row[Any]]:
    """Newest first. `equal` may filter by `owner`, `student` and `status`."""
    query = _RESULTS.where(submissions.c.assignment_id == assignment_id)
    for name, value in equal.items():
        if value is not None:
            query = query.where(_RESULTS.selected_columns[name] == value)
    if before is not None:
        query = query.where(submissions.c.number < before)
    return connection.execute(query.order_by(submissions.c.number.desc()).limit(size)).all()


def among(connection: Connection, ids: Sequence[str]) -> Sequence[Row[Any]]:
    query = _RESULTS.where(submissions.c.id.in_(ids)).order_by(submissions.c.number)
    return connection.execute(query).all()


def attempts(connection: Connection, assignment_id: str) -> list[Attempt]:
    """Oldest first."""
    query = _RESULTS.where(submissions.c.assignment_id == assignment_id)
    rows = connection.execute(query.order_by(submissions.c.number))
    return [Attempt(x.id, x.student, x.name, x.status, result_of(x)) for x in rows]


def result_of(row: Row[Any]) -> Result | None:
    return None if row.result is None else Result.model_validate_json(row.result)


def counts(connection: Connection, assignment_id: str) -> dict[str, int]:
    """How many submissions have each status."""
    query = select(jobs.c.status, func.count()).select_from(_WITH_JOBS).group_by(jobs.c.status)
    return dict(connection.execute(query.where(submissions.c.assignment_id == assignment_id)).all())


def unfinished(connection: Connection, assignment_id: str) -> Sequence[str]:
    query = select(jobs.c.id).select_from(_WITH_JOBS).where(jobs.c.status.in_(UNFINISHED))
    return connection.scalars(query.where(submissions.c.assignment_id == assignment_id)).all()


def save(connection: Connection, submission_id: str, problems: Problems, result: Result) -> None:
    values = {"problems": orjson.dumps(problems).decode(), "result": result.model_dump_json()}
    connection.execute(_CHANGE, {"submission": submission_id, **values})


def requeue_all(connection: Connection, assignment_id: str, work: Work) -> list[Added]:
    """Removing a job takes its lease from any worker, so no stale result can follow."""
    added = []
    for id_, owner in _ids_and_owners(connection, assignment_id):
        # Unannounced, so that whoever waits for the grade goes on waiting.
        connection.execute(delete(jobs).filter_by(id=id_))
        connection.execute(_CHANGE, {"submission": id_, "result": None})
        added.append(job_store.add(connection, KIND, owner, [work], id_=id_))
    return added


def remove(connection: Connection, submission_id: str) -> None:
    job_store.remove(connection, submission_id)
    connection.execute(delete(submissions).filter_by(id=submission_id))


def remove_all(connection: Connection, assignment_id: str) -> None:
    for id_, _ in _ids_and_owners(connection, assignment_id):
        remove(connection, id_)


def _ids_and_owners(connection: Connection, assignment_id: str) -> Sequence[Row[str, str]]:
    query = select(submissions.c.id, submissions.c.owner).filter_by(assignment_id=assignment_id)
    return connection.execute(query.order_by(submissions.c.number)).all()
