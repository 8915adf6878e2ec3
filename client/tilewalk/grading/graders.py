"""Grading a submission, here or on a service. Either way the same code deals and marks."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import TypeAdapter, ValidationError

from tilewalk.errors import InvalidInput
from tilewalk.grading.collecting import EXAMPLE, Collector, Sheet, by_code
from tilewalk.grading.sandbox import Sandbox
from tilewalk.grading.submission import Submission
from tilewalk_core.grading import Assignment, Problems, Result, Student

if TYPE_CHECKING:
    from tilewalk import Client

Data = dict[str, Any]
SERVICE_SECONDS = 300
BY_HAND = ("trace", "features", "exact")
LONGEST_PROBLEM = 10_000


class Grader(Protocol):
    def problems(self, student: str) -> Data:
        """With the hidden cases."""

    def grade(self, student: str, answers: Data) -> Result: ...


class Offline:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._dealt: dict[str, Problems] = {}

    def problems(self, student: str) -> Data:
        return {"student": student} | self._assignment.shown(self._deal(student))

    def grade(self, student: str, answers: Data) -> Result:
        return self._assignment.grade(self._deal(student), answers)

    def _deal(self, student: str) -> Problems:
        self._dealt[student] = self._assignment.deal(student, self._dealt.get(student))
        return self._dealt[student]


class OnService:
    def __init__(self, client: "Client", assignment_id: str) -> None:
        self._client, self._id = client, assignment_id

    def problems(self, student: str) -> Data:
        return self._client.problems(self._id, student)

    def grade(self, student: str, answers: Data) -> Result:
        graded = self._client.grade(self._id, student, answers, timeout=SERVICE_SECONDS)
        return Result.model_validate(graded.json)


def student_id(text: str) -> str:
    try:
        return TypeAdapter(Student).validate_python(text)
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
    return max(results, key=lambda result: result.score or 0.0)


def _remarked(result: Result, sheet: Sheet) -> Result:
    """A platform has nowhere else to show a student a problem of their own to work by hand."""
    for graded, question in zip(result.questions, sheet.questions, strict=False):
        lines = [graded.feedback, *sheet.remarks[graded.id]]
        written = question["kind"] in BY_HAND and not (question["hand_in"] or {}).get("call")
        if graded.status == "missing" and written and not question["hidden"]:
            problem = json.dumps(question["cases"])[:LONGEST_PROBLEM]
            result.notes += [f"The problem to answer as {graded.id}: {problem}"]
        graded.feedback = "\n".join(lines)
    return result
