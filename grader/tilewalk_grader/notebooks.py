"""The code cells of a notebook."""

from pathlib import Path
from typing import Any

from tilewalk_core.grading.answers import Unusable
from tilewalk_core.grading.hand_in import HandIn
from tilewalk_grader.errors import FileError
from tilewalk_grader.files.notebooks import read_cells
from tilewalk_grader.listing import unreadable
from tilewalk_grader.reading import bounded
from tilewalk_grader.runner.sources import counted_cells
from tilewalk_grader.submission import Submission

HARMLESS_VALUES = 100_000


def cells_of(submission: Submission, hand_in: HandIn) -> dict[str, Any]:
    """For the runner's job, since the course's Python has nothing to read a notebook with."""
    file = submission.code_file(hand_in.file)
    if file.suffix.lower() != ".ipynb":
        return {}
    return {"cells": counted_cells(submission.read_once(all_cells, file), hand_in.definition)}


def all_cells(file: Path) -> Any:
    """The kind and text of each. Pictures make it large, but only many values make it costly."""
    try:
        if sum(map(file.read_bytes().count, b",[{")) <= HARMLESS_VALUES:
            return read_cells(str(file))
        return bounded(read_cells, [str(file)], file, "clear its outputs")
    except OSError as error:
        raise unreadable(error) from None
    except FileError as error:
        raise Unusable(f"{file.name} {error.errors[0].message}.") from None
