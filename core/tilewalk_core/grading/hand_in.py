"""Where in a student's files the answer to a question is. The service only passes this on."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from tilewalk_core.errors import Refusal
from tilewalk_core.spec import Spec

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=100)]
FILE = r"^[A-Za-z0-9_][A-Za-z0-9_.-]*\.(py|json|yaml|yml|toml|csv|tsv|txt|npy)$"
CALLABLE = r"^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)?$"


class HandIn(Spec):
    """A file that holds the answer, or code that `tilewalk grade` calls for it."""

    file: Annotated[str, Field(pattern=FILE, max_length=100)]
    """Its name, without a folder."""
    call: Annotated[str, Field(pattern=CALLABLE, max_length=200)] | None = None
    """In a .py file: a function, an RL-Glue agent's class, or `Class.method`."""
    names: Annotated[dict[Identifier, Identifier], Field(max_length=50)] = {}
    """The code's own names for what it is given, as in `{"lr": "alpha"}`."""
    seconds: Annotated[int, Field(ge=1, le=600)] = 3
    """The processor time that the code may take for all the cases, loading included."""
    megabytes: Annotated[int, Field(ge=50, le=100_000)] = 300
    """The memory that it may take beyond Python's and NumPy's own."""

    @model_validator(mode="after")
    def _code_is_called(self) -> Self:
        if self.file.endswith(".py") and self.call is None:
            raise Refusal("call", f"is required: name the function or class in {self.file}")
        if self.call and not self.file.endswith(".py"):
            raise Refusal("call", "needs a `file` whose name ends in .py")
        return self
