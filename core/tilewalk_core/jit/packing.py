"""Parts written out as 64-bit words, which is how a kernel receives them.

In compiled code such a part is one pointer, and reading a field is one load. Numba would copy a
named tuple whole at every call, and generating that code takes it longer than all the arithmetic.
"""

import struct
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from tilewalk_core.base.arrays import aligned_zeros
from tilewalk_core.base.errors import PartError, Place
from tilewalk_core.base.spec import Spec
from tilewalk_core.jit.fingerprints import is_versioned
from tilewalk_core.jit.lanes import Lanes

Item = TypeVar("Item")
FIELDS = "a field holds a number, a NumPy array of numbers, a part, or a tuple of these"

Structure = Any
"""A number's class, or a tuple of a class and its details. None for what no kernel can take."""


class Packed(Generic[Item]):
    """Parts of one type. Compiled code may index it and take its length, and shares its arrays."""

    def __init__(self, *items: Item) -> None:
        self.items = items
        self.structure = structure_of(items[0])
        if any(structure_of(item) != self.structure for item in items[1:]):
            raise TypeError("packed parts must all have one type")
        words = [len(items), *words_of(items)]
        self._words = aligned_zeros(len(words)).view(np.int64)
        self._words[:] = words
        self.address = self._words.ctypes.data

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, number: int) -> Item:
        return self.items[number]


def structure_of(value: Any) -> Structure:
    """What Numba's type of a value depends on, found far quicker than `numba.typeof`."""
    if isinstance(value, Lanes):
        return (Lanes, len(value))
    if isinstance(value, tuple):
        fields = tuple(map(structure_of, value))
        if None not in fields:
            return (type(value), *fields)
        if hasattr(value, "_fields"):
            raise _unfit_field(value, fields.index(None))
    elif isinstance(value, np.ndarray) and (item := _item_of(value.dtype)):
        return (np.ndarray, item, value.ndim, value.flags.c_contiguous, value.flags.writeable)
    elif isinstance(value, Packed):
        return (Packed, value.structure)
    elif isinstance(value, float | int | np.floating | np.integer | np.bool_):
        return type(value)
    return None


def _item_of(dtype: np.dtype[Any]) -> Structure:
    if dtype.names == ("lanes",):
        return (Lanes, *dtype["lanes"].shape)
    return dtype.str if dtype.kind in "biufc" else None


def _unfit_field(part: Any, position: int) -> PartError:
    value, field = part[position], part._fields[position]
    kind = f"array of {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
    if value is None:
        kind = "None (has a build() no return?)"
    elif isinstance(value, tuple):
        kind = f"tuple of {', '.join(sorted({type(item).__name__ for item in value}))}"
    elif not is_versioned(type(value).__module__) and not isinstance(value, Spec):
        return PartError.at(Place.of(type(value)), f"{kind} must be a NamedTuple marked with @part")
    return PartError.at(
        Place.of(type(part)), f"the field '{field}' cannot hold this {kind}; {FIELDS}"
    )


def words_of(values: Sequence[Any]) -> list[int]:
    words: list[int] = []
    for value in values:
        if isinstance(value, tuple):
            words += words_of(value)
        elif isinstance(value, np.ndarray):  # as in Numba's model of an array, with no owner
            words += 0, 0, value.size, value.itemsize, value.ctypes.data
            words += value.shape + value.strides
        elif isinstance(value, Packed):
            words.append(value.address)
        elif isinstance(value, float | np.floating):
            words += struct.unpack("q", struct.pack("d", value))
        else:
            words.append(int(value.astype(np.int64) if isinstance(value, np.uint64) else value))
    return words
