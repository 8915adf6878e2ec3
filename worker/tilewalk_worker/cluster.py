"""Workers under Celery. A message carries no work: it tells workers to claim from the database.

Messages are broadcast, so whichever worker has a thread free takes the shard, and Redis stores
none of them. A lost one costs a worker's next look at the queue.
"""

import logging
import signal
import threading
import time
from collections import Counter
from collections.abc import Sequence

from celery import Celery
from kombu.common import Broadcast

from tilewalk_store.database import Database, Unavailable
from tilewalk_store.jobs import Lane
from tilewalk_store.migrate import is_current
from tilewalk_store.settings import Settings
from tilewalk_worker.pool import Pool

logger = logging.getLogger(__name__)

TASK = "tilewalk.claim"
CALLS = Broadcast("tilewalk.calls", queue="tilewalk.calls")
RETRY_SECONDS = 1
IMPATIENT = {"max_retries": 0, "socket_timeout": 0.5, "socket_connect_timeout": 0.5}


def celery_app(settings: Settings, **transport_options: object) -> Celery:
    app = Celery("tilewalk", broker=settings.broker_url, set_as_current=False)
    app.conf.update(
        task_queues=[CALLS],
        task_default_queue=CALLS.name,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options=transport_options,
    )
    return app


class Publisher:
    """Sends from a thread of its own, so that a frozen broker holds up no request."""

    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings, **IMPATIENT)
        self._changed = threading.Condition()
        self._unsent: Counter[Lane] = Counter()
        self._stopping = False
        threading.Thread(target=self._publish, name="publisher", daemon=True).start()

    def wake(self, lane: Lane, shards: int) -> None:
        with self._changed:
            self._unsent[lane] += shards
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()

    def _publish(self) -> None:
        while shards := self._take_unsent():
            try:
                self._app.send_task(TASK, [shards], declare=[CALLS.exchange])
            except Exception as error:
                logger.warning("the broker is unavailable: %s", error)
                time.sleep(RETRY_SECONDS)

    def _take_unsent(self) -> dict[Lane, int]:
        with self._changed:
            self._changed.wait_for(lambda: self._unsent or self._stopping)
            shards, self._unsent = dict(self._unsent), Counter()
        return shards


def run_worker(database: Database, settings: Settings, lanes: Sequence[Lane]) -> None:
    """Serve until SIGTERM or Ctrl-C, either of which raises `KeyboardInterrupt`."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    pool = _start_when_migrated(database, settings, lanes)
    try:
        # Celery gets a thread of its own, since a frozen broker would keep it from stopping.
        threading.Thread(target=_listen, args=(settings, pool), daemon=True).start()
        logger.info("ready for %s jobs", " and ".join(lanes))
        while True:
            time.sleep(60)
    finally:
        pool.stop()


def _start_when_migrated(database: Database, settings: Settings, lanes: Sequence[Lane]) -> Pool:
    while True:
        try:
            if is_current(database):
                return Pool(database, settings, lanes=lanes)
            logger.info("waiting for `tilewalk serve` to migrate the database")
        except Unavailable as error:
            logger.warning("waiting for the database: %s", error)
        time.sleep(RETRY_SECONDS)


def _listen(settings: Settings, pool: Pool) -> None:
    # With acknowledgements emulated, workers crash when Redis drops; leases do that job here.
    app = celery_app(settings, ack_emulation=False)
    app.set_current()  # for this thread, whose tasks are looked up there

    def claim(shards: dict[Lane, int]) -> None:
        for lane, count in shards.items():
            pool.wake(lane, count)

    app.task(name=TASK, shared=False)(claim)
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    while True:
        try:
            app.WorkController(pool_cls="solo", concurrency=1, **alone).start()
        except Exception as error:
            logger.warning("the broker is unavailable: %s", error)
        time.sleep(RETRY_SECONDS)
