"""How compiled code reads the words that `jit/packing.py` writes."""

import functools
import operator
from itertools import accumulate, count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from tilewalk_core.jit.compiler import slips
from tilewalk_core.jit.compiler.calls import method_of
from tilewalk_core.jit.compiler.lanes import LanesType
from tilewalk_core.jit.lanes import Lanes
from tilewalk_core.jit.packing import Packed, Structure

WORD = ir.IntType(64)


class _PartType(types.Type):  # type: ignore[misc]
    def __init__(self, cls: Any, fields: list[types.Type]) -> None:
        *offsets, self.words = accumulate(map(_word_count, fields), initial=0)
        self.cls = cls
        self.fields = dict(zip(cls._fields, zip(fields, offsets, strict=True), strict=True))
        # Numba compares types by name, and a notebook may define two classes of one name.
        super().__init__(f"{cls.__name__}_{next(_type_numbers)}")


_type_numbers = count()


class _PackedType(types.Type):  # type: ignore[misc]
    def __init__(self, item: types.Type) -> None:
        self.item = item
        super().__init__(f"Packed_{item}")


@functools.cache
def type_of(structure: Structure) -> types.Type:
    """Numba's type for values of that structure."""
    if isinstance(structure, type):
        number = next(
            kind for kind in (np.generic, bool, int, float) if issubclass(structure, kind)
        )
        return numba.typeof((structure if number is np.generic else number)(0))
    cls, *details = structure
    if cls is Lanes:
        return LanesType(*details)
    if cls is np.ndarray:
        dtype, ndim, contiguous, writeable = details
        of_numbers = isinstance(dtype, str)  # LLVM would expect lanes to align to their whole size
        item = numba.from_dtype(np.dtype(dtype)) if of_numbers else type_of(dtype)
        layout = "C" if contiguous else "A"
        return types.Array(item, ndim, layout, readonly=not writeable, aligned=of_numbers)
    fields = list(map(type_of, details))
    if cls is Packed:
        return _PackedType(*fields)
    return _PartType(cls, fields) if hasattr(cls, "_fields") else types.Tuple(fields)


def _word_count(kind: Any) -> int:
    if isinstance(kind, _PartType):
        return kind.words
    if isinstance(kind, types.BaseTuple):
        return sum(map(_word_count, kind))
    if isinstance(kind, LanesType):
        return kind.count
    return 5 + 2 * kind.ndim if isinstance(kind, types.Array) else 1


def read(context: Any, builder: Any, kind: Any, words: Any, offset: int) -> Any:
    if isinstance(kind, types.BaseTuple):
        offsets = accumulate(map(_word_count, kind), initial=offset)
        places = zip(kind, offsets, strict=False)
        items = [read(context, builder, item, words, at) for item, at in places]
        return context.make_tuple(builder, kind, items)
    place = builder.gep(words, [WORD(offset)], inbounds=True)
    if isinstance(kind, _PartType):
        return place
    number = types.float64 if isinstance(kind, types.Float) else types.int64
    stored = kind if isinstance(kind, types.Array | _PackedType | LanesType) else number
    pointer = builder.bitcast(place, context.get_value_type(stored).as_pointer())
    value = builder.load(pointer, align=8)
    # No kernel writes here, so the compiler may load a word once, or again, as suits it.
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return context.cast(builder, value, stored, kind)


@register_model(_PartType)
@register_model(_PackedType)
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, WORD.as_pointer())


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _PartType

    def generic_resolve(self, part: _PartType, name: str) -> Any:
        found = part.fields[name][0] if name in part.fields else method_of(part.cls, name, part)
        if found is None:
            raise slips.unknown_member(part.cls, name)
        return found


@lower_getattr_generic(_PartType)
def _field(context: Any, builder: Any, part: _PartType, words: Any, name: str) -> Any:
    kind, offset = part.fields[name]
    return read(context, builder, kind, words, offset)


@type_callable(len)
def _type_len(_context: Any) -> Any:
    return lambda packed: types.int64 if isinstance(packed, _PackedType) else None


@lower_builtin(len, _PackedType)
def _len(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return read(context, builder, types.int64, arguments[0], 0)


@type_callable(operator.getitem)
def _type_item(_context: Any) -> Any:
    return lambda packed, number: packed.item if isinstance(packed, _PackedType) else None


@lower_builtin(operator.getitem, _PackedType, types.Integer)
def _item(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words, number = arguments
    offset = builder.add(builder.mul(number, WORD(signature.return_type.words)), WORD(1))
    return builder.gep(words, [offset], inbounds=True)
