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

from tilewalk_store import fair_queueing, quotas
from tilewalk_store.database import now
from tilewalk_store.tables import jobs, shards

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Queue = Literal["small", "compile", "large", "grading", "code"]
"""Each has worker processes of its own. A name has at most eight letters."""
QUEUES: tuple[Queue, ...] = get_args(Queue)
UNFINISHED = ("queued", "running")
SMALL_SECONDS = 0.25
"""Jobs estimated to take less go in the small queue, unless they name another."""
JOB_ENDED = "tilewalk_endings"
"""The Postgres channel that carries the id of each job that ends or is removed."""

_THE_JOB = jobs.c.id == bindparam("job")
_IS_UNFINISHED = (jobs.c.status == "queued") | (jobs.c.status == "running")
_ADD, _ADD_SHARDS = insert(jobs).values(created_at=now()), insert(shards)
_STATUS = select(jobs.c.status).where(_THE_JOB)
_UNFINISHED_AMONG = select(jobs.c.id).where(
    jobs.c.id.in_(bindparam("jobs", expanding=True)), _IS_UNFINISHED
)
_LOCK = select(jobs.c.id).where(_THE_JOB).with_for_update()
_LOCK_IF_FREE = _LOCK.with_for_update(skip_locked=True)
_END = update(jobs).where(_THE_JOB, _IS_UNFINISHED).values(finished_at=now())
_REMOVE = delete(jobs).where(_THE_JOB)
_DROP_SHARDS = delete(shards).where(shards.c.job_id == bindparam("job"))
_NOTIFY = select(func.pg_notify(JOB_ENDED, bindparam("job")))


class Work(NamedTuple):
    """One shard of a new job."""

    description: Any
    """JSON data for the job's kind of task."""
    seconds: float
    """A rough, positive estimate."""
    queue: Queue | None = None
    """The same for all shards of a job. By default, the job's size decides."""


class Added(NamedTuple):
    id: str
    queue: Queue
    shards: int


def add(
    connection: Connection,
    kind: str,
    owner: str,
    work: Sequence[Work],
    max_compute_seconds: float | None = None,
) -> Added:
    """Queue a job. Once the transaction has committed, tell the workers of what this returns."""
    id_ = uuid.uuid4().hex
    queue = _add(connection, kind, owner, [id_], work, max_compute_seconds)
    return Added(id_, queue, len(work))


def replace(
    connection: Connection, kind: str, owner: str, ids: Sequence[str], work: Work
) -> list[Added]:
    """Queue jobs of one shard, in this order, in place of those that have these ids.

    Removing a job takes its lease from any worker, so no stale result can follow. It goes
    unannounced, so that whoever waits for the job goes on waiting.
    """
    if not ids:
        return []
    connection.execute(_REMOVE, [{"job": id_} for id_ in ids])
    queue = _add(connection, kind, owner, ids, [work], None)
    return [Added(id_, queue, 1) for id_ in ids]


def _add(
    connection: Connection,
    kind: str,
    owner: str,
    ids: Sequence[str],
    work: Sequence[Work],
    max_compute_seconds: float | None,
) -> Queue:
    """A job with this work for each id."""
    by_size: Queue = "small" if sum(shard.seconds for shard in work) < SMALL_SECONDS else "large"
    queue = work[0].queue or by_size
    fresh = {"kind": kind, "owner": owner, "status": "queued"}
    job = fresh | {"progress": 0, "max_compute_seconds": max_compute_seconds}
    connection.execute(_ADD, [job | {"id": id_} for id_ in ids])
    costs = [max(shard.seconds, fair_queueing.SHARD_SECONDS) for shard in work]
    first = fair_queueing.first(connection, owner, queue, sum(costs))
    starts = itertools.accumulate(itertools.cycle(costs), initial=first)
    rows = [
        {"job_id": id_, "queue": queue, "seconds": cost, "virtual_start": next(starts), **fresh}
        | {"work": orjson.dumps(shard.description).decode()}
        for id_ in ids
        for shard, cost in zip(work, costs, strict=True)
    ]
    connection.execute(_ADD_SHARDS, rows)
    return queue


def status_of(connection: Connection, job_id: str) -> Status | None:
    status: Status | None = connection.scalar(_STATUS, {"job": job_id})
    return status


def unfinished_among(connection: Connection, job_ids: Collection[str]) -> set[str]:
    return set(connection.scalars(_UNFINISHED_AMONG, {"jobs": list(job_ids)}))


def newest_if_idle(connection: Connection) -> int | None:
    """The number of the newest job, or 0. None while any has work left."""
    if connection.scalar(select(shards.c.id).limit(1)) is not None:
        return None
    return connection.scalar(select(func.max(jobs.c.number))) or 0


def lock(connection: Connection, job_id: str, wait: bool = True) -> bool:
    """Take the job's row until the transaction ends. False if it is gone, or else was not free."""
    return connection.scalar(_LOCK if wait else _LOCK_IF_FREE, {"job": job_id}) is not None


def end(connection: Connection, job_id: str, status: Status, error: str | None = None) -> bool:
    """End a job unless it has ended. Its shards go, which takes their leases from any worker."""
    values = {"status": status, "error": error} | ({"progress": 1} if status == "succeeded" else {})
    if connection.execute(_END, {"job": job_id, **values}).rowcount == 0:
        return False
    connection.execute(_DROP_SHARDS, {"job": job_id})
    if status != "succeeded":
        quotas.refund_unsaved(connection, job_id)
    _notify(connection, job_id)
    return True


def remove(connection: Connection, job_id: str) -> None:
    connection.execute(_REMOVE, {"job": job_id})
    _notify(connection, job_id)


def _notify(connection: Connection, job_id: str) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(_NOTIFY, {"job": job_id})
