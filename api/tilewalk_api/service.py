"""What the routes share: the database, the workers, and waiting for jobs."""

import asyncio
import contextlib
import time
from collections import defaultdict
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.concurrency import run_in_threadpool

from tilewalk_store import jobs
from tilewalk_store.database import Database
from tilewalk_store.jobs import UNFINISHED, Added, Status
from tilewalk_store.migrate import migrate
from tilewalk_store.settings import Settings
from tilewalk_worker.cluster import Publisher
from tilewalk_worker.dispatch import Dispatcher, Reaper
from tilewalk_worker.embedded import EmbeddedWorkers

POLL_SECONDS = 0.05

Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job to end.")]


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.limits = settings, settings.limits
        self.database = Database(settings)
        migrate(self.database)
        self._loop = asyncio.get_running_loop()
        self._waiters: dict[str, set[asyncio.Event]] = defaultdict(set)
        self._dispatcher: Dispatcher = (
            Publisher(settings)
            if settings.broker_url
            else EmbeddedWorkers(self.database, settings, self.announce_end)
        )
        self._reaper = Reaper(self.database, settings, self._dispatcher)

    def stop(self) -> None:
        self._reaper.stop()
        self._dispatcher.stop()
        self.database.close()

    def dispatch(self, job: Added) -> None:
        """Tell the workers of a job, once it is committed."""
        self._dispatcher.wake(job.lane, job.shards)

    def announce_end(self, job_id: str) -> None:
        for waiter in list(self._waiters.get(job_id, ())):
            self._loop.call_soon_threadsafe(waiter.set)

    async def wait_for(self, job_id: str, seconds: float) -> None:
        """Return when the job has ended or is gone, or when time is up."""
        deadline, ended = time.monotonic() + seconds, asyncio.Event()
        self._waiters[job_id].add(ended)
        try:
            while not ended.is_set() and (left := deadline - time.monotonic()) > 0:
                if await run_in_threadpool(self._status, job_id) not in UNFINISHED:
                    return
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), min(left, POLL_SECONDS))
        finally:
            self._waiters[job_id].discard(ended)
            if not self._waiters[job_id]:
                del self._waiters[job_id]

    def _status(self, job_id: str) -> Status | None:
        with self.database.read() as connection:
            return jobs.status_of(connection, job_id)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]
