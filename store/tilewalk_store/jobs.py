"""Jobs of every kind: adding, finding and ending them. `queue` hands out their shards."""

import uuid
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import Connection, delete, insert, select, update

from tilewalk_store.database import now
from tilewalk_store.tables import jobs, shards

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Lane = Literal["small", "large"]
UNFINISHED = ("queued", "running")
SMALL_SECONDS = 0.25
"""Jobs estimated to take less go in the small lane, which has workers of its own."""


class Work(NamedTuple):
    """One shard of a new job."""

    description: Any
    """JSON data for the job's kind of task."""
    seconds: float
    """A rough, positive estimate."""


class Added(NamedTuple):
    id: str
    lane: Lane
    shards: int


def add(connection: Connection, kind: str, owner: str, work: Sequence[Work]) -> Added:
    """Queue a job. Once the transaction has committed, tell the workers of what this returns."""
    id_, total = uuid.uuid4().hex, sum(shard.seconds for shard in work)
    lane: Lane = "small" if total < SMALL_SECONDS else "large"
    job = {"id": id_, "kind": kind, "owner": owner, "status": "queued", "progress": 0}
    connection.execute(insert(jobs).values(created_at=now()), job)
    fresh = {"job_id": id_, "lane": lane, "status": "queued", "attempt": 0}
    rows = [
        fresh
        | {"work": orjson.dumps(description).decode(), "share": seconds / total}
        | {"progress": 0, "compute_seconds": 0}
        for description, seconds in work
    ]
    connection.execute(insert(shards), rows)
    return Added(id_, lane, len(rows))


def status_of(connection: Connection, job_id: str) -> Status | None:
    status: Status | None = connection.scalar(select(jobs.c.status).where(jobs.c.id == job_id))
    return status


def end(connection: Connection, job_id: str, status: Status, error: str | None = None) -> bool:
    """End a job unless it has ended. Its shards go, which takes their leases from any worker."""
    unfinished = (jobs.c.id == job_id) & jobs.c.status.in_(UNFINISHED)
    ending = update(jobs).where(unfinished).values(status=status, error=error, finished_at=now())
    if status == "succeeded":
        ending = ending.values(progress=1)
    ended = connection.execute(ending).rowcount == 1
    connection.execute(delete(shards).where(shards.c.job_id == job_id))
    return ended


def remove(connection: Connection, job_id: str) -> None:
    connection.execute(delete(jobs).where(jobs.c.id == job_id))
