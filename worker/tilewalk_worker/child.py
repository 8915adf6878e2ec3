"""The life of a process in a pool, whether Celery's or embedded."""

import os
import threading

from threadpoolctl import threadpool_limits

from tilewalk_store.database import Database
from tilewalk_store.settings import Settings
from tilewalk_worker import logs, warming
from tilewalk_worker.attempt import Outcome
from tilewalk_worker.queues import POOLS
from tilewalk_worker.worker import Worker

_worker: Worker


def start(settings: Settings, group: str, pool: str | None) -> None:
    """`pool` is None in a worker that Celery's own command started, which may serve several."""
    global _worker
    logs.configure(settings)
    threadpool_limits(1, "blas")
    if pool and hasattr(os, "nice"):
        os.nice(POOLS[pool].niceness)
    database = Database(settings, kept=1)
    if pool == "compile":
        threading.Thread(target=warming.warm_up_compiler, args=(database,), daemon=True).start()
    _worker = Worker(database, group)


def run_shard(pool: str) -> Outcome | None:
    """The task."""
    return _worker.run_shard(pool)
