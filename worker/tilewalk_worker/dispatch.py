"""How the API tells workers that shards wait. The database holds the work; a call only wakes."""

import logging
import threading
from typing import Protocol

from sqlalchemy.exc import SQLAlchemyError

from tilewalk_store import queue
from tilewalk_store.database import Database
from tilewalk_store.jobs import Lane
from tilewalk_store.settings import Settings

logger = logging.getLogger(__name__)

REAP_SECONDS = 1.0
SERVES: dict[Lane, tuple[Lane, ...]] = {"small": ("small",), "large": ("small", "large")}
"""The lanes that a slot of each lane takes work from, in order."""


class Dispatcher(Protocol):
    def wake(self, lane: Lane, shards: int) -> None:
        """Never blocks and never fails: the reaper makes up for a lost call."""

    def stop(self) -> None: ...


class Reaper:
    """Frees expired leases, and wakes workers for whatever waits."""

    def __init__(self, database: Database, settings: Settings, dispatcher: Dispatcher) -> None:
        self._database, self._settings, self._dispatcher = database, settings, dispatcher
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="reaper", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _loop(self) -> None:
        while not self._stopping.is_set():
            try:
                with self._database.write() as connection:
                    queue.reap(connection, self._settings.max_attempts)
                    waiting = queue.waiting(connection)
                for lane, shards in waiting.items():
                    self._dispatcher.wake(lane, shards)
            except SQLAlchemyError as error:
                logger.warning("could not look at the queue: %s", error)
            self._stopping.wait(REAP_SECONDS)
