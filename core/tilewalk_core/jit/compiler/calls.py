"""How compiled code calls steps and the methods of parts."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import infer_getattr, lower_builtin

from tilewalk_core.jit.compiler import slips
from tilewalk_core.jit.compiler.fragments import INLINED
from tilewalk_core.jit.fingerprints import is_own, mark_of
from tilewalk_core.jit.parts import new_steps


def register_new_steps() -> None:
    while new_steps:
        _register(new_steps.pop())


def _register(step: Callable[..., Any]) -> None:
    infer_global(step, types.Function(_calls_of(step, lambda: step)))


@functools.cache
def method_of(cls: type, name: str, receiver: types.Type) -> types.Type | None:
    """Numba's type for `receiver.name`, if `cls` is a part with such a method."""
    if not inspect.isfunction(inspect.getattr_static(cls, name, None)) or name in NOT_COMPILED:
        return None
    if not mark_of(cls):
        raise slips.not_a_part(cls)
    calls = _calls_of((cls, name, receiver), lambda: getattr(cls, name), receiver)
    return types.BoundFunction(calls, receiver)


NOT_COMPILED = ("_replace", "_asdict")


def _calls_of(name: object, function: Callable[[], Any], *receiver: types.Type) -> type:
    """Teach Numba to call `function()`, which is looked up each time since it may be changed."""

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = name

        def generic(self, given: Any, keywords: Any) -> Any:
            arguments = (*receiver, *map(types.unliteral, given))
            slips.check_call(function(), arguments, keywords, bool(receiver))
            keywords = {keyword: types.unliteral(kind) for keyword, kind in keywords.items()}
            signature = fragment(function()).get_call_type(self.context, arguments, keywords)
            return signature.as_method() if receiver else signature

    @lower_builtin(name, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(fragment(function()), signature)(builder, arguments)

    return Call


@functools.cache
def fragment(function: Callable[..., Any]) -> Any:
    """Numba's type for a method or step, which holds all that has been compiled of it."""
    options = INLINED | {"forceinline": mark_of(function) != "noinline"}
    dispatcher = numba.njit(**options, boundscheck=not is_own(function))(function)
    _dispatchers.append(dispatcher)  # the type refers to it only weakly
    return types.Dispatcher(dispatcher)


_dispatchers: list[Any] = []


@infer_getattr
class _MadeWhileRunning(AttributeTemplate):  # type: ignore[misc]
    """A part that compiled code makes, such as an encoding, is a named tuple to Numba."""

    key = types.BaseNamedTuple

    def generic_resolve(self, made: Any, name: str) -> Any:
        cls = made.instance_class
        if name in cls._fields:
            return None
        if (method := method_of(cls, name, made)) is None:
            raise slips.unknown_member(cls, name)
        return method
