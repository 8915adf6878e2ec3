"""The one place that reads users' files. What cannot be read with certainty is a `FileError`."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tilewalk.errors import FileError
from tilewalk.files.documents import PARSERS

if TYPE_CHECKING:
    from tilewalk_core.arrays import Floats

DOCUMENT_SUFFIXES = tuple(PARSERS)
CURVE_SUFFIXES = (".csv", ".tsv", ".txt", ".npy")


def read_document(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A spec, an assignment or answers, from JSON, YAML or TOML, as the data that JSON holds."""
    with _reading(path, DOCUMENT_SUFFIXES) as (suffix, content):
        text = _text(content)
        if not text.strip():
            raise ValueError("is empty")
        document = PARSERS[suffix](text)
        if not isinstance(document, dict):
            raise ValueError(f"must hold named fields at its top level, not {document!r:.40}")
        return document


def read_curves(
    path: str | os.PathLike[str], points: Sequence[int], runs: int, metric: str = "value"
) -> "Floats":
    """Learning curves from CSV or .npy, of shape (runs, points), whichever way round they lie.

    `points` are the episodes (or steps) that the curves must have. `metric` picks the values from
    a long table, which has a row for each run and episode.
    """
    from tilewalk.files import curves

    with _reading(path, CURVE_SUFFIXES) as (suffix, content):
        if suffix == ".npy":
            return curves.from_npy(content, points, runs)
        return curves.from_table(_text(content), points, runs, metric)


def read_array(path: str | os.PathLike[str]) -> "Floats":
    """Numbers from .npy, in whatever shape they have."""
    from tilewalk.files import curves

    with _reading(path, (".npy",)) as (_suffix, content):
        return curves.npy_numbers(content)


@contextmanager
def _reading(path: str | os.PathLike[str], suffixes: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """A file's suffix and bytes. A `ValueError` in the block becomes a fault of the file."""
    file = Path(path)
    try:
        content = file.read_bytes()
        if file.suffix.lower() not in suffixes:
            raise ValueError(f"its name must end in one of {', '.join(suffixes)}")
        yield file.suffix.lower(), content
    except OSError as error:
        raise FileError(str(path), f"cannot be read: {error.strerror}") from None
    except RecursionError:
        raise FileError(str(path), "is nested too deeply") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        reason = f"line {line}: the byte 0x{error.object[error.start]:02x} is not UTF-8"
        raise FileError(str(path), f"{reason}; save the file as UTF-8") from None
    except ValueError as error:
        raise FileError(str(path), str(error)) from None


def _text(content: bytes) -> str:
    return io.StringIO(content.decode("utf-8-sig"), newline=None).read()
