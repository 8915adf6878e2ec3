"""Parts and steps: ordinary Python that compiled code can call.

A part is a `NamedTuple` of numbers, arrays and other parts, with methods. A step is a plain
function. Compiled, both are inlined into the kernel, count no references and cannot allocate:
whatever memory they need is made beforehand and held in a field.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tilewalk_core.base.errors import PartError, Place
from tilewalk_core.jit.fingerprints import MARK, mark_of

Part = TypeVar("Part", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])

new_steps: list[Callable[..., Any]] = []
"""Those that the compiler has yet to be told of."""


def step(function: Function) -> Function:
    """Make a function callable from compiled code."""
    if not inspect.isfunction(function):
        raise PartError.at(Place.of(function), "@step is for functions; a class takes @part")
    setattr(function, MARK, mark_of(function) or "step")
    new_steps.append(function)
    return function


def noinline(method: Function) -> Function:
    """Compile a part's method once and call it, where a copy at every use would gain nothing."""
    setattr(method, MARK, "noinline")
    return method


def part(cls: Part) -> Part:
    """Make the methods of a `NamedTuple` callable from compiled code."""
    if inspect.isfunction(cls):
        raise PartError.at(Place.of(cls), "@part is for classes; a function takes @step")
    if not (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        fix = f"write `class {cls.__name__}(NamedTuple)`, with fields in place of `__init__`"
        raise PartError.at(Place.of(cls), f"a part must be a NamedTuple; {fix}")
    setattr(cls, MARK, "part")
    return cls


def rarely(condition: Any) -> Any:
    """For `if rarely(…):`. The compiler then keeps its registers for the usual path."""
    return condition


def unsigned(index: Any) -> Any:
    """An index known not to be negative, which spares compiled code the wrap-around test."""
    return index


Size = int | tuple[bool, ...]
"""A count made by `fixed`, to be read with `size_of`."""


def fixed(count: int, most: int = 8) -> Size:
    """Carry a small count in a value's type, so that loops over it are unrolled.

    Each count up to `most` is compiled apart; larger ones share one kernel.
    """
    return (False,) * count if 0 < count <= most else count


def size_of(size: Size) -> int:
    return size if isinstance(size, int) else len(size)


def with_item(items: Any, position: int, item: Any) -> Any:
    """A tuple with one item replaced: how compiled code fills one. An array is changed in place."""
    if isinstance(items, tuple):
        return (*items[:position], item, *items[position + 1 :])
    items[position] = item
    return items


def as_floats(numbers: tuple[Any, ...]) -> tuple[float, ...]:
    return tuple(map(float, numbers))


def high_product(bits: np.uint64, count: int) -> int:
    """⌊bits · count / 2⁶⁴⌋"""
    return int(bits) * int(count) >> 64
