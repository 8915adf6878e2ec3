"""Compile a function for the parts at hand, and keep the machine code on disk."""

import functools
import hashlib
import os
import sys
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
import platformdirs

from tilewalk_core.compiled.parts import OPTIONS

_kernels: dict[Hashable, Callable[..., Any]] = {}
_setting_folder = threading.Lock()


def compiled(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """`function` as machine code for arguments like these. It runs without the GIL."""
    key = (function.__qualname__, _structure(arguments))
    if key not in _kernels:
        kernel = _dispatcher(function, hashlib.sha256(repr(key).encode()).hexdigest()[:20])
        kernel.compile(tuple(map(numba.typeof, arguments)))
        kernel.disable_compile()
        _kernels[key] = kernel
    return _kernels[key]


@functools.cache
def cache_folder() -> Path:
    """A folder per version of the core, since Numba notices changes to one file only."""
    versions = (sys.version_info[:2], numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr(versions).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    home = os.environ.get("TILEWALK_CACHE_DIR") or platformdirs.user_cache_dir("tilewalk")
    return Path(home) / digest.hexdigest()[:16]


def _dispatcher(function: Callable[..., Any], suffix: str) -> Any:
    # Each combination gets cache files of its own. With one shared index, two processes that
    # compile at once can each file their code under the other's signature.
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{suffix}"
    with _setting_folder:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            return numba.njit(cache=True, nogil=True, **OPTIONS)(twin)
        finally:
            numba.config.CACHE_DIR = previous


def _structure(value: Any) -> Hashable:
    """What Numba's type of a value depends on, found far quicker than `numba.typeof`."""
    if isinstance(value, tuple):
        return (type(value).__name__, *map(_structure, value))
    if isinstance(value, np.ndarray):
        return (value.dtype.str, value.ndim, value.flags.c_contiguous, value.flags.writeable)
    return type(value).__name__
