"""Leasing shards to workers. A write counts only while the attempt number is the worker's own."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, func, select, update

from tilewalk_store import jobs as job_store
from tilewalk_store.database import now
from tilewalk_store.jobs import Lane
from tilewalk_store.tables import jobs, shards


class Claim(NamedTuple):
    shard_id: int
    attempt: int
    job_id: str
    kind: str
    work: Any


def claim(connection: Connection, lanes: Sequence[Lane], lease_seconds: float) -> Claim | None:
    """Lease the oldest waiting shard of the first of `lanes` that has one."""
    for lane in lanes:
        waiting = (
            select(shards.c.id, shards.c.attempt, shards.c.job_id, jobs.c.kind, shards.c.work)
            .join(jobs, jobs.c.id == shards.c.job_id)
            .where(shards.c.status == "queued", shards.c.lane == lane)
            .order_by(shards.c.id)
            .limit(1)
            .with_for_update(skip_locked=True)
        )
        if row := connection.execute(waiting).first():
            lease = {"attempt": row.attempt + 1, "lease_until": now() + lease_seconds}
            connection.execute(
                update(shards).where(shards.c.id == row.id).values(status="running", **lease)
            )
            connection.execute(
                update(jobs)
                .where(jobs.c.id == row.job_id, jobs.c.status == "queued")
                .values(status="running", started_at=now())
            )
            return Claim(row.id, row.attempt + 1, row.job_id, row.kind, orjson.loads(row.work))
    return None


def change(connection: Connection, held: Claim, **values: Any) -> bool:
    """Update a shard if its lease is still `held`, and the job's progress with it."""
    # The job's row first: it orders this with cancelling, and with the other shards' commits.
    connection.execute(select(jobs.c.id).where(jobs.c.id == held.job_id).with_for_update())
    ours = (shards.c.id == held.shard_id) & (shards.c.attempt == held.attempt)
    changing = update(shards).where(ours, shards.c.status == "running").values(**values)
    if connection.execute(changing).rowcount == 0:
        return False
    done = select(func.sum(shards.c.share * shards.c.progress)).where(
        shards.c.job_id == held.job_id
    )
    connection.execute(
        update(jobs).where(jobs.c.id == held.job_id).values(progress=done.scalar_subquery())
    )
    return True


def renew(connection: Connection, held: Claim, lease_seconds: float, progress: float) -> bool:
    return change(connection, held, lease_until=now() + lease_seconds, progress=progress)


def complete(connection: Connection, held: Claim, compute_seconds: float) -> bool:
    return change(connection, held, status="done", progress=1, compute_seconds=compute_seconds)


def hand_back(connection: Connection, held: Claim) -> None:
    change(connection, held, status="queued", progress=0)


def compute_seconds_if_done(connection: Connection, job_id: str) -> float | None:
    """The sum over a job's shards, or None while any is still to do."""
    totals = select(
        func.count().filter(shards.c.status != "done"), func.sum(shards.c.compute_seconds)
    )
    left, seconds = connection.execute(totals.where(shards.c.job_id == job_id)).one()
    return None if left else float(seconds)


def reap(connection: Connection, max_attempts: int) -> None:
    """Queue again the shards whose workers have gone silent."""
    silent = (shards.c.status == "running") & (shards.c.lease_until < now())
    spent = select(shards.c.job_id).where(silent, shards.c.attempt >= max_attempts)
    for job_id in connection.scalars(spent).all():
        reason = f"a worker was lost each of the {max_attempts} times that this job was tried"
        job_store.end(connection, job_id, "failed", reason)
    connection.execute(update(shards).where(silent).values(status="queued", progress=0))


def waiting(connection: Connection) -> dict[Lane, int]:
    """How many shards wait in each lane."""
    counts = select(shards.c.lane, func.count()).where(shards.c.status == "queued")
    return dict(connection.execute(counts.group_by(shards.c.lane)).all())
