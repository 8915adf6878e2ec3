"""The workers of one process: in the API's own when embedded, else in `tilewalk worker`."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from threadpoolctl import threadpool_limits

from tilewalk_core.compiled.helper import HELPER
from tilewalk_store import queue, recovery
from tilewalk_store.database import Database, Unavailable
from tilewalk_store.jobs import LANES, Lane
from tilewalk_store.settings import Settings
from tilewalk_worker.crew import Crew
from tilewalk_worker.leases import Leases
from tilewalk_worker.reaper import Reaper
from tilewalk_worker.warming import warm_up
from tilewalk_worker.worker import Worker

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.5
NICENESS: dict[Lane, int] = {"small": 0, "large": 5}
"""No higher, since a starved thread may hold the GIL."""
SPARES: dict[Lane, int] = {"small": 8, "large": 2}
LONG_SECONDS = 4
"""Shards are cut to take less, but a single run cannot be cut."""
SWITCH_SECONDS = 0.0005
"""How long a request waits for the GIL each time it needs it. Python's own is 0.005."""


class Pool:
    """Each lane has threads of its own, so that neither can starve the other.

    Spare threads step in when all of those are stuck: in the small lane, waiting for the compiler;
    in the large one, on long runs, and then only for callers who have nothing running.
    """

    def __init__(
        self,
        database: Database,
        settings: Settings,
        on_end: Callable[[str], None] = lambda job_id: None,
        lanes: Sequence[Lane] = LANES,
    ) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        threadpool_limits(1, "blas")
        HELPER.enable()
        self._database, self._reaper = database, Reaper(database, settings)
        self._reaper.reap_predecessors()
        self._leases = Leases(database, settings, on_end)
        self._worker = Worker(database, settings, self._leases)
        self._sizes = {"small": settings.workers + 1, "large": settings.workers}
        work, step_in = self._worker.work_once, self._step_in
        self._crews = {
            lane: Crew(lane, self._sizes[lane], NICENESS[lane], partial(work, lane))
            for lane in lanes
        }
        self._spares = {
            lane: Crew(f"spare-{lane}", SPARES[lane], NICENESS[lane], partial(step_in, lane))
            for lane in lanes
        }
        self._threads = [
            threading.Thread(target=self._leases.beat_until_stopped, name="leases", daemon=True),
            threading.Thread(target=self._look_until_stopped, name="reaper", daemon=True),
            threading.Thread(target=warm_up, args=[self._leases.stopping], daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def wake(self, lane: Lane, shards: int) -> None:
        if lane in self._crews:
            self._crews[lane].call(shards)
            if self._is_stuck(lane):
                self._spares[lane].call(shards)

    def stop(self) -> None:
        """Abandon what is running, and hand it back for others to do."""
        self._leases.stop()
        crews = [*self._crews.values(), *self._spares.values()]
        for crew in crews:
            crew.stop()
        # Long enough for a commit under way. Building and compiling cannot be interrupted.
        deadline = time.monotonic() + 1
        for thread in [*self._threads, *(thread for crew in crews for thread in crew.threads)]:
            thread.join(max(0, deadline - time.monotonic()))
        try:
            with self._database.read() as connection:
                leases = recovery.held_by(connection, [self._leases.holder])
            for lease in leases:
                with self._database.write() as connection:
                    recovery.hand_back(connection, lease)
        except Unavailable as error:
            logger.warning("could not hand work back, so its leases will run out: %s", error)

    def _is_stuck(self, lane: Lane) -> bool:
        stuck = [
            attempt.is_compiling() if lane == "small" else attempt.seconds > LONG_SECONDS
            for attempt in self._leases.attempts()
            if attempt.claim.lane == lane
        ]
        return sum(stuck) >= self._sizes[lane]

    def _step_in(self, lane: Lane) -> bool:
        return self._is_stuck(lane) and self._worker.work_once(lane, unserved_only=lane == "large")

    def _look_until_stopped(self) -> None:
        """Work is found even if every call that announces it is lost."""
        while not self._leases.stopping.is_set():
            try:
                self._reaper.reap_expired()
                with self._database.read() as connection:
                    waiting = queue.waiting(connection)
                for lane, shards in waiting.items():
                    self.wake(lane, shards)
            except Exception as error:
                logger.warning("could not look at the queue: %s", error)
                self._reaper.rest()
            self._leases.stopping.wait(LOOK_SECONDS)
