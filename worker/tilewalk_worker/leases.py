"""Watching over the shard that this process runs: its lease, progress, cancelling and limits."""

import logging
import os
import time

from sqlalchemy import Connection

from tilewalk_store import jobs, queue
from tilewalk_store.database import Database, Unavailable, after_commit
from tilewalk_store.jobs import Queue, Status
from tilewalk_store.queue import Totals
from tilewalk_worker import logs
from tilewalk_worker.attempt import Attempt

logger = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
"""Within two beats, a worker learns that its job was cancelled."""
OVERRUN_SECONDS = 2
"""How long an abandoned shard may keep a process from the brief jobs that wait for it."""


def beat(database: Database, attempt: Attempt) -> None:
    attempt.tick()
    if attempt.pool.brief and attempt.overrun > OVERRUN_SECONDS:
        logger.warning("a shard does not stop, so its process exits and will be replaced")
        os._exit(1)
    if attempt.abandoned.is_set() or time.monotonic() < attempt.claimed_at + BEAT_SECONDS:
        return
    try:
        if not _renew(database, attempt):
            attempt.abandon()
    except Unavailable as error:
        logger.warning("could not renew a lease: %s", error)
    except Exception:
        logger.exception("could not renew a lease")


def advance(database: Database, connection: Connection, attempt: Attempt, totals: Totals) -> bool:
    """Show a locked job's progress. False if that ends it, for it has used up its time."""
    own = queue.advance(connection, attempt.claim.job_id, totals.progress)
    limits = database.settings.limits
    if own is not None and totals.compute_seconds > own:
        reason = f"its 'max_compute_seconds' is {own:g}"
    elif totals.compute_seconds > limits.compute_seconds:
        reason = limits.stated("compute_seconds")
    else:
        return True
    advice = "ask for fewer runs or episodes"
    end_job(connection, attempt, "failed", f"it ran out of compute time: {reason}; {advice}")
    return False


def end_job(
    connection: Connection, attempt: Attempt, status: Status, error: str | None = None
) -> None:
    def note() -> None:
        attempt.outcome.ended_job = True
        with logs.about(status=status, error=error):
            logger.info("ended a job")

    if jobs.end(connection, attempt.claim.job_id, status, error):
        after_commit(connection, note)


def move_job(connection: Connection, attempt: Attempt, to: Queue, seconds: float) -> None:
    attempt.outcome.moved = to, queue.move(connection, attempt.claim, to, seconds)
    logger.info("moved a job to the %s queue", to)


def _renew(database: Database, attempt: Attempt) -> bool:
    """Whether the attempt should go on."""
    claim, task, settings = attempt.claim, attempt.task, database.settings
    progress = task.progress() if task else 0
    save = task.saver() if task and attempt.computing else None
    with database.write(durable=False) as connection:
        if not queue.renew(connection, claim, settings.lease_seconds, progress, attempt.seconds):
            return False
        # Asked again under the shard's lock: partial results must never follow the final ones.
        if not (attempt.computing and jobs.lock(connection, claim.job_id, wait=False)):
            return True
        if not advance(database, connection, attempt, queue.totals(connection, claim.job_id)):
            return False
        if attempt.pool.brief and attempt.seconds > settings.small_job_seconds:
            move_job(connection, attempt, "large", attempt.seconds)
            return False
        if save:
            save(connection)
    return True
