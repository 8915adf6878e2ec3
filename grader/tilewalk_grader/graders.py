"""Grading a submission, here or on a service. Either way the same code deals and marks."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from pydantic import TypeAdapter, ValidationError

from tilewalk_core.grading import Assignment, Result, Student
from tilewalk_core.grading.hand_in import is_code
from tilewalk_core.grading.handouts import HandedIn, Handout, grade_as_seen
from tilewalk_grader.collecting import EXAMPLE, Collector, Sheet, by_code
from tilewalk_grader.errors import InvalidInput
from tilewalk_grader.history import History
from tilewalk_grader.sandbox import Sandbox
from tilewalk_grader.submission import Submission

Data = dict[str, Any]
BY_HAND = ("trace", "features", "exact")
LONGEST_PROBLEM = 10_000
STUDENT = TypeAdapter(Student)


class Grader(Protocol):
    def problems(self, student: str) -> Data:
        """With the hidden cases."""

    def grade(self, student: str, answers: Data) -> Result: ...


class Offline:
    """`file` is the assignment's. The problems that are handed out are kept beside it."""

    def __init__(self, assignment: Assignment, file: Path, hands_out: bool = False) -> None:
        self._assignment, self._hands_out = assignment, hands_out
        self._history = History(file, assignment)
        self._seen: dict[str, list[Handout]] = {}

    def problems(self, student: str) -> Data:
        return dict(self._example) if student == EXAMPLE else self._shown(student)

    def grade(self, student: str, answers: Data) -> Result:
        return grade_as_seen(self._assignment, HandedIn(student, answers, self._handouts(student)))

    @cached_property
    def _example(self) -> Data:
        """Every student's code is first run on it."""
        return self._shown(EXAMPLE)

    def _shown(self, student: str) -> Data:
        return {"student": student} | self._assignment.shown(self._handouts(student)[-1].problems)

    def _handouts(self, student: str) -> list[Handout]:
        if student not in self._seen:
            earlier = self._history.shown_to(student)
            problems = self._assignment.deal(student, *(each.problems for each in earlier))
            if self._hands_out:
                self._history.hand_out(student, problems)
            self._seen[student] = [*earlier, Handout(self._assignment, problems)]
        return self._seen[student]


def student_id(text: str) -> str:
    try:
        return STUDENT.validate_python(text)
    except ValidationError:
        raise InvalidInput("student", f"{text!r:.60} must be 1 to 200 characters of text") from None


def grade_submission(
    grader: Grader, submission: Submission, students: Sequence[str], sandbox: Sandbox
) -> Result:
    """A group may have answered any member's problems, so its best result counts."""
    sheets = [Sheet(x, grader.problems(x)["questions"]) for x in map(student_id, students)]
    rehearses = any(x["hidden"] and by_code(x, submission) for x in sheets[0].questions)
    examples = grader.problems(EXAMPLE)["questions"] if rehearses else []
    Collector(submission, sandbox).fill(sheets, examples)
    results = [_remarked(grader.grade(x.student, x.answers), x) for x in sheets]
    return max(results, key=lambda result: (result.earned, result.score is not None))


def _remarked(result: Result, sheet: Sheet) -> Result:
    """A platform has nowhere else to show a student a problem of their own to work by hand."""
    for graded, question in zip(result.questions, sheet.questions, strict=False):
        lines = [graded.feedback, *sheet.rehearsals[graded.id].remarks("wrong" in graded.cases)]
        written = question["kind"] in BY_HAND and not is_code(
            (question["hand_in"] or {}).get("file", "")
        )
        if graded.status == "missing" and written and not question["hidden"]:
            problem = json.dumps(question["cases"])[:LONGEST_PROBLEM]
            result.notes += [f"The problem to answer as {graded.id}: {problem}"]
        graded.feedback = "\n".join(lines)
    return result
