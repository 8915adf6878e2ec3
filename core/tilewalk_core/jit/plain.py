"""Running a kernel as plain Python, when that ends sooner than the compiler would.

The time is added up on disk for each kernel. Once it is about what compiling takes, the kernel is
compiled, so someone who repeats a small job never loses more than that.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tilewalk_core.jit.kernels import Kernel, compiled, unfilled_entry
from tilewalk_core.jit.packing import structure_of

MOST_SECONDS = 1.5


class NeedsMachineCode(Exception):
    """Plain Python did not finish. Begin again with new parts, and compile them."""


def plain_or_compiled(function: Kernel, *arguments: Any, stop: Callable[[], None]) -> Kernel:
    """`stop` must make `function` return soon, when another thread calls it."""
    entry = unfilled_entry(function, structure_of(arguments))
    if entry is None or (left := MOST_SECONDS - entry.plain_seconds()) <= 0:
        return compiled(function, *arguments)

    def run(*arguments: Any) -> None:
        stopped = threading.Event()

        def give_up() -> None:
            stopped.set()
            stop()

        timer, started = threading.Timer(left, give_up), time.monotonic()
        timer.start()
        try:
            with np.errstate(all="ignore"):
                function(*arguments)
        except Exception:  # such as an overflow, where machine code goes on with infinity
            raise NeedsMachineCode from None
        finally:
            timer.cancel()
            timer.join()
            entry.add_plain_seconds(time.monotonic() - started)
        if stopped.is_set():
            raise NeedsMachineCode

    return run
