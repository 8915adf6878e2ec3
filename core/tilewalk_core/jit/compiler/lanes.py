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
                return (result or kind)(*[kind] * count)
            return None

    infer_global(function)(Typing)
    lower_builtin(function, *[LanesType] * count)(lambda _, b, __, numbers: emit(b, *numbers))


def _common(kinds: Any) -> Any:
    if all(isinstance(kind, LanesType | types.Float | types.Integer) for kind in kinds):
        return next((kind for kind in kinds if isinstance(kind, LanesType)), types.float64)
    return None


def _bits(builder: Any, test: Any) -> Any:
    """Extended by their sign, so that a test which holds everywhere gives `EVERY_LANE`."""
    if isinstance(test.type, ir.VectorType):
        test = builder.bitcast(test, ir.IntType(test.type.count))
    return builder.sext(test, ir.IntType(64))


def _comparison(symbol: str) -> Callable[..., Any]:
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, a, b: _bits(builder, compare(builder, symbol, a, b))


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _teach(getattr(operator, _name), 2, getattr(ir.IRBuilder, _instruction))
    _teach(getattr(operator, f"i{_name}"), 2, getattr(ir.IRBuilder, _instruction))
for _name, _symbol in dict(lt="<", le="<=", eq="==", ne="!=", ge=">=", gt=">").items():  # noqa: C408
    _teach(getattr(operator, _name), 2, _comparison(_symbol), types.int64)
_teach(operator.neg, 1, ir.IRBuilder.fneg)
_teach(float, 1, lambda _builder, number: number)
_teach(abs, 1, lambda builder, number: call_llvm(builder, "fabs", number))
_teach(math.sqrt, 1, lambda builder, number: call_llvm(builder, "sqrt", number))


@primitive(overflowed, lambda number: types.int64(_common([number])))
def _overflowed(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    size = call_llvm(builder, "fabs", *arguments)
    return _bits(builder, builder.fcmp_unordered("==", size, size.type(math.inf)))


@primitive(where, lambda test, *numbers: _common(numbers)(test, *[_common(numbers)] * 2))
def _where(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (test, chosen, other), kind = arguments, signature.return_type
    if isinstance(kind, LanesType) and isinstance(signature.args[0], types.Integer):
        bits = builder.trunc(test, ir.IntType(kind.count))
        test = builder.bitcast(bits, ir.VectorType(ir.IntType(1), kind.count))
    else:
        test = context.cast(builder, test, signature.args[0], types.boolean)
    return builder.select(test, chosen, other)
