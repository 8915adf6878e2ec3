"""What the routes share: the database, the workers, and waiting for jobs."""

import asyncio
from collections import defaultdict
from typing import Annotated

from fastapi import Depends, Query, Request

from tilewalk_api.budget.scheduler import Scheduler
from tilewalk_api.budget.spool import Spool
from tilewalk_api.budget.writes import LargeWrites
from tilewalk_api.notifications import JobNotifications
from tilewalk_core.limits import Limits
from tilewalk_store.database import Database
from tilewalk_store.jobs import Added
from tilewalk_store.migrate import migrate
from tilewalk_store.settings import Settings
from tilewalk_worker.dispatcher import Dispatcher
from tilewalk_worker.embedded import EmbeddedWorkers

THREADS = 4
"""For one owner, so that a burst of requests holds up nobody else's."""

Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job to end.")]


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.limits = settings, settings.limits
        self.workers = None if settings.broker_url else settings.workers  # a cluster's come and go
        self.database = Database(settings)
        migrate(self.database)
        self.notifications = JobNotifications(self.database)
        self.scheduler, self.spool = Scheduler(settings), Spool(self.limits)
        self.scheduler.warm_up()
        self.threads = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(THREADS))
        self.large_writes = LargeWrites(self.database)
        if settings.broker_url:
            from tilewalk_worker.broker import Broker  # Celery is slow to import

            self.dispatcher = Dispatcher(self.database, Broker(settings))
        else:
            self.dispatcher = EmbeddedWorkers(self.database, self.announce_end).dispatcher

    def stop(self) -> None:
        self.notifications.stop()
        self.scheduler.close()
        self.dispatcher.stop()
        self.scheduler.join()
        self.spool.close()
        self.database.close()

    def dispatch(self, job: Added) -> None:
        """Tell the workers of a job, once it is committed. This never blocks and never fails."""
        self.dispatcher.wake(job.queue, job.shards)

    def announce_end(self, job_id: str) -> None:
        self.notifications.announce(job_id)

    async def wait_for(self, job_id: str, seconds: float) -> None:
        """Return when the job has ended or is gone, when time is up, or when the service stops."""
        await self.notifications.wait_for(job_id, seconds)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _database(request: Request) -> Database:
    return (await _service(request)).database


async def _limits(request: Request) -> Limits:
    return (await _service(request)).limits


ServiceDep = Annotated[Service, Depends(_service)]
# A budgeted route takes these, since the whole service cannot go to a child process.
DatabaseDep = Annotated[Database, Depends(_database)]
LimitsDep = Annotated[Limits, Depends(_limits)]
