"""Finding the shards of lost workers, and giving them to others."""

import logging
import os
import secrets
import socket
import time
from collections.abc import Sequence

import psutil

from tilewalk_store import recovery
from tilewalk_store.database import Database
from tilewalk_store.recovery import Lease
from tilewalk_store.settings import Settings
from tilewalk_worker import logs

logger = logging.getLogger(__name__)

GRACE_SECONDS = 2
"""After an outage every lease has run out. Workers that are alive get this long to renew."""


def new_holder() -> str:
    """A name for this process to hold leases under."""
    return f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"


def _has_died(holder: str) -> bool:
    """A wrong guess only repeats some work. A restarted container has its old process id."""
    host, pid, _ = holder.rsplit(" ", 2)
    gone = int(pid) == os.getpid() or not psutil.pid_exists(int(pid))
    return host == socket.gethostname() and gone


class Reaper:
    """It only reads, unless there is something to reap."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._resting_until = 0.0

    def reap_predecessors(self) -> None:
        """At a start, there is no need to wait for the leases of this machine's dead processes."""
        with self._database.read() as connection:
            dead = list(filter(_has_died, recovery.workers(connection)))
            leases = recovery.held_by(connection, dead)
        self._reap(leases)

    def reap_expired(self) -> None:
        if time.monotonic() >= self._resting_until:
            with self._database.read() as connection:
                leases = recovery.expired(connection)
            self._reap(leases)

    def rest(self) -> None:
        self._resting_until = time.monotonic() + GRACE_SECONDS

    def _reap(self, leases: Sequence[Lease]) -> None:
        for lease in leases:
            with self._database.write() as connection:
                reaped = recovery.reap(connection, lease, self._settings.max_attempts)
            if reaped:
                with logs.about(job_id=lease.job_id, shard=lease.id, attempt=lease.attempt):
                    logger.warning("took a shard back from a lost worker")
