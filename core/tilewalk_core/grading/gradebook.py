"""A class's results: the gradebook, and the mistakes that were made most."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from tilewalk_core.grading.assignment import Assignment
from tilewalk_core.grading.marks import Result
from tilewalk_core.sheets import csv_text

Layout = Literal["plain", "canvas", "moodle"]
CanvasColumn = Literal["id", "sis_user_id", "sis_login_id"]
CANVAS_COLUMNS = {"id": "ID", "sis_user_id": "SIS User ID", "sis_login_id": "SIS Login ID"}
MOST_WORDINGS = 5


class Attempt(NamedTuple):
    id: str
    student: str
    name: str | None
    status: str
    result: Result | None
    """None while it waits, or if grading it failed."""


def counted(assignment: Assignment, attempts: Iterable[Attempt]) -> list[Attempt]:
    """Of each student's attempts, given oldest first, the one that counts.

    One without a result might be the best, so it takes the place and leaves the grade open.
    """
    chosen: dict[str, Attempt] = {}
    for attempt in attempts:
        rival = chosen.get(attempt.student)
        if rival is None or assignment.counts == "last" or _merit(attempt) >= _merit(rival):
            chosen[attempt.student] = attempt
    return [chosen[student] for student in sorted(chosen)]


def gradebook(
    assignment: Assignment, attempts: Iterable[Attempt], layout: Layout, match: CanvasColumn
) -> str:
    """An open grade is an empty cell and never 0. Moodle, which wants numbers, gets no row."""
    chosen, title = counted(assignment, attempts), assignment.title
    rows: list[list[Any]]
    if layout == "moodle":
        rows = [["student", title], *([x.student, _total(x)] for x in chosen if x.result)]
    elif layout == "canvas":
        rows = [["Student", *CANVAS_COLUMNS.values(), "Section", title]]
        rows.append(["Points Possible", "", "", "", "", assignment.max_score])
        for each in chosen:
            ids = [each.student * (column == match) for column in CANVAS_COLUMNS]
            rows.append([each.name or each.student, *ids, "", _total(each)])
    else:
        questions = [question.id for question in assignment.questions]
        rows = [["student", "name", "score", "max_score", "status", "submission", *questions]]
        for each in chosen:
            heading = [each.student, each.name, _total(each), assignment.max_score, each.status]
            rows.append([*heading, each.id, *map(_by_question(each).get, questions)])
    return csv_text(rows)


def class_scores(assignment: Assignment, attempts: Iterable[Attempt]) -> list[dict[str, Any]]:
    """What the gradebook holds, with the mistakes in each submission that counts."""
    return [
        {
            "student": each.student,
            "name": each.name,
            "submission": each.id,
            "status": each.status,
            "score": _total(each),
            "questions": _by_question(each),
            "mistakes": sorted({name for _, name in _students_by_mistake([each])}),
        }
        for each in counted(assignment, attempts)
    ]


def commonest_mistakes(assignment: Assignment, attempts: list[Attempt]) -> dict[str, Any]:
    """`students` made a mistake in any submission; `still`, in the one that counts."""
    chosen, wordings = counted(assignment, attempts), _wordings(attempts)
    ever, still = _students_by_mistake(attempts), _students_by_mistake(chosen)
    items = [
        {"question": key[0], "name": key[1], "students": len(who), "still": len(still[key])}
        | {"found": [words for words, _ in wordings[key].most_common(MOST_WORDINGS)]}
        for key, who in sorted(ever.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    return {"students": len(chosen), "items": items}


def _students_by_mistake(attempts: list[Attempt]) -> dict[tuple[str, str], set[str]]:
    students = defaultdict(set)
    for attempt in attempts:
        for question in attempt.result.questions if attempt.result else ():
            unexplained = ["unexplained"] * (
                question.status == "wrong" or "wrong" in question.cases
            )
            for name in question.mistakes or unexplained:
                students[question.id, name].add(attempt.student)
    return students


def _wordings(attempts: list[Attempt]) -> dict[tuple[str, str], Counter[str]]:
    """A name covers several forms: `missing_discount` is any wrong constant for γ."""
    wordings = defaultdict[tuple[str, str], Counter[str]](Counter)
    for attempt in attempts:
        for question in attempt.result.questions if attempt.result else ():
            for diagnosis in question.diagnoses:
                wordings[question.id, diagnosis.name][diagnosis.found] += 1
    return wordings


def _merit(attempt: Attempt) -> float:
    return float("inf") if attempt.result is None else attempt.result.score or 0.0


def _total(attempt: Attempt) -> float | None:
    return _rounded(attempt.result.score) if attempt.result else None


def _by_question(attempt: Attempt) -> dict[str, float | None]:
    return {x.id: _rounded(x.score) for x in attempt.result.questions} if attempt.result else {}


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 4)
