"""The machine code for the primitives of `jit/vectors.py`."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from tilewalk_core.jit import vectors
from tilewalk_core.jit.vectors import WIDTH

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
MACHINE_VECTORS = {types.float64: _VECTOR, types.float32: ir.VectorType(ir.FloatType(), 2 * WIDTH)}


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector_{dtype}")


register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, MACHINE_VECTORS[kind.dtype])
)
ALIKE = object()
"""As a result: a vector with the precision of the arrays and vectors given, or else of 64 bits."""


def _primitive(function: Any, result: Any, *parameters: Any) -> Callable[[Any], Any]:
    """Register the code that `function` compiles to, for arguments of these type classes."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _keywords: Any) -> Any:
            fits = len(given) == len(parameters) and all(map(isinstance, given, parameters))
            held = {x.dtype for x in given if isinstance(x, types.Array | _VectorType)}
            if not fits or len(held) > 1:
                return None
            return (_VectorType(*held or [types.float64]) if result is ALIKE else result)(*given)

    infer_global(function)(Typing)
    return lower_builtin(function, *parameters)  # type: ignore[no-any-return]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    start = context.cast(builder, arguments[1], signature.args[1], types.intp)
    kind = MACHINE_VECTORS[signature.args[0].dtype]
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(kind.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), kind.as_pointer())


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def as_vector(builder: Any, value: Any, kind: Any) -> Any:
    if value.type == kind:
        return value
    if value.type != kind.element:
        narrows = kind.element == ir.FloatType()
        value = (builder.fptrunc if narrows else builder.fpext)(value, kind.element)
    first = builder.insert_element(kind(ir.Undefined), value, ir.IntType(32)(0))
    return _pick(builder, first, [0] * kind.count)


@_primitive(vectors.load, ALIKE, types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=4)


@_primitive(vectors.store, types.none, types.Array, types.Integer, _VectorType)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


@_primitive(vectors.broadcast, ALIKE, types.Float)
def _spread(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return as_vector(builder, arguments[0], _VECTOR)


@_primitive(vectors.add_up, types.float64, _VectorType)
def _add_up(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    vector = arguments[0]
    while (half := vector.type.count // 2) >= 1:
        low, high = _pick(builder, vector, range(half)), range(half, 2 * half)
        vector = builder.fadd(low, _pick(builder, vector, high))
    return builder.extract_element(vector, ir.IntType(32)(0))


@_primitive(vectors.where_positive, ALIKE, _VectorType, _VectorType)
def _where_positive(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    zeros = arguments[0].type([0.0] * arguments[0].type.count)
    return builder.select(builder.fcmp_ordered("<=", arguments[0], zeros), zeros, arguments[1])


@_primitive(vectors.clip, ALIKE, _VectorType, types.Float)
def _clip(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    vector = arguments[0]
    for beyond, bound in ((">", arguments[1]), ("<", builder.fneg(arguments[1]))):
        bounds = as_vector(builder, bound, vector.type)
        vector = builder.select(builder.fcmp_ordered(beyond, vector, bounds), bounds, vector)
    return vector


@_primitive(vectors.root, ALIKE, _VectorType)
def _root(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return call_llvm(builder, "sqrt", *arguments)


def call_llvm(builder: Any, name: str, *given: Any) -> Any:
    """One of LLVM's functions whose arguments and result are all vectors of one kind."""
    kind = given[0].type
    name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    function = ir.FunctionType(kind, [kind] * len(given))
    return builder.call(cgutils.get_or_insert_function(builder.module, function, name), given)


def _arithmetic(operation: Any, instruction: str) -> None:
    def emit(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = MACHINE_VECTORS[signature.return_type.dtype]
        return getattr(builder, instruction)(*(as_vector(builder, x, kind) for x in arguments))

    for pair in (
        (_VectorType, _VectorType),
        (types.Float, _VectorType),
        (_VectorType, types.Float),
    ):
        _primitive(operation, ALIKE, *pair)(emit)


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")
