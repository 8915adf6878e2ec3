"""The machine code for the primitives of `jit/vectors.py`."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from tilewalk_core.jit import vectors
from tilewalk_core.jit.compiler.lanes import LanesType, any_true, call_llvm, pick, repeat
from tilewalk_core.jit.compiler.numbers import primitive
from tilewalk_core.jit.vectors import WIDTH


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector_{dtype}")

    def unify(self, _context: Any, other: Any) -> Any:
        widens = isinstance(self.dtype, LanesType) and other == _VectorType(types.float64)
        return self if widens else None


def _width(dtype: Any) -> int:
    return 2 * WIDTH if dtype == types.float32 else WIDTH


def machine_vector(dtype: Any) -> Any:
    if dtype == types.float32:
        return ir.VectorType(ir.FloatType(), 2 * WIDTH)
    return ir.VectorType(ir.DoubleType(), WIDTH * getattr(dtype, "count", 1))


register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, machine_vector(kind.dtype))
)


def _primitive(function: Any, result: Any, *parameters: Any) -> Callable[[Any], Any]:
    """Register the code that `function` compiles to, for arguments of these type classes.

    `result` makes its type from that of the items in the arrays and vectors given.
    """

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _keywords: Any) -> Any:
            fits = len(given) == len(parameters) and all(map(isinstance, given, parameters))
            held = {getattr(x, "dtype", x) for x in given if not isinstance(x, types.Number)}
            held = {x for x in held if isinstance(x, LanesType)} or held or {types.float64}
            return result(*held)(*given) if fits and len(held) == 1 else None

    infer_global(function)(Typing)
    return lower_builtin(function, *parameters)  # type: ignore[no-any-return]


def _first_item(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    """Of the `count` that the first two arguments, an array and a start, point to."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    start = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start])


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    dtype = signature.args[0].dtype
    first = _first_item(context, builder, signature, arguments, _width(dtype))
    return builder.bitcast(first, machine_vector(dtype).as_pointer())


def as_vector(builder: Any, value: Any, kind: Any) -> Any:
    """A number, or `Lanes`, in every place of a vector."""
    if isinstance(value.type, ir.VectorType):
        return pick(builder, value, [*range(value.type.count)] * WIDTH)
    if value.type != kind.element:
        narrows = kind.element == ir.FloatType()
        value = (builder.fptrunc if narrows else builder.fpext)(value, kind.element)
    return repeat(builder, value, kind.count)


@lower_cast(_VectorType, _VectorType)
def _widen(_context: Any, builder: Any, kind: Any, wanted: Any, value: Any) -> Any:
    if kind == wanted:
        return value
    if isinstance(kind, _VectorType):
        return pick(builder, value, np.repeat(range(WIDTH), wanted.dtype.count).tolist())
    return as_vector(builder, value, machine_vector(wanted.dtype))


def _alike(builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments as vectors of the result's kind."""
    pairs = zip(signature.args, arguments, strict=True)
    return [_widen(None, builder, kind, signature.return_type, value) for kind, value in pairs]


@_primitive(vectors.load, _VectorType, types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=4)


@_primitive(vectors.store, lambda _: types.none, types.Array, types.Integer, _VectorType)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, _, given = signature.args
    vector = _widen(context, builder, given, _VectorType(array.dtype), arguments[2])
    builder.store(vector, _address(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


def _address_of_few(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    count = len(signature.args[2])
    first = _first_item(context, builder, signature, arguments, count)
    return builder.bitcast(first, ir.VectorType(ir.DoubleType(), count).as_pointer())


@primitive(vectors.load_few, lambda array, _, few: _VectorType(array.dtype)(array, types.intp, few))
def _load_few(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    few = builder.load(_address_of_few(context, builder, signature, arguments), align=4)
    places = ir.VectorType(ir.IntType(32), WIDTH)([min(k, few.type.count) for k in range(WIDTH)])
    return builder.shuffle_vector(few, few.type(None), places)


@primitive(vectors.store_few, lambda array, _, *more: types.none(array, types.intp, *more))
def _store_few(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    few = pick(builder, arguments[3], range(len(signature.args[2])))
    builder.store(few, _address_of_few(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


@_primitive(operator.getitem, lambda dtype: dtype, _VectorType, types.Integer)
def _item(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.extract_element(*arguments)


@_primitive(vectors.broadcast, _VectorType, types.Float)
def _spread(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _alike(builder, signature, arguments)[0]


@_primitive(vectors.filled, _VectorType, types.Array, types.Float)
def _filled(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return as_vector(builder, arguments[1], machine_vector(signature.return_type.dtype))


@_primitive(vectors.width_of, lambda _: types.int64, types.Array)
def _width_of(context: Any, _builder: Any, signature: Any, _arguments: Any) -> Any:
    return context.get_constant(types.int64, _width(signature.args[0].dtype))


@_primitive(vectors.exceeds, lambda _: types.boolean, _VectorType, _VectorType)
def _exceeds(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    beyond = builder.fcmp_unordered(">", *(call_llvm(builder, "fabs", x) for x in arguments))
    return any_true(builder, beyond)


@_primitive(vectors.add_up, lambda dtype: dtype, _VectorType)
def _add_up(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector, lanes = arguments[0], getattr(signature.return_type, "count", 1)
    while (half := vector.type.count // 2) >= lanes:
        low, high = pick(builder, vector, range(half)), range(half, 2 * half)
        vector = builder.fadd(low, pick(builder, vector, high))
    return vector if lanes > 1 else builder.extract_element(vector, ir.IntType(32)(0))


@_primitive(vectors.where_positive, _VectorType, _VectorType, _VectorType)
def _where_positive(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    test, vector = _alike(builder, signature, arguments)
    zeros = vector.type(None)
    return builder.select(builder.fcmp_ordered("<=", test, zeros), zeros, vector)


@_primitive(vectors.above, _VectorType, _VectorType, types.Float)
def _above(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    vector, least = arguments
    size, least = call_llvm(builder, "fabs", vector), as_vector(builder, least, vector.type)
    return builder.select(builder.fcmp_ordered(">", size, least), vector, vector.type(None))


@_primitive(vectors.clip, _VectorType, _VectorType, types.Float)
def _clip(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    vector = arguments[0]
    for beyond, bound in ((">", arguments[1]), ("<", builder.fneg(arguments[1]))):
        bounds = as_vector(builder, bound, vector.type)
        vector = builder.select(builder.fcmp_ordered(beyond, vector, bounds), bounds, vector)
    return vector


@_primitive(vectors.root, _VectorType, _VectorType)
def _root(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return call_llvm(builder, "sqrt", *arguments)


def _arithmetic(operation: Any, instruction: str) -> None:
    def emit(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*_alike(builder, signature, arguments))

    _primitive(operation, _VectorType, _VectorType, _VectorType)(emit)
    for number in types.Float, LanesType:
        _primitive(operation, _VectorType, number, _VectorType)(emit)
        _primitive(operation, _VectorType, _VectorType, number)(emit)


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")
