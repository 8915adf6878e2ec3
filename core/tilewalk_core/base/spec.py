"""The base of every spec, and the field types that specs share."""

import difflib
import hashlib
import inspect
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self, Union, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    Tag,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails, core_schema

from tilewalk_core.base.docstrings import field_docstring
from tilewalk_core.base.errors import Fault, InvalidSpec, PartError, Place, dotted

HAVE_KINDS = ("environment", "approximator", "algorithm", "policy", "optimizer", "iteration")
MOST_FAULTS = 20
NUMBER_FAULTS = ("int_parsing", "int_from_float", "int_type", "float_parsing", "float_type")
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
UNSTORABLE_MESSAGE = "text must not hold a NUL character or a lone surrogate"


def storable(text: str) -> str:
    if UNSTORABLE.search(text):
        raise ValueError(UNSTORABLE_MESSAGE)
    return text


def quoted(value: object) -> str:
    """A caller's value for a message: short, and safe to store and to encode."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggestion(name: object, known: Iterable[str], cutoff: float = 0.5) -> str:
    """The nearest known name, or all of them when none is near."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name)[:100].lower(), names, n=1, cutoff=cutoff)
    return f"did you mean '{nearest[0]}'?" if nearest else f"expected one of: {', '.join(names)}"


Text = Annotated[str, Field(max_length=200), AfterValidator(storable)]
Count = Annotated[int, Field(ge=1, le=10**12)]
Index = Annotated[int, Field(ge=0, le=10**12)]
Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Seed = Annotated[int, Field(ge=0, le=2**63 - 1)]
NameOrIndex = Annotated[
    int | str,
    GetPydanticSchema(
        lambda _, handler: core_schema.union_schema(
            [handler(Index), core_schema.str_schema(max_length=200)],
            mode="left_to_right",
            custom_error_type="name_or_index",
            custom_error_message="must be a name, or a whole number from 0",
        )
    ),
]


def left_out_at(default: Any) -> Any:
    """A field that dumps leave out while it has this default.

    Students' cases hold dumps, and bundles that are in use refuse fields that they do not know.
    """
    return Field(default, exclude_if=lambda value: value is default or value == default)


class SharedList(list[Any]):
    """One field's value in many configs of a sweep. It may be long, so it is hashed only once."""

    digest = b""


class Spec(BaseModel):
    """Settings as callers write them: unchangeable, finite, and with no unknown field."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        defer_build=True,
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # To read docstrings, Pydantic asks `inspect` whose file this is. That would search every
        # loaded module, again for each of our files, which slows every start.
        if file := getattr(sys.modules.get(cls.__module__), "__file__", None):
            inspect.modulesbyfile[file] = cls.__module__

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _stop_at_first_fault(schema)
        return schema

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        shown = handler(schema)
        properties = handler.resolve_ref_schema(shown).get("properties", {})
        for name, field in cls.model_fields.items():
            if (key := field.alias or name) in properties and (text := field_docstring(cls, name)):
                properties[key].setdefault("description", text)
        return shown

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate plain data, or raise a `InvalidSpec` that names each bad field."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            details = error.errors(include_url=False)[:MOST_FAULTS]
            raise InvalidSpec.of(faults_of(details, data)) from None

    @classmethod
    def field_names(cls) -> dict[str, Any]:
        """Each field's type, by the name that callers write."""
        return _FIELD_NAMES.get(cls) or _FIELD_NAMES.setdefault(
            cls, {field.alias or name: field.annotation for name, field in cls.model_fields.items()}
        )

    @model_validator(mode="before")
    @classmethod
    def _refuse_strangers(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known, faults = cls.field_names(), []
            for name, value in data.items():
                if name not in known:
                    shown = quoted(name).strip("'")
                    faults.append(Fault(shown, f"unknown field; {suggestion(name, known)}"))
                elif isinstance(value, bool) and not _takes_bool(known[name]):
                    faults.append(Fault(name, "must not be true or false"))
                if len(faults) == MOST_FAULTS:
                    break
            if faults:
                raise InvalidSpec.of(faults)
        return data

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. The changes are trusted, not validated."""
        fields = {name: vars(self)[name] for name in type(self).model_fields}
        copy = self.model_copy(update=fields | changes)
        for cached in vars(copy).keys() - fields.keys():
            del vars(copy)[cached]
        return copy

    @cached_property
    def digest(self) -> str:
        """Equal for equal settings, which makes it a cache key."""
        fields = type(self).model_fields
        lists = {x: getattr(self, x) for x in fields if isinstance(getattr(self, x), list)}
        digest = hashlib.sha256(self.model_dump_json(exclude=set(lists)).encode())
        for name, items in lists.items():
            known = items.digest if isinstance(items, SharedList) else b""
            known = known or hashlib.sha256(self.model_dump_json(include={name}).encode()).digest()
            if isinstance(items, SharedList):
                items.digest = known
            digest.update(known)
        return digest.hexdigest()


_FIELD_NAMES: dict[type[Spec], dict[str, Any]] = {}


def _stop_at_first_fault(schema: Any) -> None:
    """In a list or object that may be long: a million faults would take gigabytes to describe."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "dict") and schema.get("max_length", math.inf) > 1000:
            schema["fail_fast"] = True
        schema = [inner for name, inner in schema.items() if name != "default"]
    if isinstance(schema, list | tuple):
        for inner in schema:
            _stop_at_first_fault(inner)


def _takes_bool(annotation: Any) -> bool:
    return annotation in (bool, Any) or any(map(_takes_bool, get_args(annotation)))


def kind_of(spec: type[Spec]) -> str:
    """The name that selects this spec in a `kind` field."""
    kind: str = spec.model_fields["kind"].default
    return kind


def one_of(specs: Sequence[type[Spec]]) -> Any:
    """The type of a field that holds any of `specs`, told apart by `kind`."""
    kinds: dict[str, type[Spec]] = {}
    for spec in specs:
        require_complete(spec)
        if (first := kinds.setdefault(kind_of(spec), spec)) is not spec:
            taken = f"the kind '{kind_of(spec)}' is taken by {first.__name__}"
            raise PartError.at(Place.of(spec), f"{taken}; give this class a `kind` of its own")
    return Annotated[Union[tuple(specs)], Field(discriminator="kind")]  # noqa: UP007


def require_complete(spec: type[Spec]) -> None:
    if missing := sorted(spec.__abstractmethods__):
        calls = ", ".join(f"{name}()" for name in missing)
        raise PartError.at(Place.of(spec), f"must define {calls}")
    kind = spec.model_fields.get("kind")
    if kind is None or kind.default not in get_args(kind.annotation):
        example = 'kind: Literal["my_name"] = "my_name"'
        raise PartError.at(Place.of(spec), f"needs a field such as `{example}`, the name twice")


def by_shape(expected: str, **shapes: Any) -> Any:
    """The type of a field that may be a `scalar`, a `list` or an `object`.

    Only the alternative of the shape given is tried, so a bad value gets one message.
    """

    def shape_of(value: object) -> str:
        if isinstance(value, Mapping | BaseModel):
            return "<object>"
        return "<list>" if isinstance(value, list | tuple) else "<scalar>"

    choices = tuple(Annotated[choice, Tag(f"<{shape}>")] for shape, choice in shapes.items())
    picker = Discriminator(
        shape_of, custom_error_type="shape", custom_error_message=f"must be {expected}"
    )
    return Annotated[Union[choices], picker]  # noqa: UP007


def by_depth(expected: str, *depths: int) -> Any:
    """The type of a field that holds numbers in lists, nested to any one of these depths."""

    def depth_of(value: object) -> str:
        depth = 0
        while isinstance(value, list | tuple):
            depth, value = depth + 1, value[0] if value else None
        return f"<{max(depth, depths[0])}>"

    def nested(depth: int) -> Any:
        inner = nested(depth - 1) if depth > 1 else float
        return Annotated[list[inner], Field(min_length=1)]  # type: ignore[valid-type]

    choices = tuple(Annotated[nested(depth), Tag(f"<{depth}>")] for depth in depths)
    picker = Discriminator(
        depth_of, custom_error_type="shape", custom_error_message=f"must be {expected}"
    )
    return Annotated[Union[choices], picker]  # noqa: UP007


def faults_of(details: Sequence[ErrorDetails], data: object) -> list[Fault]:
    """Pydantic's errors about `data`, with the caller's own paths and a fix where one is known."""
    faults = []
    for detail in details:
        field, context = _path(detail["loc"], data), detail.get("ctx", {})
        cause = context.get("error")
        if isinstance(cause, InvalidSpec):
            faults += [Fault(dotted(field, inner), text) for inner, text in cause.faults]
        elif detail["type"] == "union_tag_invalid":
            tag, kinds = context["tag"], re.findall(r"'(\w+)'", context["expected_tags"])
            message = f"unknown kind {quoted(tag)}; {suggestion(tag, kinds)}"
            faults.append(Fault(dotted(field, "kind"), message))
        elif detail["type"] == "union_tag_not_found":
            faults.append(Fault(dotted(field, "kind"), "is required; the catalog lists the kinds"))
        elif detail["type"] == "string_unicode":
            faults.append(Fault(field, UNSTORABLE_MESSAGE))
        elif detail["type"] in ("too_long", "too_short"):
            most = detail["type"] == "too_long"
            count = context["max_length" if most else "min_length"]
            bound = (
                f"at {'most' if most else 'least'} {count:,} {'item' if count == 1 else 'items'}"
            )
            given = context.get("actual_length")
            faults.append(Fault(field, f"must have {bound}" + f"; it has {given}" * bool(given)))
        elif detail["type"] in NUMBER_FAULTS:
            wanted = "a whole number" if detail["type"].startswith("int") else "a number"
            faults.append(Fault(field, f"must be {wanted}, not {quoted(detail['input'])}"))
        elif detail["type"] == "missing":
            faults.append(Fault(field, "is required"))
        elif detail["type"] in ("model_type", "model_attributes_type", "dict_type"):
            given = detail["input"]
            is_part = field.rpartition(".")[2] in HAVE_KINDS and isinstance(given, str)
            fix = "; a kind's name goes in its field 'kind'" if is_part else ""
            faults.append(Fault(field, f"must be an object, not {quoted(given)}{fix}"))
        else:
            message = str(cause) if isinstance(cause, ValueError) else detail["msg"]
            faults.append(Fault(field, re.sub(r"^\w+ should", "must", message)))
    return faults


def _path(location: tuple[int | str, ...], data: Any) -> str:
    """A dotted path without the tags that Pydantic inserts for each union it passes."""
    steps: list[int | str] = []
    kind_passed = False
    for step in location:
        if step in ("<scalar>", "<list>", "<object>", "<1>", "<2>", "<3>", "[key]"):
            continue
        if isinstance(data, dict) and not kind_passed and step == data.get("kind"):
            kind_passed = True
            continue
        steps.append(quoted(step).strip("'"))
        kind_passed = False
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
    return dotted(*steps)
