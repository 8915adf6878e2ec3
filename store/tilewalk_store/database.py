"""Connections and transactions, alike on SQLite and Postgres."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Double, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from tilewalk_store.settings import Settings

SQLITE_PRAGMAS = (
    # For a new file. Curves are saved in half the time that pages of 4 KiB take.
    "page_size=16384",
    *("busy_timeout=5000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"),
    # Freed pages are cut from the file soon after, so writing zeros over them would be wasted.
    *("secure_delete=FAST", "journal_size_limit=20000000"),
)
OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
POSTGRES_CONNECTIONS = 12
"""The most that one process holds."""
QUEUE_SECONDS = 15
"""The longest wait behind the other threads of this process."""
LOCKED_SECONDS, LOCK_POLL_SECONDS = 5, 0.0005
"""The longest wait behind other processes, and how often to try."""
READ_ONLY, TOO_LARGE = "25006", "54"
"""A code and a class of Postgres's errors."""


class Unavailable(exc.SQLAlchemyError):
    """The database is down, frozen, locked or full. The same request may work later."""


class now(FunctionElement[float]):
    """The database's clock, which every process shares."""

    type = Double()
    inherit_cache = True


@compiles(now, "sqlite")
def _sqlite_now(*_arguments: Any, **_options: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(now, "postgresql")
def _postgres_now(*_arguments: Any, **_options: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS double precision)"


class Database:
    """`kept` is how many connections to Postgres stay open between uses."""

    def __init__(self, settings: Settings, kept: int = POSTGRES_CONNECTIONS) -> None:
        self.settings = settings
        self.is_sqlite = (settings.database_url or "sqlite").startswith("sqlite")
        self._write_lock = threading.Lock()
        if self.is_sqlite:
            url = _sqlite_url(settings)
            self.engine = create_engine(url, pool_size=10, max_overflow=-1, pool_use_lifo=True)
            event.listen(self.engine, "connect", _prepare_sqlite)
            self._file_lock = FileLock(f"{url.database}-lock", thread_local=False)
        else:
            from tilewalk_store.postgres import Server  # psycopg is slow to import

            self.engine = create_engine(
                "postgresql+psycopg://",
                creator=Server(str(settings.database_url)).connect,
                pool_size=kept,
                max_overflow=POSTGRES_CONNECTIONS - kept,
                pool_timeout=QUEUE_SECONDS,
                pool_pre_ping=True,
            )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            # Ending in a commit, since psycopg forgets its prepared statements at a rollback.
            with self.engine.begin() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if _may_pass(error):
                raise Unavailable(str(getattr(error, "orig", error)).partition("\n")[0]) from error
            raise

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Connection]:
        """A transaction that commits when the block ends.

        One that need not be `durable` does not wait for SQLite's disk, so a power cut may undo it.
        That suits a lease, whose holder ends in the same cut. Postgres's workers may outlive it.
        """
        with self._sole_writer(), self.read() as connection:
            callbacks = connection.info[after_commit] = list[Callable[[], None]]()
            if self.is_sqlite:
                _wait_for_disk(connection, durable)
                # The driver would begin only at the first write, losing read-then-write updates.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
        for callback in callbacks:
            callback()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        """These locks pass on promptly. SQLite's own busy handler sleeps for up to 0.1 s."""
        if not self.is_sqlite:
            yield
            return
        if not self._write_lock.acquire(timeout=QUEUE_SECONDS):
            raise Unavailable("database is locked")
        try:
            with self._file_lock.acquire(LOCKED_SECONDS, LOCK_POLL_SECONDS):
                yield
        except Timeout:
            raise Unavailable("database is locked") from None
        finally:
            self._write_lock.release()


def after_commit(connection: Connection, callback: Callable[[], None]) -> None:
    """Call back if and when this `Database.write` commits."""
    connection.info[after_commit].append(callback)


def _wait_for_disk(connection: Connection, wanted: bool) -> None:
    if connection.info.get(_wait_for_disk) != wanted:
        connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if wanted else 'NORMAL'}")
        connection.info[_wait_for_disk] = wanted


def _may_pass(error: exc.DBAPIError | exc.TimeoutError) -> bool:
    """Whether the trouble is the database's state, and not the statement."""
    if isinstance(error, exc.TimeoutError) or error.connection_invalidated:
        return True
    state = getattr(error.orig, "sqlstate", None) or ""
    misused = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
    operational = isinstance(error, exc.OperationalError)
    return state == READ_ONLY or (operational and not misused and not state.startswith(TOO_LARGE))


def _sqlite_url(settings: Settings) -> URL:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise ValueError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and Tilewalk needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later; use a Python from uv, conda or "
            "python.org, which bring their own, or set TILEWALK_DATABASE_URL to use Postgres"
        )
    if settings.database_url is None:
        settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / "tilewalk.db"))
    url = make_url(settings.database_url)
    if url.database in (None, "", ":memory:"):
        raise ValueError("SQLite needs a file, which the worker processes can share")
    return url


def _prepare_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
