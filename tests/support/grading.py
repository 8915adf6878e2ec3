"""Short ways to set one question and answer it."""

import json

from tests.support.core import traced
from tilewalk_core.grading import Assignment
from tilewalk_core.limits import Limits

SECRET = "known only to the tests"


def checked(*questions, **more):
    data = {"title": "Test", "secret": SECRET, "questions": [{"id": "q"} | x for x in questions]}
    return Assignment.parse(data | more).checked(Limits())


class Exam:
    """An assignment of one question, as it is after being stored and read again."""

    def __init__(self, question):
        self.assignment = Assignment.parse(json.loads(checked(question).model_dump_json()))

    def sit(self, student="student-1"):
        return Sitting(self.assignment, student)


class Sitting:
    def __init__(self, assignment, student):
        self.assignment = assignment
        self.problems = json.loads(json.dumps(assignment.deal(student)))
        [self.question] = assignment.shown(self.problems)["questions"]
        self.cases = self.question["cases"]

    def grade(self, answer):
        return self.assignment.grade(self.problems, {self.question["id"]: answer}).questions[0]


def by_tracing(cases, **changes):
    """The answer that `POST /traces` gives."""
    traces = [traced(case | changes) for case in cases]
    return [{name: x[name] for name in ("weights", "critic_weights")} for x in traces]
