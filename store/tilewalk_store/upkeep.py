"""Figures for operators, and forgetting what is old."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, tuple_

from tilewalk_store.database import now
from tilewalk_store.tables import first_replies, jobs

BATCH = 50
"""Rows to delete in one transaction, during which other writers may have to wait."""


def job_counts(connection: Connection) -> Sequence[Row[str, str, int]]:
    """(kind, status, count)"""
    groups = jobs.c.kind, jobs.c.status
    return connection.execute(select(*groups, func.count()).group_by(*groups)).all()


def retries(connection: Connection) -> int:
    retried = select(func.sum(jobs.c.retries)).where(jobs.c.retries > 0)
    return int(connection.scalar(retried) or 0)


def ended_within(connection: Connection, seconds: float) -> Sequence[Row[str, str, Any, float]]:
    """(kind, status, seconds queued or None, seconds in all) for each job that ended lately."""
    spans = jobs.c.started_at - jobs.c.created_at, jobs.c.finished_at - jobs.c.created_at
    lately = jobs.c.finished_at > _ago(connection, seconds)
    return connection.execute(select(jobs.c.kind, jobs.c.status, *spans).where(lately)).all()


def forget_jobs(connection: Connection, kind: str, seconds: float) -> int:
    """Delete a batch of the jobs that ended more than `seconds` ago, and say how many."""
    old = select(jobs.c.id).where(
        jobs.c.kind == kind, jobs.c.finished_at < _ago(connection, seconds)
    )
    return connection.execute(delete(jobs).where(jobs.c.id.in_(old.limit(BATCH)))).rowcount


def forget_replies(connection: Connection, seconds: float) -> int:
    """The same for the replies kept under idempotency keys."""
    names = first_replies.primary_key.columns
    old = select(*names).where(first_replies.c.created_at < _ago(connection, seconds))
    forgetting = delete(first_replies).where(tuple_(*names).in_(old.limit(BATCH)))
    return connection.execute(forgetting).rowcount


def _ago(connection: Connection, seconds: float) -> float:
    """As a constant: Postgres would not use an index to compare with its running clock."""
    return float(connection.execute(select(now())).scalar_one()) - seconds
