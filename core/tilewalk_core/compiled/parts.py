"""Parts and steps: ordinary Python that compiled code can call.

A part is a `NamedTuple` of numbers, arrays and other parts, with methods. A step is a plain
function. Compiled, both are inlined into the kernel, count no references and cannot allocate:
whatever memory they need is made beforehand and held in a field.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
)

from tilewalk_core.compiled.fragments import FragmentCompiler

Part = TypeVar("Part", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED = {**OPTIONS, "forceinline": True, "pipeline_class": FragmentCompiler}

_classes: dict[str, type] = {}
_parameters: dict[str, list[str]] = {}


def step(function: Function) -> Function:
    """Make a function callable from compiled code."""
    register_jitable(**INLINED)(function)
    return function


def part(cls: Part) -> Part:
    """Make the methods of a `NamedTuple` callable from compiled code."""
    # Numba tells named tuples apart by name alone.
    if _classes.setdefault(cls.__name__, cls) is not cls:
        raise TypeError(f"two parts are named {cls.__name__}")
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _expose(name, inspect.signature(method))
    return cls


def _expose(name: str, signature: inspect.Signature) -> None:
    parameters = list(signature.parameters)
    if name in _parameters:
        if parameters != _parameters[name]:
            raise TypeError(f"every part's {name}() must take {_parameters[name]}")
        return
    _parameters[name] = parameters

    def pick(self: Any, *_arguments: Any) -> Any:
        return getattr(self.instance_class, name, None)

    pick.__signature__ = signature  # type: ignore[attr-defined]
    overload_method(types.BaseNamedTuple, name, strict=False, jit_options=INLINED)(pick)


class _PassedWhole(models.TupleModel):  # type: ignore[misc]
    """Numba would unpack a part into hundreds of arguments at every call, which takes it long."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


@register_model(types.NamedTuple)
def _model(manager: Any, kind: Any) -> Any:
    ours = _classes.get(kind.instance_class.__name__) is kind.instance_class
    return (_PassedWhole if ours else models.TupleModel)(manager, kind)


def unsigned(index: Any) -> Any:
    """An index known not to be negative, which spares compiled code the wrap-around test."""
    return index


@overload(unsigned, jit_options=INLINED, strict=False)
def _unsigned(index: Any) -> Any:
    return lambda index: np.uint64(index)


Size = int | tuple[bool, ...]
"""A count made by `fixed`, to be read with `size_of`."""


def fixed(count: int, most: int = 8) -> Size:
    """Carry a small count in a value's type, so that loops over it are unrolled.

    Each count up to `most` is compiled apart; larger ones share one kernel.
    """
    return (False,) * count if 0 < count <= most else count


def size_of(size: Size) -> int:
    return size if isinstance(size, int) else len(size)


@overload(size_of, jit_options=INLINED, strict=False)
def _size_of(size: Any) -> Any:
    if isinstance(size, types.Integer):
        return lambda size: size
    count = len(size)
    return lambda size: count


def with_item(items: Any, position: int, item: Any) -> Any:
    """A tuple with one item replaced: how compiled code fills one. An array is changed in place."""
    if isinstance(items, tuple):
        return (*items[:position], item, *items[position + 1 :])
    return _set_item(items, position, item)


def _set_item(items: Any, position: int, item: Any) -> Any:
    items[position] = item
    return items


@overload(with_item, jit_options=INLINED, strict=False)
def _with_item(items: Any, position: Any, item: Any) -> Any:
    from numba.cpython.unsafe.tuple import tuple_setitem

    if isinstance(items, types.Array):
        return _set_item
    return lambda items, position, item: tuple_setitem(items, position, item)


def high_product(bits: np.uint64, count: int) -> int:
    """⌊bits · count / 2⁶⁴⌋"""
    return int(bits) * int(count) >> 64


@intrinsic
def _multiply_wide(_typing: Any, bits: Any, count: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.uint64, types.int64), emit


@overload(high_product, jit_options=INLINED, strict=False)
def _high_product(bits: Any, count: Any) -> Any:
    return lambda bits, count: _multiply_wide(bits, count)
