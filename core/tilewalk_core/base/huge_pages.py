"""Keeping the small arrays that a kernel works in on one huge page.

A processor can mistake a load for one of an earlier store, if both have the same offset in their
pages. Whether it does depends on where those pages lie in physical memory. About one set of parts
in ten is unlucky, and runs at as little as half its speed. Within one huge page that is rare.
"""

import mmap
import os
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import numpy as np
from numpy.typing import NDArray

PAGE_BYTES = 2**21
FIRST_OFFSET = 2048
"""Long arrays start at the top of an ordinary page, and a short episode stays near there."""
LARGEST = 2**16

_spare = defaultdict[int, list[mmap.mmap]](list)
"""A new one can take milliseconds. They are kept by process, since a fork would split them."""


class HugePage:
    def __init__(self) -> None:
        spare = _spare[os.getpid()]
        try:
            memory = spare.pop()
        except IndexError:
            memory = mmap.mmap(-1, 2 * PAGE_BYTES, mmap.MAP_PRIVATE)
            with suppress(OSError):  # Linux may be built without them
                memory.madvise(mmap.MADV_HUGEPAGE)
        whole = np.frombuffer(memory, np.uint8)
        weakref.finalize(whole, spare.append, memory).atexit = False
        self._free = whole[-whole.ctypes.data % PAGE_BYTES :][FIRST_OFFSET:PAGE_BYTES]

    def take(self, size: int) -> NDArray[np.uint8] | None:
        if size > min(LARGEST, len(self._free)):
            return None
        taken, self._free = self._free[:size], self._free[size:]
        taken[:] = 0
        return taken


_page: ContextVar[HugePage | None] = ContextVar("huge page", default=None)


@contextmanager
def on_a_huge_page(wanted: bool) -> Iterator[None]:
    """Any array that is made meanwhile by `zero_bytes` may keep the whole page in memory."""
    token = _page.set(HugePage() if wanted and hasattr(mmap, "MADV_HUGEPAGE") else None)
    try:
        yield
    finally:
        _page.reset(token)


def zero_bytes(size: int) -> NDArray[np.uint8]:
    taken = page.take(size) if (page := _page.get()) else None
    return np.zeros(size, np.uint8) if taken is None else taken
