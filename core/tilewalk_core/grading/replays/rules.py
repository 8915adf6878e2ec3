"""The ways through a case that a question accepts, and those that it knows to be wrong."""

import itertools
from typing import NamedTuple

from tilewalk_core.grading.conventions import MEANINGS, Conventions, Reading, book_value
from tilewalk_core.grading.mistakes import DEPARTURES, MISTAKES
from tilewalk_core.grading.mistakes.base import Mistake
from tilewalk_core.grading.replays.case import Case, Changes, Weights
from tilewalk_core.grading.tolerance import Tolerance


class Suspect(NamedTuple):
    mistake: Mistake
    changes: Changes
    """The mistake, among the conventions that it is made under."""
    right: Changes
    """The accepted way that it departs from."""


def conventions_of(cases: list[Case]) -> list[str]:
    return [
        name
        for name, values in DEPARTURES.items()
        if any(case.allows(forms[0]) for forms in values.values() for case in cases)
    ]


class Rules:
    def __init__(self, conventions: Conventions, tolerance: Tolerance, cases: list[Case]) -> None:
        self.conventions, self.tolerance, self._cases = conventions, tolerance, cases
        self._readings = conventions.readings()
        self.accepted = [way for reading in self._readings for way in self._ways(reading)]

    def distance(self, case: Case, answer: Weights, tolerance: Tolerance | None = None) -> float:
        """In tolerances, to the nearest accepted answer."""
        allowed = tolerance or self.tolerance
        return min(case.distance(answer, case.outcome(way), allowed) for way in self.accepted)

    def suspects(self) -> list[Suspect]:
        known = [mistake for mistake in MISTAKES if self.allows(mistake)]
        suspects = [Suspect(x, (*way, x), way) for way in self.accepted for x in known]
        for reading, name in itertools.product(self._readings, conventions_of(self._cases)):
            accepted, right = getattr(self.conventions, name), self._ways(reading)[0]
            for value in MEANINGS[name]:
                for way in self._ways(reading | {name: value}) if value not in accepted else ():
                    suspects.append(Suspect(_departure(name, value, accepted), way, right))
        return suspects

    def allows(self, mistake: Mistake) -> bool:
        return any(case.allows(mistake) for case in self._cases)

    def _ways(self, reading: Reading) -> list[Changes]:
        forms = [
            [form for form in DEPARTURES[name][value] if self.allows(form)]
            for name, value in reading.items()
            if value in DEPARTURES.get(name, ())
        ]
        return list(itertools.product(*filter(None, forms)))


def _departure(name: str, value: str, accepted: list[str]) -> Mistake:
    rule = f"In this question {', or '.join(MEANINGS[name][each] for each in accepted)}."
    if value == book_value(name):
        return Mistake("other_convention", f"assumes that {MEANINGS[name][value]}", rule)
    mistake = DEPARTURES[name][value][0]
    return mistake if accepted == [book_value(name)] else mistake.form(rule=rule)
