"""Calling plain Python from a kernel, for code that cannot be compiled."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from tilewalk_core.jit.parts import part

FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int64)
_raised = threading.local()


class CallbackFailed(Exception):
    """Carries an exception out through compiled code, which can raise only constants."""


@part
class Callback(NamedTuple):
    address: int

    def call(self) -> None:
        if call_at(self.address):
            raise CallbackFailed


@part
class _Held(Callback):
    """Keeps the code at the address alive."""

    function: Any


def new_callback(function: Callable[[], None]) -> Callback:
    """Numbers go in and out by arrays that both sides hold."""

    @FUNCTION
    def guarded() -> int:
        try:
            function()
        except BaseException as error:
            _raised.error = error
            return 1
        return 0

    callback = _Held(ctypes.cast(guarded, ctypes.c_void_p).value or 0)
    callback.function = guarded
    return callback


def cause_of_failure() -> BaseException:
    """What the function raised, for whoever catches `CallbackFailed` in this thread."""
    return vars(_raised).pop("error")  # type: ignore[no-any-return]


def call_at(address: int) -> int:
    if FUNCTION(address)():
        raise cause_of_failure()
    return 0
