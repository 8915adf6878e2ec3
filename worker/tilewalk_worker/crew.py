"""Threads that sleep until they are called, and then work until nothing is left."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Callable

from tilewalk_store.database import Unavailable

logger = logging.getLogger(__name__)


class Crew:
    """`work` says whether it found something to do. `niceness` lowers the threads' priority."""

    def __init__(self, name: str, size: int, niceness: int, work: Callable[[], bool]) -> None:
        self._work, self._niceness = work, niceness
        self._changed = threading.Condition()
        self._calls, self._stopping = 0, False
        self.threads = [
            threading.Thread(target=self._serve, name=name, daemon=True) for _ in range(size)
        ]
        for thread in self.threads:
            thread.start()

    def call(self, count: int) -> None:
        with self._changed:
            self._calls = min(self._calls + count, len(self.threads))
            self._changed.notify(count)

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()

    def _serve(self) -> None:
        if self._niceness and sys.platform == "linux":  # elsewhere it would slow the whole process
            with contextlib.suppress(OSError):
                os.nice(self._niceness)
        while self._await_call():
            try:
                while not self._stopping and self._work():
                    pass
            except Unavailable as error:
                logger.warning("could not claim work: %s", error)
            except Exception:
                logger.exception("could not claim work")

    def _await_call(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._calls > 0 or self._stopping)
            self._calls -= 1
            return not self._stopping
