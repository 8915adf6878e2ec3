"""Pools of child processes that start quickly, survive crashes and never outlive their parent."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from multiprocessing import spawn
from typing import Any, TypeVar

import pebble

from tilewalk_core.base.garbage import collection_paused

T = TypeVar("T")

PRELOAD = ["tilewalk_api.budget.preload", "tilewalk_worker.preload"]
"""A process has one fork server, so the API's other children come from it too."""
PROCESS_NAME = "tilewalk-child"
_starting = threading.Lock()


class _Context:
    """Never a plain fork, which would copy the locks that other threads hold."""

    _usual: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def Process(self, **options: Any) -> Any:
        return self._usual.Process(**options | {"name": PROCESS_NAME})


def _without_main(name: str, usual: Any = spawn.get_preparation_data) -> dict[str, Any]:
    """Each child would run the main script again, which may be the one that starts the service.

    `multiprocessing` has no option for this. Other code's children are left as they are.
    """
    ours = name == PROCESS_NAME
    return {key: x for key, x in usual(name).items() if not (ours and key.startswith("init_main"))}


spawn.get_preparation_data = _without_main
CONTEXT: Any = _Context()


class ProcessPool:
    """It starts with its first task. Each process first calls `initializer(*arguments)`."""

    def __init__(
        self, size: int, initializer: Callable[..., None] | None = None, *arguments: Any
    ) -> None:
        self.size, self._start = size, (initializer, *arguments)
        self._pool: pebble.ProcessPool | None = None
        self._lock, self._stopped = threading.Lock(), False
        self._tasks: set[Future[Any]] = set()

    def start_soon(self) -> None:
        """Before its first task, and without blocking."""

        def start() -> None:
            with contextlib.suppress(BrokenExecutor):
                self.schedule(os.getpid)

        threading.Thread(target=start, daemon=True).start()

    def schedule(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Cancelling the future kills the process. Starting may block."""
        with self._lock:
            if self._stopped:
                raise BrokenExecutor("the pool has been stopped")
            # Pebble gives up on a whole pool when a process dies while all are idle.
            if self._pool is None or not self._pool.active:
                self._stop()
                start_fork_server()
                self._pool = pebble.ProcessPool(self.size, 0, _start_child, self._start, CONTEXT)
            task: Future[T] = self._pool.schedule(function, arguments)
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            return task

    def unfinished(self) -> set[Future[Any]]:
        """Without the tasks of a pool that broke, some of which Pebble never ends."""
        pool = self._pool
        return self._tasks.copy() if pool and pool.active else set()

    def stop(self) -> None:
        """Kill the processes, whatever they are doing."""
        with self._lock:
            self._stopped = True
            self._stop()

    def _stop(self) -> None:
        if self._pool:
            self._pool.stop()
            self._pool.join()
            self._pool = None
            self._tasks.clear()


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """For imports at the start of a process. Unless they are frozen, collecting garbage writes to
    every page, and forked children share no memory."""
    with collection_paused():
        yield
        gc.freeze()


def start_fork_server() -> None:
    """This returns at once, and the server imports `PRELOAD` meanwhile."""
    if sys.platform == "win32":
        return
    from multiprocessing import forkserver

    with _starting:
        CONTEXT.set_forkserver_preload(PRELOAD)
        # Or it would import a user's random.py from the working directory.
        os.environ["PYTHONSAFEPATH"] = "1"
        try:
            forkserver.ensure_running()
        finally:
            del os.environ["PYTHONSAFEPATH"]


def exit_with_parent() -> None:
    """However the parent ends, even by SIGKILL."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()


def _start_child(initializer: Callable[..., None] | None, *arguments: Any) -> None:
    os.environ.pop("PYTHONSAFEPATH", None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler would wait for a kernel to return
    exit_with_parent()
    if initializer:
        initializer(*arguments)
