"""Digests of what a kernel is made from: its code, and the code and constants that this reaches.

They are taken from the objects in memory, which are what Numba compiles. A file on disk may have
been edited since it was imported, and a notebook's cell has no file.
"""

import dis
import enum
import functools
import hashlib
import inspect
import struct
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

MARK = "_tilewalk_mark"
"""The attribute in which `@part`, `@step` and `@noinline` leave their names."""

VERSIONED = (*sys.stdlib_module_names, "numpy", "numba", "scipy")
"""What these hold is settled by the versions that name the cache's folder."""

LOAD_GLOBAL, RAISE = dis.opmap["LOAD_GLOBAL"], dis.opmap["RAISE_VARARGS"]


def mark_of(definition: Any) -> str | None:
    mark: str | None = vars(definition).get(MARK)
    return mark


def is_own(definition: Any) -> bool:
    """Whether a function or class belongs to Tilewalk's core."""
    return str(definition.__module__).startswith("tilewalk_core.")


def is_versioned(module: str | None) -> bool:
    return str(module).partition(".")[0] in VERSIONED or str(module).startswith(__package__)


class Fingerprints:
    """Equal for two values, in any two processes, only if they compile alike."""

    def __init__(self) -> None:
        self.definitions: dict[Any, str] = {}
        """The digest of each function and class that has been met."""

    def of(self, value: Any) -> str:
        return hashlib.sha256(repr(self._describe(value)).encode()).hexdigest()

    def _describe(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if isinstance(value, tuple):
            return [self._definition(type(value)), *map(self._describe, value)]
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        if isinstance(value, np.ndarray):
            return repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, enum.Enum):
            return self._definition(type(value)), value.name
        if isinstance(value, np.generic):  # whose repr depends on NumPy's print options
            return value.dtype.str, value.tobytes()
        if isinstance(value, int | float | complex | str | bytes | range | slice | np.dtype | None):
            return repr(value)
        if isinstance(value, property):
            return self._describe(value.fget)
        if callable(value):  # a builtin, or a function under a decorator such as Numba's own
            name = getattr(value, "__module__", None), getattr(value, "__name__", None)
            settings = getattr(value, "targetoptions", {}).get("fastmath")
            return name, repr(settings), self._describe(getattr(value, "__wrapped__", None))
        return type(value).__name__  # compiled code cannot read it

    def _definition(self, definition: Any) -> str:
        if definition not in self.definitions:
            name = self.definitions[definition] = f"{definition.__module__}.{definition.__name__}"
            if not is_versioned(definition.__module__):
                contents = self._class if isinstance(definition, type) else self._function
                described = name, mark_of(definition), list(contents(definition))
                self.definitions[definition] = self.of(repr(described))
        return self.definitions[definition]

    def _class(self, cls: Any) -> Iterator[Any]:
        if issubclass(cls, enum.Enum):
            yield from ((member.name, self._describe(member.value)) for member in cls)
        elif issubclass(cls, tuple):
            yield self._describe(cls.__new__.__defaults__ if hasattr(cls, "_fields") else None)
            for base in cls.__mro__[:-2]:
                members = sorted(item for item in vars(base).items() if item[0][:2] != "__")
                yield from ((name, self._describe(member)) for name, member in members)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        instructions, names, attributes = _read(function.__code__, function.__code__.co_filename)
        keywords = tuple((function.__kwdefaults__ or {}).items())
        yield instructions, self._describe((function.__defaults__, keywords))
        outer = inspect.getclosurevars(function).nonlocals if function.__closure__ else {}
        for value in [*map(function.__globals__.get, names), *outer.values()]:
            yield self._reached(value, attributes, ())

    def _reached(self, value: Any, attributes: list[str], parents: tuple[Any, ...]) -> Any:
        """Of a module, only the names that the code mentions count."""
        if not isinstance(value, ModuleType):
            return self._describe(value)
        if is_versioned(value.__name__) or value in parents:
            return value.__name__
        members = map(vars(value).get, attributes)
        return [self._reached(member, attributes, (*parents, value)) for member in members]


@functools.cache
def _read(code: CodeType, file: str) -> tuple[str, list[str], list[str]]:
    """What some code does, whatever its comments and place, and its globals and attributes."""
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    does: list[Any] = [counts, code.co_flags, code.co_code, code.co_exceptiontable]
    does += code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    names: list[str] = []
    attributes = list(code.co_names)
    for position, operation, argument in _instructions(code):
        if operation in dis.hasconst:
            constant = code.co_consts[argument]
            if isinstance(constant, CodeType):
                constant, inner_names, inner_attributes = _read(constant, file)
                names, attributes = names + inner_names, attributes + inner_attributes
            does.append(
                sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
            )
        elif operation == LOAD_GLOBAL:
            names.append(code.co_names[argument >> 1])
        elif operation == RAISE:  # the error tells where it was raised
            does.append((file, list(code.co_positions())[position]))
    return repr(does), names, attributes


def _instructions(code: CodeType) -> Iterator[tuple[int, int, int]]:
    """Each one's position, operation and argument. `dis.get_instructions` is ten times slower."""
    carried = 0
    for position, (operation, argument) in enumerate(struct.iter_unpack("BB", code.co_code)):
        if operation == dis.EXTENDED_ARG:
            carried = (carried | argument) << 8
        elif operation:  # or it is padding
            yield position, operation, carried | argument
            carried = 0
