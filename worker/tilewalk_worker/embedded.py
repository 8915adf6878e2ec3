"""Workers as threads of the API's own process."""

import logging
import threading
from collections.abc import Callable

from sqlalchemy.exc import SQLAlchemyError

from tilewalk_store.database import Database
from tilewalk_store.jobs import Lane
from tilewalk_store.settings import Settings
from tilewalk_worker.dispatch import SERVES
from tilewalk_worker.worker import Worker

logger = logging.getLogger(__name__)


class EmbeddedWorkers:
    """`settings.workers` threads for any job, and one more for small jobs alone."""

    def __init__(
        self, database: Database, settings: Settings, on_end: Callable[[str], None]
    ) -> None:
        self._worker = Worker(database, settings, on_end)
        self._calls = {lane: threading.Event() for lane in SERVES}
        lanes: list[Lane] = ["small"]
        lanes += ["large"] * settings.workers
        self._threads = [
            threading.Thread(target=self._serve, args=(lane,), name=f"{lane}-worker", daemon=True)
            for lane in lanes
        ]
        for thread in self._threads:
            thread.start()

    def wake(self, lane: Lane, shards: int) -> None:
        self._calls[lane].set()
        if shards > 1:
            self._calls["large"].set()

    def stop(self) -> None:
        self._worker.stop()
        for call in self._calls.values():
            call.set()
        for thread in self._threads:
            thread.join(timeout=5)

    def _serve(self, lane: Lane) -> None:
        while not self._worker.stopping.is_set():
            self._calls[lane].wait(timeout=1)
            self._calls[lane].clear()
            try:
                while self._worker.work_once(SERVES[lane]):
                    pass
            except SQLAlchemyError as error:
                logger.warning("the database is unavailable: %s", error)
