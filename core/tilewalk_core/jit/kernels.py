"""Compile a function for the parts at hand, once. Numba is imported only if that is needed."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from cachetools import cached

from tilewalk_core.base.errors import PartError, Place
from tilewalk_core.base.garbage import collection_paused
from tilewalk_core.jit import wording
from tilewalk_core.jit.cache import CacheEntry, cache_folder
from tilewalk_core.jit.callbacks import CallbackFailed, cause_of_failure
from tilewalk_core.jit.fingerprints import Fingerprints, is_own, mark_of
from tilewalk_core.jit.machine_code import Loaded, MachineCode, Raised
from tilewalk_core.jit.packing import Structure, structure_of

Kernel = Callable[..., Any]
Wanted = tuple[Kernel, Structure]
"""A function, and the structure of its arguments."""

SWITCHED_OFF = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
"""By `NUMBA_DISABLE_JIT=1`. Kernels then run as plain Python, where a debugger can follow them."""

before_compiling: ContextVar[Callable[[], None]] = ContextVar("hook", default=lambda: None)
"""Called when a kernel is not on disk. A caller that cannot wait for the compiler raises."""
promised: dict[Wanted, threading.Event] = {}
"""The kernels that another process is compiling."""
_compiling_threads: set[int] = set()


def compiled(function: Kernel, *arguments: Any) -> Kernel:
    """`function` as machine code for arguments like these. It runs without the GIL."""
    return kernel_for(function, structure_of(arguments))


def kernel_for(function: Kernel, structure: Structure) -> Kernel:
    if SWITCHED_OFF:
        return np.errstate(all="ignore")(function)
    # The core's own code stays as it was imported. A notebook's may change between two runs.
    outside = Fingerprints().of(_outside_code((function, structure)))
    _compiling_threads.add(threading.get_ident())
    try:
        return _kernel(function, structure, outside)
    finally:
        _compiling_threads.remove(threading.get_ident())


def warm_up(function: Kernel, *arguments: Any) -> None:
    """Compile this and keep nothing. Most of what Numba learns by it serves any kernel."""
    if not SWITCHED_OFF:
        _compile(function, structure_of(arguments))


def unfilled_entry(function: Kernel, structure: Structure) -> CacheEntry | None:
    """Where this kernel would be kept, if it is all the core's own and has yet to be compiled.

    A user's parts are always compiled, so that a slip shows in a small job as in a large one.
    """
    if SWITCHED_OFF or not cache_folder() or _outside_code((function, structure)):
        return None
    if not all(map(mark_of, _code_in(structure))):  # the compiler will say where @part is missing
        return None
    entry = CacheEntry(_own_name(function, structure))
    return None if entry.exists() else entry


def is_compiling(thread: int) -> bool:
    """Whether that thread is compiling, or waiting for another that is."""
    return thread in _compiling_threads


@functools.cache
def _outside_code(structure: Structure) -> tuple[Any, ...]:
    return tuple(code for code in _code_in(structure) if not is_own(code))


def _code_in(structure: Structure) -> Iterator[Any]:
    """Its functions, and the classes of its parts."""
    if isinstance(structure, tuple):
        for inner in structure:
            yield from _code_in(inner)
    elif isinstance(structure, FunctionType) or hasattr(structure, "_fields"):
        yield structure


def _name(function: Kernel, structure: Structure, fingerprints: Fingerprints) -> str:
    return f"{function.__name__}_{fingerprints.of((function, structure))[:24]}"


@functools.cache
def _own_name(function: Kernel, structure: Structure) -> str:
    return _name(function, structure, Fingerprints())


@cached({}, condition=threading.Condition())
def _kernel(function: Kernel, structure: Structure, _outside: str) -> Kernel:
    if ready := promised.pop((function, structure), None):
        ready.wait()
    fingerprints = Fingerprints()
    entry = CacheEntry(_name(function, structure, fingerprints))
    if (code := entry.read()) is None:
        if cache_folder():
            before_compiling.get()()
        entry.write(code := _compile(function, structure))
    if code.needs_numba:
        from tilewalk_core.jit.compiler.linking import provide_helpers

        provide_helpers()
    loaded = Loaded(code)

    def run(*arguments: Any) -> Any:
        if structure_of(arguments) != structure:
            raise TypeError(f"{function.__name__} was compiled for arguments of other types")
        try:
            return loaded.call(arguments)
        except Raised as raised:
            raise _explained(raised, fingerprints.definitions) from None

    return run


def _compile(function: Kernel, structure: Structure) -> MachineCode:
    with collection_paused():
        from tilewalk_core.jit.compiler.linking import machine_code

        code: MachineCode = machine_code(function, structure)
    return code


def _explained(raised: Raised, sources: Iterable[Any]) -> BaseException:
    """What to tell the author of a part, when a kernel made from these sources has raised."""
    error, place = raised.error, raised.place
    if isinstance(error, CallbackFailed):
        return cause_of_failure()
    if isinstance(error, PartError):
        return error
    text = f"{type(error).__name__}: {error}"
    if place and "numba" not in Path(place.file).parts:
        return PartError.at(place, text)
    suspects = [x for x in sources if mark_of(x) == "part" and not is_own(x)]
    if not suspects:
        return error
    where = " or ".join(str(Place.of(suspect)) for suspect in suspects)
    return PartError(where, f"{text}; to find the line, {wording.DEBUGGING}")
