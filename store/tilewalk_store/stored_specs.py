"""A spec that was accepted, and that this installation can no longer read."""

from collections.abc import Iterator
from contextlib import contextmanager

from tilewalk_core.base.errors import InvalidSpec


class UnreadableSpec(InvalidSpec):
    """No fault of the request that met it. A package that added parts has probably been removed."""


@contextmanager
def reading_stored_spec() -> Iterator[None]:
    try:
        yield
    except InvalidSpec as error:
        fix = "the operator must install the package that defines its parts"
        raise UnreadableSpec("", f"the stored spec cannot be read: {error}; {fix}") from None
