"""Connections to Postgres that give up on a frozen server, and wait for a busy one.

A frozen server's kernel still acknowledges packets, so no timeout of TCP or of the server fires.
When a statement goes unanswered, a second connection finds out whether anyone is there.
"""

import contextlib
import threading
import time
from collections.abc import Generator, Mapping
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout

SILENT_SECONDS = 1.0
CONNECT_SECONDS = 3
DEFAULTS = {"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
STALLED_SECONDS = 20
"""A paused process loses its transaction after this long, and with it the locks it holds."""


class Server:
    """Makes connections. While the server is frozen one caller tries, and the rest fail at once."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._parameters: dict[str, Any] = {**DEFAULTS, **parameters}
        self._trying = threading.Lock()
        self._silent_at: float | None = None

    def connect(self) -> "Patient":
        connection = self._open()
        connection.server = self
        connection.execute(f"SET idle_in_transaction_session_timeout = '{STALLED_SECONDS}s'")
        connection.commit()
        return connection

    def is_frozen(self) -> bool:
        with self._trying:
            if not self._was_just_silent():
                with contextlib.suppress(psycopg.OperationalError):  # a refusal is an answer too
                    self._try().close()
            return self._silent_at is not None

    def _open(self) -> "Patient":
        if self._silent_at is None:
            return self._try()
        if self._was_just_silent() or not self._trying.acquire(blocking=False):
            raise ConnectionTimeout("the server does not answer")
        try:
            return self._try()
        finally:
            self._trying.release()

    def _try(self) -> "Patient":
        try:
            connection = Patient.connect(**self._parameters)
        except psycopg.OperationalError as error:
            self._silent_at = time.monotonic() if isinstance(error, ConnectionTimeout) else None
            raise
        self._silent_at = None
        return connection

    def _was_just_silent(self) -> bool:
        return self._silent_at is not None and time.monotonic() < self._silent_at + SILENT_SECONDS


class Patient(psycopg.Connection[Any]):
    server: Server | None = None

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg sends in which way the socket is ready, and regularly 0 while it is not."""
        heard_at = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif self.server and time.monotonic() > heard_at + SILENT_SECONDS:
                    if self.server.is_frozen():
                        self.close()
                        raise ConnectionTimeout("the server does not answer")
                    heard_at = time.monotonic()
                wanted = exchange.send(ready)
        except StopIteration as end:
            return end.value
