"""What the worker needs of each kind of job."""

from collections.abc import Callable
from typing import Protocol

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
