"""Jobs of every kind: adding, finding and ending them. `queue` hands out their shards.

Against deadlocks on Postgres, a transaction that waits for locks takes the job's row before any of
its shards. One that starts from a shard (a claim, a renewal) takes the job's only if it is free.
"""

import itertools
import uuid
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, get_args

import orjson
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from tilewalk_store import turns
from tilewalk_store.database import now
from tilewalk_store.tables import jobs, shards

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Lane = Literal["small", "large"]
LANES: tuple[Lane, ...] = get_args(Lane)
UNFINISHED = ("queued", "running")
SMALL_SECONDS = 0.25
"""Jobs estimated to take less go in the small lane, which has workers of its own."""
ENDINGS = "tilewalk_endings"
"""The Postgres channel that carries the id of each job that ends or is removed."""

_THE_JOB = jobs.c.id == bindparam("job")
_IS_UNFINISHED = (jobs.c.status == "queued") | (jobs.c.status == "running")
_ADD, _ADD_SHARDS = insert(jobs).values(created_at=now()), insert(shards)
_STATUS = select(jobs.c.status).where(_THE_JOB)
_LOCK = select(jobs.c.id).where(_THE_JOB).with_for_update()
_LOCK_IF_FREE = _LOCK.with_for_update(skip_locked=True)
_END = update(jobs).where(_THE_JOB, _IS_UNFINISHED).values(finished_at=now())
_DROP_SHARDS = delete(shards).where(shards.c.job_id == bindparam("job"))
_NOTIFY = select(func.pg_notify(ENDINGS, bindparam("job")))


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


def add(
    connection: Connection,
    kind: str,
    owner: str,
    work: Sequence[Work],
    max_compute_seconds: float | None = None,
    id_: str | None = None,
) -> Added:
    """Queue a job. Once the transaction has committed, tell the workers of what this returns."""
    id_ = id_ or uuid.uuid4().hex
    lane: Lane = "small" if sum(shard.seconds for shard in work) < SMALL_SECONDS else "large"
    job = {"id": id_, "kind": kind, "owner": owner, "status": "queued", "progress": 0}
    connection.execute(_ADD, job | {"max_compute_seconds": max_compute_seconds})
    costs = [max(shard.seconds, turns.SHARD_SECONDS) for shard in work]
    starts = itertools.accumulate(costs, initial=turns.first(connection, owner, lane, sum(costs)))
    fresh = {"job_id": id_, "kind": kind, "owner": owner, "lane": lane, "status": "queued"}
    rows = [
        fresh | {"work": orjson.dumps(shard.description).decode(), "seconds": cost, "turn": turn}
        for shard, cost, turn in zip(work, costs, starts, strict=False)
    ]
    connection.execute(_ADD_SHARDS, rows)
    return Added(id_, lane, len(rows))


def status_of(connection: Connection, job_id: str) -> Status | None:
    status: Status | None = connection.scalar(_STATUS, {"job": job_id})
    return status


def unfinished_among(connection: Connection, job_ids: Collection[str]) -> set[str]:
    return set(connection.scalars(select(jobs.c.id).where(jobs.c.id.in_(job_ids), _IS_UNFINISHED)))


def lock(connection: Connection, job_id: str, wait: bool = True) -> bool:
    """Take the job's row until the transaction ends. False if it is gone, or else was not free."""
    return connection.scalar(_LOCK if wait else _LOCK_IF_FREE, {"job": job_id}) is not None


def end(connection: Connection, job_id: str, status: Status, error: str | None = None) -> bool:
    """End a job unless it has ended. Its shards go, which takes their leases from any worker."""
    values = {"status": status, "error": error} | ({"progress": 1} if status == "succeeded" else {})
    if connection.execute(_END, {"job": job_id, **values}).rowcount == 0:
        return False
    connection.execute(_DROP_SHARDS, {"job": job_id})
    _notify(connection, job_id)
    return True


def remove(connection: Connection, job_id: str) -> None:
    connection.execute(delete(jobs).where(jobs.c.id == job_id))
    _notify(connection, job_id)


def _notify(connection: Connection, job_id: str) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(_NOTIFY, {"job": job_id})
