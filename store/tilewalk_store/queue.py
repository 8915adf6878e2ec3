"""Leasing shards to workers. A write counts only while the attempt number is the worker's own."""

import functools
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Executable, bindparam, case, exists, func, select, update

from tilewalk_store import turns
from tilewalk_store.database import now
from tilewalk_store.jobs import Lane
from tilewalk_store.tables import jobs, shards

SUSPECT_LOSSES = 2
"""A job with a shard that has lost this many workers may be what kills them."""

_THE_JOB = jobs.c.id == bindparam("job")
_LEASED = {"lease_until": now() + bindparam("lease")}
_HELD = update(shards).where(
    shards.c.id == bindparam("shard"),
    shards.c.attempt == bindparam("held"),
    shards.c.status == "running",
)
_RENEW = _HELD.values(_LEASED)
_STARTED = {"status": "running", "started_at": func.coalesce(jobs.c.started_at, now())}
_unstarted = select(jobs.c.id).where(_THE_JOB, jobs.c.status == "queued")
_START = (
    update(jobs)
    .where(jobs.c.id.in_(_unstarted.with_for_update(skip_locked=True).correlate(None)))
    .values(_STARTED)
)
_so_far = bindparam("so_far", type_=jobs.c.progress.type)
_ADVANCE = (
    update(jobs)
    .where(_THE_JOB)
    .values(progress=case((jobs.c.progress < _so_far, _so_far), else_=jobs.c.progress), **_STARTED)
    .returning(jobs.c.max_compute_seconds)
)
_TOTALS = select(
    func.count().filter(shards.c.status != "done"),
    func.sum(shards.c.seconds * shards.c.progress) / func.sum(shards.c.seconds),
    func.sum(shards.c.compute_seconds),
).where(shards.c.job_id == bindparam("job"))
_WAITING = (
    select(shards.c.lane, func.count()).where(shards.c.status == "queued").group_by(shards.c.lane)
)


class Claim(NamedTuple):
    shard_id: int
    attempt: int
    job_id: str
    kind: str
    work: Any
    lane: Lane
    owner: str

    def fence(self) -> dict[str, Any]:
        return {"shard": self.shard_id, "held": self.attempt}


class Totals(NamedTuple):
    """Over the shards of one job."""

    unfinished: int
    progress: float
    compute_seconds: float


def claim(
    connection: Connection, worker: str, lane: Lane, lease: float, unserved_only: bool = False
) -> Claim | None:
    """Lease the shard whose turn it is; with `unserved_only`, of a caller who has none running."""
    values = {"claimant": worker, "in_lane": lane, "lease": lease}
    row = connection.execute(_claiming(unserved_only), values).first()
    if row is None:
        return None
    connection.execute(_START, {"job": row.job_id})
    return Claim(row.id, row.attempt, row.job_id, row.kind, orjson.loads(row.work), lane, row.owner)


@functools.cache
def _claiming(unserved_only: bool) -> Executable:
    next_, other, lost = (shards.alias(name) for name in ("next", "other", "lost"))
    running = exists().where(other.c.status == "running")
    suspects = select(lost.c.job_id).where(lost.c.losses >= SUSPECT_LOSSES).correlate(None)
    # A worker takes one suspect job at a time, which tells the killer from its neighbours.
    beside_a_suspect = next_.c.job_id.in_(suspects) & running.where(
        other.c.worker == bindparam("claimant"),
        other.c.job_id != next_.c.job_id,
        other.c.job_id.in_(suspects),
    )
    chosen = (
        select(next_.c.id)
        .where(next_.c.status == "queued", next_.c.lane == bindparam("in_lane"), ~beside_a_suspect)
        .order_by(next_.c.turn, next_.c.id)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    if unserved_only:
        served = running.where(other.c.lane == next_.c.lane, other.c.owner == next_.c.owner)
        chosen = chosen.where(~served)
    return (
        update(shards)
        .where(shards.c.id == chosen.scalar_subquery())
        .values(status="running", attempt=shards.c.attempt + 1, **_LEASED)
        .values(worker=bindparam("claimant"))
        .returning(*shards.c["id", "attempt", "job_id", "kind", "work", "owner"])
    )


def renew(
    connection: Connection, held: Claim, lease: float, progress: float, compute_seconds: float
) -> bool:
    """False if the lease is lost. Otherwise it cannot be lost before the transaction ends."""
    values = {"lease": lease, "progress": progress, "compute_seconds": compute_seconds}
    return connection.execute(_RENEW, held.fence() | values).rowcount == 1


def complete(connection: Connection, held: Claim) -> None:
    connection.execute(_HELD, held.fence() | {"status": "done", "losses": 0})


def totals(connection: Connection, job_id: str) -> Totals:
    return Totals._make(connection.execute(_TOTALS, {"job": job_id}).one())


def advance(connection: Connection, job_id: str, progress: float) -> float | None:
    """Show a locked job's progress, which never falls. Returns its own limit on compute time."""
    limit: float | None = connection.scalar(_ADVANCE, {"job": job_id, "so_far": progress})
    return limit


def move_to_large_lane(connection: Connection, held: Claim, seconds: float) -> None:
    """Give up a shard of a locked job. It and those that wait are taken to need `seconds` each."""
    connection.execute(_HELD, held.fence() | {"status": "queued", "progress": 0})
    waiting = (shards.c.job_id == held.job_id) & (shards.c.status == "queued")
    turn = turns.first(connection, held.owner, "large", seconds)
    moved = {"lane": "large", "turn": turn, "seconds": seconds, "compute_seconds": 0}
    connection.execute(update(shards).where(waiting, shards.c.lane == "small"), moved)


def waiting(connection: Connection) -> dict[Lane, int]:
    """How many shards wait in each lane."""
    return dict(connection.execute(_WAITING).all())
