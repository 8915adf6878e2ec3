"""Workers under Celery. A message carries no work: it makes a worker claim from the database."""

import logging
import queue
import threading

from celery import Celery, signals
from kombu.exceptions import OperationalError

from tilewalk_store.database import Database
from tilewalk_store.jobs import Lane
from tilewalk_store.settings import Settings
from tilewalk_worker.dispatch import SERVES
from tilewalk_worker.worker import Worker

logger = logging.getLogger(__name__)

TASK = "tilewalk.claim"
MOST_CALLS = 16
CALL_SECONDS = 10
"""How long a message is good for. The reaper sends more while shards wait."""


def celery_app(settings: Settings, **transport_options: object) -> Celery:
    app = Celery("tilewalk", broker=settings.broker_url, set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options=transport_options,
    )
    return app


def queue_name(lane: Lane) -> str:
    return f"tilewalk.{lane}"


class Publisher:
    """Sends from a thread of its own, so that a frozen broker holds up no request."""

    def __init__(self, settings: Settings) -> None:
        timeouts = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}
        self._app = celery_app(settings, max_retries=0, **timeouts)
        self._calls: queue.SimpleQueue[tuple[Lane, int] | None] = queue.SimpleQueue()
        threading.Thread(target=self._publish, name="publisher", daemon=True).start()

    def wake(self, lane: Lane, shards: int) -> None:
        self._calls.put((lane, shards))

    def stop(self) -> None:
        self._calls.put(None)

    def _publish(self) -> None:
        while call := self._calls.get():
            lane, shards = call
            try:
                for _ in range(min(shards, MOST_CALLS)):
                    self._app.send_task(TASK, (lane,), queue=queue_name(lane), expires=CALL_SECONDS)
            except OperationalError as error:
                logger.warning("the broker is unavailable: %s", error)


def run_worker(settings: Settings, lanes: list[Lane]) -> None:
    """Serve until told to stop."""
    # With acknowledgements emulated, workers crash when Redis drops; leases do that job here.
    app, worker = celery_app(settings, ack_emulation=False), Worker(Database(settings), settings)

    def claim(lane: Lane) -> None:
        while worker.work_once(SERVES[lane]):
            pass

    app.task(name=TASK)(claim)
    signals.worker_shutting_down.connect(lambda **_: worker.stop(), weak=False)
    options = ["--pool=threads", f"--concurrency={settings.workers}", "--loglevel=WARNING"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["worker", f"--queues={','.join(map(queue_name, lanes))}", *options, *quiet])
