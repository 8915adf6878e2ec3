"""The machine code for the small functions of `jit/parts.py` and `jit/callbacks.py`."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, overload

from tilewalk_core.jit import callbacks, parts
from tilewalk_core.jit.compiler.fragments import INLINED


def primitive(function: Any, typed: Callable[..., Any]) -> Any:
    """Register the code that `function` compiles to. `typed` gives a signature, or None."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _keywords: Any) -> Any:
            return typed(*map(types.unliteral, given))

    infer_global(function)(Typing)
    return lower_builtin(function, types.VarArg(types.Any))


def _floats(numbers: Any) -> Any:
    if not isinstance(numbers, types.BaseTuple):
        return None
    floats = types.UniTuple(types.float64, len(numbers))
    return floats(floats)


@primitive(parts.as_floats, _floats)
@primitive(parts.unsigned, lambda _index: types.uint64(types.uint64))
def _converted(_context: Any, _builder: Any, _signature: Any, arguments: Any) -> Any:
    """Numba has cast the argument to the type in the signature."""
    return arguments[0]


@primitive(parts.rarely, lambda _condition: types.boolean(types.boolean))
def _rarely(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    flag = cgutils.bool_t
    expect = builder.module.declare_intrinsic(
        "llvm.expect", [flag], ir.FunctionType(flag, [flag] * 2)
    )
    return builder.call(expect, [arguments[0], cgutils.false_bit])


@primitive(parts.size_of, lambda size: types.int64(size))
def _size_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if isinstance(size := signature.args[0], types.Integer):
        return context.cast(builder, arguments[0], size, types.int64)
    return context.get_constant(types.int64, len(size))


@primitive(parts.with_item, lambda items, _at, _item: items(items, types.intp, items.dtype))
def _with_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    items, position, item = arguments
    if isinstance(signature.return_type, types.Array):
        context.get_function(operator.setitem, types.none(*signature.args))(builder, arguments)
        return items
    copy = cgutils.alloca_once_value(builder, items)
    builder.store(item, builder.gep(copy, [position.type(0), position], inbounds=True))
    return builder.load(copy)


@primitive(parts.high_product, lambda _bits, _count: types.int64(types.uint64, types.int64))
def _high_product(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(*(builder.zext(factor, wide) for factor in arguments))
    return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))


@primitive(callbacks.call_at, lambda _address: types.int64(types.int64))
def _call_at(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(ir.IntType(64), [])
    return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), [])


@overload(np.clip, jit_options=INLINED, strict=False)
def _clip_number(a: Any, a_min: Any, a_max: Any) -> Any:
    """Numba's own takes only arrays."""
    if all(isinstance(kind, types.Number) for kind in (a, a_min, a_max)):
        return lambda a, a_min, a_max: min(max(a, a_min), a_max)
    return None
