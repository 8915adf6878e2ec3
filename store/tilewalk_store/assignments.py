"""Assignments, with every version of each."""

import json
import threading
import uuid
from collections.abc import Sequence
from typing import Any

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from tilewalk_core.grading import Assignment
from tilewalk_store.database import now
from tilewalk_store.stored_specs import UnreadableSpec, reading_stored_spec
from tilewalk_store.tables import assignments, versions
from tilewalk_store.uploads import Manifest

_ONE = select(assignments).where(assignments.c.id == bindparam("id"))
_VERSION = select(versions).where(
    versions.c.assignment_id == bindparam("id"), versions.c.version == bindparam("wanted")
)


def add(connection: Connection, assignment: Assignment, owner: str, files: Manifest) -> str:
    row = {"id": uuid.uuid4().hex, "owner": owner}
    columns = _columns(assignment, files)
    connection.execute(
        insert(assignments).values(created_at=now(), updated_at=now()), row | columns
    )
    _keep_version(connection, row["id"])
    return row["id"]


def find(connection: Connection, assignment_id: str) -> Row[Any] | None:
    return connection.execute(_ONE, {"id": assignment_id}).first()


def hold(connection: Connection, assignment_id: str, alone: bool) -> Row[Any] | None:
    """Lock an assignment. Submitting shares the lock, so a regrade misses no submission."""
    # Neither lock holds up a worker that adds a row which refers to the assignment.
    locking = _ONE.with_for_update(read=not alone, key_share=alone)
    return connection.execute(locking, {"id": assignment_id}).first()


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


def open_to_students(
    connection: Connection, owner: str | None, before: int | None
) -> Sequence[str]:
    """Their ids, newest first, of one instructor or of all."""
    query = select(assignments.c.id).where(assignments.c.open_to_students)
    if owner is not None:
        query = query.where(assignments.c.owner == owner)
    if before is not None:
        query = query.where(assignments.c.number < before)
    return connection.scalars(query.order_by(assignments.c.number.desc())).all()


def count_open_owners(connection: Connection) -> int:
    """How many instructors have an assignment that is open to students."""
    query = select(func.count(assignments.c.owner.distinct()))
    return connection.execute(query.where(assignments.c.open_to_students)).scalar_one()


def change(
    connection: Connection, assignment_id: str, assignment: Assignment, files: Manifest
) -> None:
    changing = update(assignments).filter_by(id=assignment_id)
    changing = changing.values(updated_at=now(), version=assignments.c.version + 1)
    connection.execute(changing, _columns(assignment, files))
    _keep_version(connection, assignment_id)


def find_version(connection: Connection, assignment_id: str, version: int) -> Row[Any] | None:
    return connection.execute(_VERSION, {"id": assignment_id, "wanted": version}).first()


def versions_of(connection: Connection, assignment_id: str) -> Sequence[Row[Any]]:
    """Newest first, without specs."""
    query = select(*versions.c["version", "created_at"]).filter_by(assignment_id=assignment_id)
    return connection.execute(query.order_by(versions.c.version.desc())).all()


def remove(connection: Connection, assignment_id: str) -> None:
    connection.execute(delete(assignments).filter_by(id=assignment_id))


@cached(LRUCache(20_000_000, lambda entry: entry[1]), condition=threading.Condition())
@reading_stored_spec()
def _parsed(spec: str) -> tuple[Assignment, int]:
    return Assignment.parse(orjson.loads(spec)), len(spec) + 10_000


def spec_of(row: Row[Any]) -> Assignment:
    """It was checked when it was accepted, and is not checked again."""
    return _parsed(row.spec)[0]


def is_readable(row: Row[Any]) -> bool:
    try:
        spec_of(row)
    except UnreadableSpec:
        return False
    return True


def points_and_deadline_of(row: Row[Any]) -> Assignment:
    """Its questions keep only their points, so this needs none of the parts that they name."""
    spec = orjson.loads(row.spec)
    bare = [{"kind": "manual", "id": x["id"], "points": x["points"]} for x in spec["questions"]]
    return Assignment.parse(spec | {"questions": bare})


def manifest_of(row: Row[Any]) -> Manifest:
    """Of an assignment, a version or a preview."""
    manifest: Manifest = json.loads(row.files)
    return manifest


def _keep_version(connection: Connection, assignment_id: str) -> None:
    latest = select(*assignments.c["id", "version", "updated_at", "spec", "files"])
    connection.execute(
        insert(versions).from_select(list(versions.c), latest.filter_by(id=assignment_id))
    )


def _columns(assignment: Assignment, files: Manifest) -> dict[str, Any]:
    heading = assignment.model_dump(include={"title", "open_to_students"})
    return heading | {"spec": assignment.model_dump_json(), "files": json.dumps(files)}
