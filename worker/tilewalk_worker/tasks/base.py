"""What the worker needs of each kind of job."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from sqlalchemy import Connection

Save = Callable[[Connection], None]


class Task(Protocol):
    """One claimed shard. While a thread is in `run`, another calls the next three methods."""

    def run(self) -> float:
        """Do the work, and return the seconds spent computing."""

    def cancel(self) -> None: ...

    def progress(self) -> float: ...

    def saver(self) -> Save:
        """What stores the results so far. It is called only while the lease is held."""

    def finish(self, connection: Connection, compute_seconds: float) -> None:
        """Wrap up the whole job, in the transaction that saves its last shard."""


@runtime_checkable
class Summarising(Protocol):
    """A task whose `finish` may be slow, which on SQLite would hold up every other write."""

    def summarise(self) -> None:
        """Prepare for `finish`, outside any transaction, once all of a large job is saved."""
