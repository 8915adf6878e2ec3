"""Sparing the garbage collector work that would find nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """For importing and compiling, where collecting would take a fifth of the time.

    What is made meanwhile mostly lasts, so it goes straight to the oldest generation.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # or this would undo someone's `freeze`
            gc.freeze()
            gc.unfreeze()
        gc.enable()
