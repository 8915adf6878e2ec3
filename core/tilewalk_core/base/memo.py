"""Remembering tables and exact answers, which the configs of a sweep mostly share."""

import dataclasses
import functools
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache, cached
from scipy import sparse

from tilewalk_core.base.cancelling import checkpoint
from tilewalk_core.base.huge_pages import on_a_huge_page
from tilewalk_core.base.spec import Spec

Function = TypeVar("Function", bound=Callable[..., Any])

BUDGET_BYTES = 200 * 2**20
ENTRY_BYTES = 4096


def _bytes_of(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if sparse.issparse(value):
        return int(value.data.nbytes + value.indices.nbytes + value.indptr.nbytes)
    if dataclasses.is_dataclass(value):
        value = tuple(vars(value).values())
    return sum(map(_bytes_of, value)) if isinstance(value, tuple) else 0


_memory: LRUCache[Hashable, Any] = LRUCache(BUDGET_BYTES, lambda x: ENTRY_BYTES + _bytes_of(x))
_computing = threading.Condition()


def forget() -> None:
    with _computing:
        _memory.clear()


def memoize(function: Function) -> Function:
    """Cache by positional arguments, specs by their settings. Never change what comes back."""

    def key(*arguments: Any) -> Hashable:
        return (function, *((type(x), x.digest) if isinstance(x, Spec) else x for x in arguments))

    @functools.wraps(function)
    def compute(*arguments: Any) -> Any:
        checkpoint()
        with on_a_huge_page(False):
            return function(*arguments)

    return cached(_memory, key, condition=_computing)(compute)  # type: ignore[return-value]
