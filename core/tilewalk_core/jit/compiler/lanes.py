"""The machine code for `jit/lanes.py`, and for arithmetic with `Lanes`."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from tilewalk_core.jit.compiler.numbers import primitive
from tilewalk_core.jit.lanes import overflowed, where


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"lanes_{count}")

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Float | types.Integer) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if self.can_convert_from(context, other) else None


@register_model(LanesType)
def _model(manager: Any, kind: LanesType) -> Any:
    return models.PrimitiveModel(manager, kind, ir.VectorType(ir.DoubleType(), kind.count))


class _TestType(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: LanesType) -> None:
        self.lanes = lanes
        super().__init__(f"test_of_{lanes}")

    def unify(self, _context: Any, other: Any) -> Any:
        """Numba may first have taken the tested variable for a float."""
        return self if other == types.boolean else None


@register_model(_TestType)
def _test_model(manager: Any, kind: _TestType) -> Any:
    return models.PrimitiveModel(manager, kind, ir.VectorType(ir.IntType(1), kind.lanes.count))


def pick(builder: Any, vector: Any, positions: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(positions)), list(positions))
    return builder.shuffle_vector(vector, vector, mask)


def repeat(builder: Any, number: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, 1)(None), number, ir.IntType(32)(0))
    return pick(builder, first, [0] * count)


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """One of LLVM's functions whose arguments and result are all of one kind."""
    kind = values[0].type
    is_vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
    function = ir.FunctionType(kind, [kind] * len(values))
    declared = cgutils.get_or_insert_function(builder.module, function, f"llvm.{name}.{suffix}")
    return builder.call(declared, values)


@lower_cast(types.Number, LanesType)
def _in_every_lane(context: Any, builder: Any, kind: Any, lanes: LanesType, number: Any) -> Any:
    return repeat(builder, context.cast(builder, number, kind, types.float64), lanes.count)


def _teach(function: Any, count: int, emit: Callable[..., Any], result: Any = None) -> None:
    """`emit(builder, *numbers)` is its code, for `count` numbers of which some are lanes."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _keywords: Any) -> Any:
            if len(given) == count and isinstance(kind := _common(given), LanesType):
                return (result(kind) if result else kind)(*[kind] * count)
            return None

    infer_global(function)(Typing)
    lower_builtin(function, *[LanesType] * count)(lambda _, b, __, numbers: emit(b, *numbers))


def _common(kinds: Any) -> Any:
    if all(isinstance(kind, LanesType | types.Float | types.Integer) for kind in kinds):
        return next((kind for kind in kinds if isinstance(kind, LanesType)), types.float64)
    return None


def _comparison(symbol: str) -> Callable[..., Any]:
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, a, b: compare(builder, symbol, a, b)


def _finite(builder: Any, number: Any) -> Any:
    return builder.fcmp_ordered("<", call_llvm(builder, "fabs", number), number.type(math.inf))


def any_true(builder: Any, test: Any) -> Any:
    bits = builder.bitcast(test, ir.IntType(test.type.count))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _any_finite(builder: Any, number: Any) -> Any:
    """Every update asks this, and the first lane nearly always settles it."""
    first = _finite(builder, builder.extract_element(number, ir.IntType(32)(0)))
    found = cgutils.alloca_once_value(builder, first)
    with builder.if_then(builder.not_(first), likely=False):
        builder.store(any_true(builder, _finite(builder, number)), found)
    return builder.load(found)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _teach(getattr(operator, _name), 2, getattr(ir.IRBuilder, _instruction))
    _teach(getattr(operator, f"i{_name}"), 2, getattr(ir.IRBuilder, _instruction))
for _name, _symbol in ("lt", "<"), ("ne", "!="), ("gt", ">"):
    _teach(getattr(operator, _name), 2, _comparison(_symbol), _TestType)
_teach(operator.neg, 1, ir.IRBuilder.fneg)
_teach(float, 1, lambda _builder, number: number)
_teach(abs, 1, lambda builder, number: call_llvm(builder, "fabs", number))
_teach(math.sqrt, 1, lambda builder, number: call_llvm(builder, "sqrt", number))
_teach(math.isfinite, 1, _any_finite, lambda _: types.boolean)


@infer_global(bool)
class _Truth(AbstractTemplate):  # type: ignore[misc]
    def generic(self, given: Any, _keywords: Any) -> Any:
        return types.boolean(*given) if any(isinstance(x, _TestType) for x in given) else None


@lower_builtin(bool, _TestType)
def _truth(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return any_true(builder, *arguments)


@primitive(overflowed, lambda x: (_TestType(x) if isinstance(x, LanesType) else types.boolean)(x))
def _overflowed(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.not_(_finite(builder, *arguments))


def _choice(test: Any, *numbers: Any) -> Any:
    kind = test.lanes if isinstance(test, _TestType) else _common(numbers)
    return kind(test, kind, kind)


@primitive(where, _choice)
def _where(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.select(*arguments)
