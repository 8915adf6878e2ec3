"""Assignments and submissions as replies show them, and as OpenAPI describes them."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import orjson
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row

from tilewalk_api.access import find_submission
from tilewalk_api.callers import Caller
from tilewalk_api.replies import described, moment
from tilewalk_core.grading import Assignment, Result
from tilewalk_core.grading.deadlines import LatePolicy
from tilewalk_core.grading.gradebook import Attempt, Gradebook
from tilewalk_core.grading.handouts import HandedIn
from tilewalk_core.grading.marks import QuestionResult
from tilewalk_grader.folders import missing_from
from tilewalk_store import assignments, classes, notices, submissions, uploads
from tilewalk_store.classes import Class
from tilewalk_store.jobs import Status


class AssignmentHeading(BaseModel):
    id: str
    title: str
    owner: str
    created_at: datetime
    updated_at: datetime
    version: int = Field(description="From 1. Each edit makes a new one.")


class AssignmentContents(BaseModel):
    max_score: float
    spec: dict[str, Any] = Field(description="With its secret: save it to grade offline.")
    files: list[str] = Field(description="The files and tests that are stored with it.")
    missing_files: list[str] = Field(
        description="Named but not stored, so no upload can be graded."
    )
    detects: dict[str, list[str]] = Field(description="The mistakes each trace question catches.")
    warnings: list[str]


class StoredAssignment(AssignmentHeading, AssignmentContents):
    submissions: dict[Status, int]
    roster: int | None = Field(description="How many students it lists.")


class OpenAssignment(BaseModel):
    """As a student sees it."""

    id: str
    title: str
    version: int
    max_score: float
    due: datetime | None = Field(description="With the student's extension.")
    late: LatePolicy | None
    accepting: bool = Field(description="Whether the student can still hand in.")


class OwnGrade(BaseModel):
    status: Status | Literal["needs_review", "absent"]
    score: float | None = Field(description="Null while it is open, or any part is withheld.")
    submission: str | None = Field(description="The id of the one that counts.")


class GradedAssignment(OpenAssignment):
    grade: OwnGrade


class Assignments(BaseModel):
    items: list[AssignmentHeading] | list[OpenAssignment]
    next: str | None


class QuestionProblem(BaseModel, extra="allow"):
    id: str
    kind: str
    title: str | None
    prompt: str | None
    points: float
    hidden: bool = Field(description="Whether the cases must be kept from the student.")
    conventions: dict[str, dict[str, str]] = Field(description="What is accepted, and its meaning.")
    cases: list[dict[str, Any]]


class StudentProblems(BaseModel):
    student: str
    title: str
    questions: list[QuestionProblem]
    course: dict[str, Any] = Field({}, description="Any `files`, `requirements` and `python`.")


class SubmissionHeading(BaseModel):
    id: str
    assignment: str
    student: str
    name: str | None
    status: Status = Field(
        description="Of its latest grading. Any earlier result stands meanwhile."
    )
    error: str | None = Field(description="Why grading failed.")
    waiting: str | None = Field(description="Why its code is not being run, unless others' is.")
    created_at: datetime
    submitted_at: datetime | None = Field(description="The time that lateness is judged by.")
    late: bool | None = Field(description="Null where nothing says when it came.")
    graded_at: datetime | None
    version: int | None = Field(description="Of the assignment that gave the result.")
    score: float | None = Field(
        description="Null until it is graded, or if a question needs review."
    )
    max_score: float


class SubmittedFile(BaseModel):
    name: str
    bytes: int


class GradedSubmission(SubmissionHeading):
    files: list[SubmittedFile]
    questions: list[QuestionResult]
    notes: list[str]
    stale: list[str] = Field(description="Questions changed since the student got their problems.")


class PastResult(Result):
    version: int
    graded_at: datetime


class PastProblems(BaseModel):
    version: int
    cases: dict[str, list[dict[str, Any]]] = Field(description="By question id.")


class SubmissionHistory(BaseModel):
    id: str
    student: str
    version: int = Field(description="Of the assignment when this was handed in.")
    answers: dict[str, Any] = Field(description="NaN and infinity are shown as null.")
    problems: list[PastProblems] = Field(description="Oldest first.")
    results: list[PastResult] = Field(description="Oldest first.")


class Submissions(BaseModel):
    items: list[SubmissionHeading]
    next: str | None


class GradedBatch(BaseModel):
    items: list[GradedSubmission]


class StudentScore(BaseModel):
    student: str
    name: str | None
    submission: str | None = Field(description="The id of the one that counts.")
    status: Status | Literal["needs_review", "stale", "absent"]
    score: float | None = Field(description="Null while the grade is open.")
    questions: dict[str, float | None]
    statuses: dict[str, str] = Field(description="Of each question, in the work that counts.")
    mistakes: list[str]
    version: int | None = Field(description="Of the assignment that gave the score.")
    stale: list[str] = Field(description="Questions changed since the student got their problems.")
    open: list[str] = Field(description="The submissions that may yet change the grade.")
    submitted_at: str | None
    due: str | None = Field(description="With the student's extension.")
    late: bool | None = Field(description="Null where nothing says when the work came.")
    penalty: float | None = Field(description="The points that lateness takes.")
    overrides: list[dict[str, Any]] = Field(description="The scores given by hand that apply.")
    on_roster: bool


class SharedWork(BaseModel):
    question: str
    students: list[str]
    shared: str = Field(description='Such as "8 of 30 runs". It changes no mark.')


class Scores(BaseModel):
    items: list[StudentScore]
    shared: list[SharedWork]


class MistakeCount(BaseModel):
    question: str
    name: str = Field(description="`unexplained` for a wrong answer that no known mistake gives.")
    students: int = Field(description="Who made it in any submission.")
    still: int = Field(description="Who make it in the submission that counts.")
    found: list[str] = Field(description="What the answers did, commonest first.")


class Mistakes(BaseModel):
    students: int
    items: list[MistakeCount]
    shared: list[SharedWork]


def assignment_heading(row: Row[Any]) -> dict[str, Any]:
    times = {"created_at": moment(row.created_at), "updated_at": moment(row.updated_at)}
    return {"id": row.id, "title": row.title, "owner": row.owner, "version": row.version, **times}


def assignment_contents(assignment: Assignment, files: Mapping[str, object]) -> dict[str, Any]:
    return {
        "max_score": assignment.max_score,
        "spec": assignment.model_dump(mode="json"),
        "files": sorted(files),
        "missing_files": missing_from(files, assignment),
    }


def shown_assignment(connection: Connection, row: Row[Any]) -> dict[str, Any]:
    """For its instructor, without its outline."""
    contents = assignment_contents(assignments.spec_of(row), assignments.manifest_of(row))
    roster = classes.find(connection, row.id).roster
    counts = {"submissions": submissions.counts(connection, row.id)}
    return assignment_heading(row) | contents | counts | {"roster": roster and len(roster.students)}


def student_heading(connection: Connection, row: Row[Any], student: str) -> dict[str, Any]:
    """An assignment that cannot be read is still listed, and does not spoil the list."""
    readable = assignments.is_readable(row)
    assignment = (assignments.spec_of if readable else assignments.points_and_deadline_of)(row)
    book = classes.find(connection, row.id).gradebook(assignment)
    return {
        "id": row.id,
        "title": row.title,
        "version": row.version,
        "max_score": assignment.max_score,
        "due": book.due_for(student),
        "late": assignment.late and assignment.late.model_dump(),
        "accepting": readable and book.accepts(student, datetime.now(UTC)),
    }


def student_grade(
    their_class: Class, row: Row[Any], attempts: Sequence[Attempt], student: str
) -> dict[str, Any]:
    """Where a result is withheld, even the choice of the best submission would tell of it."""
    assignment = assignments.spec_of(row)
    grades = their_class.gradebook(assignment, attempts).grades
    grade = next((each for each in grades if their_class.are_one(student, each.student)), None)
    if grade is None:
        return {"status": "absent", "score": None, "submission": None}
    status = "succeeded" if grade.status == "stale" else grade.status
    if any(each.visibility != "visible" for each in assignment.questions):
        status = "succeeded" if status == "needs_review" else status
        return {"status": status, "score": None, "submission": None}
    return {
        "status": status,
        "score": grade.score,
        "submission": grade.counted and grade.counted.id,
    }


def shown_submission(connection: Connection, id: str, caller: Caller) -> dict[str, Any]:
    row = find_submission(connection, caller, id)
    return shown_submissions(connection, row, [row], caller)[0]


def shown_submissions(
    connection: Connection, terms: Row[Any], rows: Sequence[Row[Any]], caller: Caller
) -> list[dict[str, Any]]:
    """Of one assignment, whose `spec` is in `terms`. Marks by hand and lateness are applied."""
    if not rows:
        return []
    assignment = assignments.spec_of(terms)
    book = classes.find(connection, rows[0].assignment_id).gradebook(assignment)
    return [_shown(connection, row, book, caller) for row in rows]


def _shown(
    connection: Connection, row: Row[Any], book: Gradebook, caller: Caller
) -> dict[str, Any]:
    attempt = submissions.attempt_of(row)
    attempt = attempt if row.trial else book.adjusted(attempt)
    result = attempt.result or Result(score=None, max_score=book.assignment.max_score, questions=[])
    may_wait = row.digest and row.status == "queued"
    files = uploads.listed(connection, row.id) if row.digest else {}
    return {
        "id": row.id,
        "assignment": row.assignment_id,
        "student": row.student,
        "name": row.name,
        "status": row.status,
        "error": row.error,
        "waiting": notices.why_waiting(connection, [row.id]) if may_wait else None,
        "created_at": moment(row.created_at),
        "submitted_at": attempt.submitted_at,
        "late": not row.trial and book.is_late(attempt),
        "graded_at": moment(row.graded_at),
        "version": row.version,
        "files": [{"name": name, "bytes": size} for name, size in files.items()],
        **(result.for_student() if caller.role == "student" else result).model_dump(),
    }


def shown_history(row: Row[Any], work: HandedIn, grades: Sequence[Row[Any]]) -> dict[str, Any]:
    # Unlike orjson, json writes whatever it has read, such as huge integers and lone surrogates.
    finite = json.loads(json.dumps(work.answers), parse_constant=lambda _name: None)
    return {
        "id": row.id,
        "student": row.student,
        "version": row.version,
        "answers": orjson.Fragment(json.dumps(finite)),
        "problems": [
            {"version": version, "cases": {id: each["cases"] for id, each in problems.items()}}
            for _, problems, version in work.handouts
        ],
        "results": [
            {"version": each.version, "graded_at": moment(each.created_at)}
            | Result.model_validate_json(each.result).model_dump()
            for each in grades
        ],
    }


_METHOD = {
    "environment": {"kind": "random_walk"},
    "approximator": {"kind": "aggregation", "groups": 2},
    "algorithm": {"kind": "td", "alpha": 0.1},
}
SPEC = {
    "title": "TD(0)",
    "questions": [{"id": "q1", "kind": "trace", "points": 10, "cases": 1, **_METHOD}],
}
SUBMISSION = {"student": "student-1", "answers": {"q1": [{"weights": [0.655, -1.0]}]}}

_TIME = "2027-01-11T09:30:00Z"
_HEADING: dict[str, Any] = {
    "id": "3f2b8c1d9e4a4b7f8a6c5d2e1f0a9b8c",
    "title": "TD(0)",
    "owner": "local",
}
_HEADING |= {"created_at": _TIME, "updated_at": _TIME, "version": 1}
_CASE = _METHOD | {
    "approximator": {"kind": "aggregation", "groups": 2, "initial_weights": [0.5, -1.0]},
    "gamma": 0.9,
    "episodes": [{"states": [500], "rewards": [2.05]}],
}
_PROBLEM = {"id": "q1", "kind": "trace", "title": None, "prompt": None, "points": 10}
_GRADED = {
    "id": "9c1e5a7b3d2f4e6a8b0c1d2e3f4a5b6c",
    "assignment": _HEADING["id"],
    **{"student": "student-1", "name": None, "status": "succeeded", "error": None},
    **{"waiting": None, "submitted_at": _TIME, "late": False},
    **{"created_at": _TIME, "graded_at": _TIME, "version": 1, "score": 10, "max_score": 10},
}
_RIGHT = {"id": "q1", "kind": "trace", "status": "correct", "score": 10, "max_score": 10}
_MARKS = {"questions": [_RIGHT | {"feedback": "1 of 1 cases right."}], "notes": [], "stale": []}
_RESULT: dict[str, Any] = _GRADED | _MARKS | {"files": []}

CONTENTS = {"max_score": 10, "spec": SPEC, "files": [], "missing_files": [], "warnings": []}
CONTENTS |= {"detects": {"q1": ["full_gradient", "terminal_bootstrap"]}}
ASSIGNMENT = _HEADING | CONTENTS | {"submissions": {"succeeded": 2}, "roster": None}
OPEN_ASSIGNMENT = {name: ASSIGNMENT[name] for name in ("id", "title", "version", "max_score")}
OPEN_ASSIGNMENT |= {"due": "2027-03-01T23:59:00-07:00", "late": None, "accepting": True}
ONE_ASSIGNMENT = described(StoredAssignment, ASSIGNMENT)
EITHER_ASSIGNMENT = ONE_ASSIGNMENT | {"model": StoredAssignment | GradedAssignment}
ASSIGNMENTS = described(Assignments, {"items": [_HEADING], "next": None})
PROBLEMS = described(
    StudentProblems,
    {"student": "student-1", "title": "TD(0)"}
    | {"questions": [_PROBLEM | {"hidden": True, "conventions": {}, "cases": [_CASE]}]},
)
VERSION_HEADER = "Assignment-Version"
PROBLEMS["headers"] = {
    VERSION_HEADER: {"description": "For a submission's `versions`.", "schema": {"type": "integer"}}
}
ONE_SUBMISSION = described(GradedSubmission, _RESULT)
HISTORY = described(
    SubmissionHistory,
    {"id": _GRADED["id"], "version": 1, **SUBMISSION}
    | {"problems": [{"version": 1, "cases": {"q1": [_CASE]}}]}
    | {"results": [{"version": 1, "graded_at": _TIME, "score": 10, "max_score": 10} | _MARKS]},
)
SUBMISSIONS = described(Submissions, {"items": [_GRADED], "next": None})
BATCH = described(GradedBatch, {"items": [_RESULT]})
_SCORE = {"student": "student-1", "name": None, "submission": _GRADED["id"], "status": "succeeded"}
_SCORE |= {"score": 10, "questions": {"q1": 10}, "statuses": {"q1": "correct"}, "mistakes": []}
_SCORE |= {"version": 1, "stale": [], "open": [], "overrides": [], "on_roster": True}
_SCORE |= {"submitted_at": None, "due": None, "late": False, "penalty": 0}
_SHARED = {"question": "q2", "students": ["student-1", "student-2"], "shared": "8 of 30 runs"}
SCORES = described(Scores, {"items": [_SCORE], "shared": [_SHARED]})
MISTAKES = described(
    Mistakes,
    {
        "students": 40,
        "items": [
            {"question": "q1", "name": "missing_discount", "students": 9, "still": 2}
            | {"found": ["takes γ as 0.9"]}
        ],
        "shared": [_SHARED],
    },
)
