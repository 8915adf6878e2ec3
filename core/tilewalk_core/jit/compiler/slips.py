"""Turns a failure to compile into a few lines that name the file, the line and the slip.

Of an error in a callee, Numba keeps only the text. So a slip travels outward as a line of JSON
within that text, and each function that it passes through adds the place of its own call.
"""

import inspect
import json
import random
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import ir
from numba.core.errors import TypingError

from tilewalk_core.base.errors import Fault, PartError, Place
from tilewalk_core.jit import wording

JIT = Path(__file__).parent.parent
CORE = JIT.parent


class Slip(NamedTuple):
    text: str
    calls: list[Place]
    """The line at which it was found, and then the calls that led there."""
    definition: Place | None = None
    """What that line uses, if the slip may be there instead."""
    in_arguments: bool = False
    """Whether a caller may be at fault, by passing the wrong thing."""

    def error(self) -> Exception:
        return TypingError(f"⟦{json.dumps(self)}⟧")

    @classmethod
    def within(cls, error: Exception) -> "Slip | None":
        if not (found := re.search("⟦(.*?)⟧", str(error))):
            return None
        text, calls, definition, in_arguments = json.loads(found[1])
        return cls(
            text, [Place(*x) for x in calls], definition and Place(*definition), in_arguments
        )


def not_a_part(cls: type) -> Exception:
    text = f"compiled code calls the methods of {cls.__name__}, so write @part above the class"
    return Slip(text, [Place.of(cls)]).error()


def unknown_member(cls: Any, name: str) -> Exception:
    if name == "__call__":
        text = f"{cls.__name__} is not a function; call one of its methods"
    elif hasattr(cls, name):
        text = f"compiled code cannot use '{name}'; make it a field, or a method that takes self"
        if isinstance(value := getattr(cls, name), int | float):
            text += f". A field has a type, as in `{name}: {type(value).__name__} = {value}`"
    else:
        nearest = wording.nearest_member(name, cls)
        text = f"{cls.__name__} has no field or method '{name}'; {nearest}"
    return Slip(text, [], Place.of(cls), in_arguments="expected one of" in text).error()


def check_call(function: Any, arguments: Any, keywords: Mapping[str, Any], method: bool) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        names, given = list(signature.parameters), len(arguments) + len(keywords) - method
        text = f"{function.__name__}({', '.join(names)}) is called with {given} argument"
        text += f"{'s' * (given != 1)}{' after self' * method}: {error}"
        raise Slip(text, [], Place.of(function)).error() from None


def check_types(function_ir: Any, typemap: Mapping[str, types.Type]) -> None:
    """Refuse what has no place in a part, which Numba would compile or fail on with no line."""
    for block in function_ir.blocks.values():
        for statement in block.body:
            if text := _unfit(statement, typemap):
                raise TypingError(str(Slip(text, []).error()), loc=statement.loc)


def _unfit(statement: Any, typemap: Mapping[str, types.Type]) -> str | None:
    if isinstance(statement, ir.SetAttr):
        return wording.UNCHANGEABLE
    kind = typemap.get(statement.target.name) if isinstance(statement, ir.Assign) else None
    owner = getattr(getattr(kind, "typing_key", None), "__self__", None)
    if isinstance(owner, random.Random | np.random.RandomState):
        return wording.UNSEEDED
    if not isinstance(kind, types.List | types.Set | types.DictType | types.LiteralList):
        return None
    if isinstance(statement.value, ir.Global):
        held = type(statement.value.value).__name__
        return f"'{statement.value.name}' is a {held}; {wording.NOT_CONSTANT}"
    return wording.ALLOCATES


def raised_in(function: Any, error: Exception) -> Exception:
    """The error to pass on, when compiling `function` has raised this one."""
    message, word = re.sub(r"\x1b\[[0-9;]*m", "", str(error)), None
    if (slip := Slip.within(error)) is None:
        text, word, in_arguments = wording.read(function, message)
        slip = Slip(text, [], in_arguments=in_arguments)
    place = Place.of(function)
    lines = sorted({line for _, _, line in function.__code__.co_lines() if line})
    named = re.findall(rf'{re.escape(Path(place.file).name)}(?: \(|", line )(\d+)', message)
    likely = [getattr(getattr(error, "loc", None), "line", None), *map(int, named), *lines]
    if not slip.calls and "unify return" in message:
        likely = [*sorted(set(map(int, named))), *lines]
        others = ", ".join(sorted(set(named), key=int))
        slip = slip._replace(text=f"{slip.text} (lines {others})", in_arguments=False)
    places = [place._replace(line=line) for line in likely if line and line in lines]
    place = next((x for x in places if word and re.search(rf"\b{word}\b", x.source())), places[0])
    if "cannot be determined" in message and ":=" in place.source():
        slip = Slip("Numba misreads `:=`; assign on a line of its own", [])
    return slip._replace(calls=[*slip.calls, place]).error()


def explained(error: Exception) -> Exception:
    """What to tell the author of a part, when compiling a kernel has raised this error."""
    if (slip := Slip.within(error)) is None or not slip.calls:
        return error
    within = slip.calls[:-1]  # the last is the kernel itself
    calls = [call for call in within if JIT not in Path(call.file).parents] or slip.calls
    found, definition = calls[0], slip.definition
    outside = [call for call in calls if CORE not in Path(call.file).parents]
    likely = outside or (list(filter(_may_be_new, calls)) if slip.in_arguments else [])
    if definition and _may_be_new(definition) and not _may_be_new(found):
        return PartError.at(definition, slip.text, _quoted(found, "it is used here"))
    if likely and found != likely[0]:  # the core's code has been given the wrong thing
        return PartError.at(likely[0], slip.text, _quoted(found, "the call above fails here"))
    others = [_quoted(call, "this call leads there") for call in likely[1:2] if slip.in_arguments]
    if definition and definition.file != found.file:
        others.append(Fault(str(definition), "it is defined here"))
    return PartError.at(found, slip.text, *others)


def _may_be_new(place: Place) -> bool:
    """Whether it is outside the core, or in a folder that people add to."""
    file = Path(place.file)
    added_to = file.parent.name in ("algorithms", "environments") and file.stem != "checking"
    return added_to or CORE not in file.parents


def _quoted(place: Place, remark: str) -> Fault:
    return Fault(str(place), f"`{place.source()}`: {remark}")
