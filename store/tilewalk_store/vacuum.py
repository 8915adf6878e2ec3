"""Giving the disk back what is deleted from SQLite. Postgres has a vacuum of its own."""

import logging
from contextlib import closing

from sqlalchemy import Connection

from tilewalk_store.database import Database, Unavailable

logger = logging.getLogger(__name__)

SPARE_PAGES = 25
"""So many are freed and used again all the time."""
BATCH_PAGES = 250


def let_shrink(database: Database) -> None:
    """A file that was made without this setting is rewritten, once."""
    try:
        with database.read() as connection:
            if not _pragma(connection, "auto_vacuum"):
                connection.exec_driver_sql("PRAGMA auto_vacuum=INCREMENTAL")
                connection.exec_driver_sql("VACUUM")
                _empty_log(connection)
    except Unavailable as error:
        logger.warning("the database file cannot shrink until a later start: %s", error)


def shrink_a_little(database: Database) -> bool:
    """Cut a batch of free pages from the file. Whether there may be more to cut."""
    with database.read() as connection:
        free = _pragma(connection, "freelist_count")
        if free <= SPARE_PAGES or not _pragma(connection, "auto_vacuum"):
            return False
    with database.write() as connection, closing(connection.connection.cursor()) as cursor:
        # Python's driver takes only the first step of this statement, which cuts one page.
        for _ in range(min(free, BATCH_PAGES)):
            cursor.execute("PRAGMA incremental_vacuum(1)")
    if free - BATCH_PAGES <= SPARE_PAGES:
        with database.read() as connection:
            _empty_log(connection)
    return True


def _empty_log(connection: Connection) -> None:
    """Unless a reader needs it: waiting for one would hold up the writers."""
    patience = _pragma(connection, "busy_timeout")
    _pragma(connection, "busy_timeout=0")
    try:
        _pragma(connection, "wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(connection, f"busy_timeout={patience}")


def _pragma(connection: Connection, text: str) -> int:
    return int(connection.exec_driver_sql(f"PRAGMA {text}").scalar_one())
