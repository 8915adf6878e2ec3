"""Grading a whole class offline."""

from collections.abc import Iterator
from pathlib import Path

from tilewalk.errors import InvalidInput
from tilewalk.files import DOCUMENT_SUFFIXES
from tilewalk.grading.graders import Offline, grade_submission
from tilewalk.grading.sandbox import Sandbox
from tilewalk.grading.submission import CLUTTER, Submission
from tilewalk_core.grading import Assignment
from tilewalk_core.grading.gradebook import Attempt


def submissions_in(folder: Path) -> dict[str, Submission]:
    """Each student has a folder or a file of answers, named with their id."""
    found: dict[str, Submission] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in CLUTTER:
            continue
        if path.is_symlink() or not (path.is_dir() or path.suffix.lower() in DOCUMENT_SUFFIXES):
            raise InvalidInput(str(path), "is neither a folder nor answers; unpack or remove it")
        if (student := path.name if path.is_dir() else path.stem) in found:
            raise InvalidInput(str(path), f"is a second submission of {student!r}; keep one")
        found[student] = Submission(path)
    if not found:
        raise InvalidInput(str(folder), "holds no submissions")
    return found


def grade_class(
    assignment: Assignment, submissions: dict[str, Submission], sandbox: Sandbox
) -> Iterator[Attempt]:
    grader = Offline(assignment)
    for student, submission in submissions.items():
        result = grade_submission(grader, submission, [student], sandbox)
        yield Attempt("", student, None, "succeeded", result)
