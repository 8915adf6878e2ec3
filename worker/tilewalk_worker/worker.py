"""The one worker function, and the thread that keeps its leases."""

import logging
import threading
from collections.abc import Callable, Sequence

from sqlalchemy.exc import SQLAlchemyError

from tilewalk_store import jobs, queue
from tilewalk_store.database import Database
from tilewalk_store.jobs import Lane
from tilewalk_store.queue import Claim
from tilewalk_store.settings import Settings
from tilewalk_worker.tasks import TASKS
from tilewalk_worker.tasks.base import Task

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.4
"""Also how soon a worker learns that its job was cancelled."""


class Worker:
    """Any number of threads may call `work_once`."""

    def __init__(
        self, database: Database, settings: Settings, on_end: Callable[[str], None] | None = None
    ) -> None:
        self._database, self._settings, self._on_end = database, settings, on_end
        self._running: dict[tuple[int, int], tuple[Claim, Task]] = {}
        self.stopping = threading.Event()
        threading.Thread(target=self._keep_leases, name="leases", daemon=True).start()

    def work_once(self, lanes: Sequence[Lane]) -> bool:
        """Claim a shard, run it and save it. False if none was waiting."""
        if self.stopping.is_set():
            return False
        with self._database.write() as connection:
            claim = queue.claim(connection, lanes, self._settings.lease_seconds)
        if claim is None:
            return False
        try:
            ended = self._run(claim)
        except SQLAlchemyError:
            raise  # not the job's fault: its lease runs out and it is tried again
        except Exception as error:
            logger.exception("job %s failed", claim.job_id)
            with self._database.write() as connection:
                ended = queue.change(connection, claim, progress=0) and jobs.end(
                    connection, claim.job_id, "failed", f"internal error: {type(error).__name__}"
                )
        if ended and self._on_end:
            self._on_end(claim.job_id)
        return True

    def stop(self) -> None:
        """Cancel what is running; each `work_once` then hands its shard back and returns."""
        self.stopping.set()
        for _, task in list(self._running.values()):
            task.cancel()

    def _run(self, claim: Claim) -> bool:
        """Whether the shard was the last of its job."""
        task = TASKS[claim.kind](self._database, claim)
        self._running[claim.shard_id, claim.attempt] = claim, task
        try:
            seconds = 0.0 if self.stopping.is_set() else task.run()
            if self.stopping.is_set():
                with self._database.write() as connection:
                    queue.hand_back(connection, claim)
                return False
            save = task.saver()
            with self._database.write() as connection:
                if not queue.complete(connection, claim, seconds):
                    return False
                save(connection)
                total = queue.compute_seconds_if_done(connection, claim.job_id)
                if total is None:
                    return False
                task.finish(connection, total)
                return jobs.end(connection, claim.job_id, "succeeded")
        finally:
            del self._running[claim.shard_id, claim.attempt]

    def _keep_leases(self) -> None:
        while not self.stopping.wait(HEARTBEAT_SECONDS):
            for claim, task in list(self._running.values()):
                try:
                    self._renew(claim, task)
                except SQLAlchemyError as error:
                    logger.warning("could not renew a lease of job %s: %s", claim.job_id, error)

    def _renew(self, claim: Claim, task: Task) -> None:
        save = task.saver()
        with self._database.write() as connection:
            if queue.renew(connection, claim, self._settings.lease_seconds, task.progress()):
                save(connection)
            else:
                task.cancel()
