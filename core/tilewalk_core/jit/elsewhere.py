"""Compiling in a second process. Most of the compiler is Python, so a thread would gain little."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence

from tilewalk_core.base.garbage import collection_paused
from tilewalk_core.jit import kernels
from tilewalk_core.jit.cache import cache_folder
from tilewalk_core.jit.kernels import Wanted


class OtherProcess:
    """It puts kernels in the cache. Whatever it fails to, this process compiles as usual."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def compile(self, wanted: Sequence[Wanted]) -> None:
        """They must be the core's own. Meanwhile, a thread that asks for one waits for it."""
        ready = {each: threading.Event() for each in wanted}
        if not (ready and (folder := cache_folder())):
            return
        kernels.promised.update(ready)
        paths = os.pathsep.join(filter(None, sys.path))  # the working folder may have changed
        places = {"TILEWALK_CACHE_DIR": str(folder.parent), "PYTHONPATH": paths}
        try:
            with (
                contextlib.suppress(OSError, pickle.PicklingError),
                subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | places,
                ) as self._child,
            ):
                assert self._child.stdin
                assert self._child.stdout
                with self._child.stdin as pipe:
                    pickle.dump([] if self._stopped else list(ready), pipe)
                for event, _line in zip(ready.values(), self._child.stdout, strict=False):
                    event.set()
        finally:
            for event in ready.values():
                event.set()

    def stop(self) -> None:
        self._stopped = True
        if self._child:
            self._child.kill()


if __name__ == "__main__":
    with collection_paused():
        for function, structure in pickle.load(sys.stdin.buffer):
            kernels.kernel_for(function, structure)
            print(flush=True)
