"""`min`, `max` and `int` of plain numbers, for each of which Numba would compile a function."""

import functools
import operator
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import ir
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin


def use_quick_builtins(function_ir: Any) -> None:
    for block in function_ir.blocks.values():
        for statement in block.find_insts(ir.Assign):
            read = statement.value
            if isinstance(read, ir.Global) and any(read.value is x for x in (min, max, int)):
                statement.value = ir.Global(read.name, _stand_in(read.value), read.loc)


@functools.cache
def _stand_in(builtin: Any) -> Any:
    """To Numba it is the builtin, with one more way to be called, which is tried first."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = builtin

        def generic(self, given: Any, keywords: Any) -> Any:
            return None if keywords else _signature(builtin, list(map(types.unliteral, given)))

        def get_impl_key(self, _called_with: Any) -> Any:
            return Typing

    @lower_builtin(Typing, types.VarArg(types.Any))
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if builtin is int:
            return context.cast(builder, arguments[0], signature.args[0], signature.return_type)
        first, second = arguments
        comparison = operator.lt if builtin is min else operator.gt
        beats = context.get_function(comparison, types.boolean(*signature.args))
        return builder.select(beats(builder, (second, first)), second, first)  # as Python, for NaN

    usual = cpu_target.typing_context.resolve_value_type(builtin)
    return SimpleNamespace(_numba_type_=types.Function((Typing, *usual.templates)))


def _signature(builtin: Any, given: list[Any]) -> Any:
    if not all(isinstance(kind, types.Integer | types.Float | types.Boolean) for kind in given):
        return None
    if builtin is int and len(given) == 1:
        return (given[0] if isinstance(given[0], types.Integer) else types.intp)(*given)
    if builtin is not int and len(given) == 2 and given[0] == given[1]:
        return given[0](*given)
    return None
