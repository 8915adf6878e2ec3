"""Assignments, and the problems that each student was last given."""

import threading
import uuid
from collections.abc import Sequence
from typing import Any

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from tilewalk_core.grading import Assignment, Problems
from tilewalk_store.database import now
from tilewalk_store.tables import assignments, problems

_ONE = select(assignments).where(assignments.c.id == bindparam("id"))
GIVEN = select(problems.c.body).where(
    problems.c.assignment_id == bindparam("of_assignment"),
    problems.c.student == bindparam("of_student"),
)


def add(connection: Connection, assignment: Assignment, owner: str) -> str:
    row = {"id": uuid.uuid4().hex, "owner": owner, **_columns(assignment)}
    connection.execute(insert(assignments).values(created_at=now(), updated_at=now()), row)
    return row["id"]


def find(connection: Connection, assignment_id: str) -> Row[Any] | None:
    return connection.execute(_ONE, {"id": assignment_id}).first()


def hold(connection: Connection, assignment_id: str, alone: bool) -> Row[Any] | None:
    """Lock an assignment. Submitting shares the lock, so a regrade misses no submission."""
    return connection.execute(_ONE.with_for_update(read=not alone), {"id": assignment_id}).first()


def page(
    connection: Connection, size: int, owner: str | None, before: int | None
) -> Sequence[Row[Any]]:
    """Newest first, without specs. `before` is the `number` of the previous page's last row."""
    query = select(*(column for column in assignments.c if column.name != "spec"))
    if owner is not None:
        query = query.where(assignments.c.owner == owner)
    if before is not None:
        query = query.where(assignments.c.number < before)
    return connection.execute(query.order_by(assignments.c.number.desc()).limit(size)).all()


def change(connection: Connection, assignment_id: str, assignment: Assignment) -> None:
    changing = update(assignments).filter_by(id=assignment_id).values(updated_at=now())
    connection.execute(changing, _columns(assignment))


def remove(connection: Connection, assignment_id: str) -> None:
    connection.execute(delete(assignments).filter_by(id=assignment_id))


@cached(LRUCache(20_000_000, lambda entry: entry[1]), condition=threading.Condition())
def _parsed(spec: str) -> tuple[Assignment, int]:
    return Assignment.parse(orjson.loads(spec)), len(spec) + 10_000


def spec_of(row: Row[Any]) -> Assignment:
    """It was checked when it was accepted, and is not checked again."""
    return _parsed(row.spec)[0]


def given(connection: Connection, assignment_id: str, student: str) -> Problems | None:
    body = connection.scalar(GIVEN, {"of_assignment": assignment_id, "of_student": student})
    return None if body is None else orjson.loads(body)


def give(connection: Connection, assignment_id: str, student: str, dealt: Problems) -> None:
    dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
    key, body = {"assignment_id": assignment_id, "student": student}, orjson.dumps(dealt).decode()
    giving = dialect.insert(problems).values(**key, body=body)
    connection.execute(giving.on_conflict_do_update(index_elements=key, set_={"body": body}))


def _columns(assignment: Assignment) -> dict[str, str]:
    return {"title": assignment.title, "spec": assignment.model_dump_json()}
