"""What a task does, under Celery and embedded alike: claim the next shard, run it and save it."""

import functools
import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.jit.kernels import before_compiling
from tilewalk_store import jobs, queue
from tilewalk_store.database import Database, Unavailable
from tilewalk_store.queue import Claim, Holder
from tilewalk_worker import leases, logs
from tilewalk_worker.attempt import Attempt, Outcome
from tilewalk_worker.queues import POOLS, Pool
from tilewalk_worker.tasks import TASKS
from tilewalk_worker.tasks.base import Summarising, Task

logger = logging.getLogger(__name__)

T = TypeVar("T")
RETRY_SECONDS = 0.5
IDLE_SECONDS = 10
"""A process that has had no work for this long gives up its connection to Postgres."""
COMPILE_SECONDS = 1.0
"""What a shard in the compile queue is taken to cost."""


class NeedsCompiling(BaseException):
    """Not an `Exception`, so that no handler of faults takes it for one."""


class Worker:
    """It runs one shard at a time, while a second thread keeps that shard's lease."""

    def __init__(self, database: Database, group: str) -> None:
        self._database, self._settings = database, database.settings
        self._holder = Holder(socket.gethostname(), os.getpid(), group)
        self._attempt: Attempt | None = None
        self._asked_at = time.monotonic()
        self._is_fit = functools.cache(self._check_fitness)
        self.closed = threading.Event()
        threading.Thread(target=self._beat_until_closed, name="heartbeat", daemon=True).start()

    def run_shard(self, pool_name: str) -> Outcome | None:
        """None if no shard could be claimed. One that still waits gets another task."""
        pool = POOLS[pool_name]
        if (claim := self._claim(pool)) is None:
            return None
        self._attempt = attempt = Attempt(claim, pool)
        hook = before_compiling.set(_refuse_to_compile if claim.queue == "small" else lambda: None)
        try:
            with logs.about(job_id=claim.job_id, shard=claim.shard_id, attempt=claim.attempt):
                self._run(attempt)
        finally:
            before_compiling.reset(hook)
            self._attempt, self._asked_at = None, time.monotonic()
        return attempt.outcome

    def _claim(self, pool: Pool) -> Claim | None:
        self._asked_at, lease = time.monotonic(), self._settings.lease_seconds
        if not self._is_fit(pool):
            return None
        try:
            with self._database.write(durable=False) as connection:
                return queue.claim(connection, self._holder, pool.queue, lease, pool.blocked_only)
        except Unavailable as error:
            logger.warning("could not claim work: %s", error)
            return None

    def _check_fitness(self, pool: Pool) -> bool:
        if reason := pool.unfit(self._settings):
            logger.warning("not serving the %s queue: %s", pool.queue, reason)
        return not reason

    def _run(self, attempt: Attempt) -> None:
        try:
            if computed := _persist(attempt, partial(self._compute, attempt)):
                _persist(attempt, partial(self._save, attempt, *computed))
        except NeedsCompiling:
            _persist(attempt, partial(self._move_to_compiler, attempt))
        except Exception as error:
            _persist(attempt, partial(self._fail, attempt, error))

    def _compute(self, attempt: Attempt) -> tuple[Task, float]:
        task = TASKS[attempt.claim.kind](self._database, attempt.claim)
        attempt.begin(task)
        return task, task.run()

    def _save(self, attempt: Attempt, task: Task, seconds: float) -> None:
        claim = attempt.claim
        attempt.computing, attempt.seconds = False, seconds
        save = task.saver()
        with self._database.write() as connection:
            if not self._hold(connection, attempt):
                return
            save(connection)
            totals = queue.totals(connection, claim.job_id)
            if totals.unfinished > 1:
                queue.complete(connection, claim)
                leases.advance(self._database, connection, attempt, totals)
                return
            # A small job's summary is quick, unless it has something to compile.
            if claim.queue == "small" or not isinstance(task, Summarising):
                _finish(connection, attempt, task, totals.compute_seconds)
                return
        task.summarise()
        with self._database.write() as connection:
            if self._hold(connection, attempt):
                _finish(connection, attempt, task, totals.compute_seconds)

    def _move_to_compiler(self, attempt: Attempt) -> None:
        attempt.computing = False
        with self._database.write() as connection:
            if self._hold(connection, attempt, progress=0):
                leases.move_job(connection, attempt, "compile", COMPILE_SECONDS)

    def _fail(self, attempt: Attempt, error: Exception) -> None:
        attempt.computing = False
        with self._database.write() as connection:
            # If the lease is lost, the likely cause of the error is that the job was deleted.
            if self._hold(connection, attempt):
                logger.error("a task raised an exception", exc_info=error)
                leases.end_job(connection, attempt, "failed", _reason(error))

    def _hold(self, connection: Connection, attempt: Attempt, progress: float = 1) -> bool:
        """Lock the job, which orders this with cancelling and with the other shards' commits."""
        claim, lease = attempt.claim, self._settings.lease_seconds
        return jobs.lock(connection, claim.job_id) and queue.renew(
            connection, claim, lease, progress, attempt.seconds
        )

    def _beat_until_closed(self) -> None:
        while not self.closed.wait(leases.BEAT_SECONDS):
            if attempt := self._attempt:
                with logs.about(job_id=attempt.claim.job_id):
                    leases.beat(self._database, attempt)
            elif time.monotonic() > self._asked_at + IDLE_SECONDS and not self._database.is_sqlite:
                self._asked_at = time.monotonic()
                self._database.close()


def _refuse_to_compile() -> None:
    raise NeedsCompiling


def _finish(connection: Connection, attempt: Attempt, task: Task, seconds: float) -> None:
    task.finish(connection, seconds)
    leases.end_job(connection, attempt, "succeeded")


def _persist(attempt: Attempt, action: Callable[[], T]) -> T | None:
    """Outlast the database's troubles, which are not the job's fault. None if abandoned."""
    while not attempt.abandoned.is_set():
        try:
            return action()
        except Unavailable as error:
            logger.warning("the database is unavailable: %s", error)
            attempt.abandoned.wait(RETRY_SECONDS)
    return None


def _reason(error: Exception) -> str:
    if isinstance(error, InvalidSpec):
        return str(error)
    if isinstance(error, MemoryError):
        return "it needs more memory than the worker has"
    return f"a fault in Tilewalk ({type(error).__name__}), which the worker's log shows"
