"""Watching over the shards that this process runs: leases, progress, cancelling and time limits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from tilewalk_store import jobs, queue
from tilewalk_store.database import Database, Unavailable, after_commit
from tilewalk_store.jobs import Status
from tilewalk_store.queue import Claim, Totals
from tilewalk_store.settings import Settings
from tilewalk_worker import logs
from tilewalk_worker.attempt import Attempt
from tilewalk_worker.reaper import new_holder

logger = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
"""Within two beats, a worker learns that its job was cancelled."""


class Leases:
    """`on_end` is told of each job that this process ends."""

    def __init__(
        self, database: Database, settings: Settings, on_end: Callable[[str], None]
    ) -> None:
        self._database, self._settings, self._on_end = database, settings, on_end
        self.holder = new_holder()
        self.stopping = threading.Event()
        self._attempts: set[Attempt] = set()

    def attempts(self) -> set[Attempt]:
        return self._attempts.copy()

    @contextmanager
    def keep(self, claim: Claim) -> Iterator[Attempt]:
        self._attempts.add(attempt := Attempt(claim))
        try:
            if self.stopping.is_set():
                attempt.abandon()
            yield attempt
        finally:
            self._attempts.remove(attempt)

    def stop(self) -> None:
        self.stopping.set()
        for attempt in self.attempts():
            attempt.abandon()

    def beat_until_stopped(self) -> None:
        while not self.stopping.wait(BEAT_SECONDS):
            for attempt in self.attempts():
                attempt.tick()
                if self._is_due(attempt):
                    with logs.about(job_id=attempt.claim.job_id):
                        self._beat(attempt)

    def advance(self, connection: Connection, job_id: str, totals: Totals) -> bool:
        """Show a locked job's progress. False if that ends it, for it has used up its time."""
        own = queue.advance(connection, job_id, totals.progress)
        limits = self._settings.limits
        if own is not None and totals.compute_seconds > own:
            reason = f"its 'max_compute_seconds' is {own:g}"
        elif totals.compute_seconds > limits.compute_seconds:
            reason = limits.stated("compute_seconds")
        else:
            return True
        advice = "ask for fewer runs or episodes"
        self.end(connection, job_id, "failed", f"it ran out of compute time: {reason}; {advice}")
        return False

    def end(
        self, connection: Connection, job_id: str, status: Status, error: str | None = None
    ) -> None:
        def announce() -> None:
            self._on_end(job_id)
            with logs.about(status=status, error=error):
                logger.info("ended a job")

        if jobs.end(connection, job_id, status, error):
            after_commit(connection, announce)

    def _is_due(self, attempt: Attempt) -> bool:
        """Many may wait for the compiler at once, and they have nothing to show or to stop."""
        if attempt.abandoned.is_set():
            return False
        if attempt.is_compiling():
            return time.monotonic() >= attempt.renewed_at + self._settings.lease_seconds / 4
        return time.monotonic() >= attempt.claimed_at + BEAT_SECONDS

    def _beat(self, attempt: Attempt) -> None:
        try:
            if not self._renew(attempt):
                attempt.abandon()
            attempt.renewed_at = time.monotonic()
        except Unavailable as error:
            logger.warning("could not renew a lease: %s", error)
        except Exception:
            logger.exception("could not renew a lease")

    def _renew(self, attempt: Attempt) -> bool:
        """Whether the attempt should go on."""
        claim, task, lease = attempt.claim, attempt.task, self._settings.lease_seconds
        progress = task.progress() if task else 0
        save = task.saver() if task and attempt.computing else None
        with self._database.write() as connection:
            if not queue.renew(connection, claim, lease, progress, attempt.seconds):
                return False
            # Asked again under the shard's lock: partial results must never follow the final ones.
            if not (attempt.computing and jobs.lock(connection, claim.job_id, wait=False)):
                return True
            if not self.advance(connection, claim.job_id, queue.totals(connection, claim.job_id)):
                return False
            if claim.lane == "small" and attempt.seconds > self._settings.small_job_seconds:
                queue.move_to_large_lane(connection, claim, attempt.seconds)
                logger.info("moved a job to the large lane")
                return False
            if save:
                save(connection)
        return True
