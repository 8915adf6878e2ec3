"""Which known mistakes reproduce a wrong answer, and where they first show."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from tilewalk_core.arrays import Floats
from tilewalk_core.grading.marks import Diagnosis, Place
from tilewalk_core.grading.mistakes import FITTED
from tilewalk_core.grading.mistakes.base import Fitted
from tilewalk_core.grading.replays.case import Case, Changes, Weights, finite
from tilewalk_core.grading.replays.rules import Rules, Suspect
from tilewalk_core.grading.tolerance import MARGIN, largest

FITTED_CASES, FITTING_STARTS, FITTING_STEPS = 2, 3, 10
"""One case can have a single degree of freedom, and so several exact fits."""
LEAST_EVIDENCE = 3
"""How many moved weights a fitted number must explain. Any one weight can be fitted."""


class Diagnoser:
    """`answers` holds the cases that could be read, by number; `wrong` are those that are wrong."""

    def __init__(
        self, rules: Rules, cases: list[Case], answers: dict[int, Weights], wrong: list[int]
    ) -> None:
        self._rules, self._cases, self._answers, self._wrong = rules, cases, answers, wrong
        self._order = [*wrong, *(k for k in answers if k not in wrong)]

    def diagnoses(self) -> list[Diagnosis]:
        """Mistakes that reproduce every case or, if none does, those that reproduce a wrong one."""
        suspects = self._rules.suspects()
        whole = list(filter(self._explains_all, suspects))
        whole = whole or list(itertools.islice(filter(self._explains_all, self._fitted()), 1))
        found = [(suspect, self._wrong) for suspect in whole]
        if not found:
            some = [(x, [k for k in self._wrong if self._stands_out(x, k)]) for x in suspects]
            found = sorted((each for each in some if each[1]), key=lambda each: -len(each[1]))
        by_name: dict[str, Diagnosis] = {}
        for suspect, numbers in found:
            mistake = suspect.mistake
            if mistake.name not in by_name:
                by_name[mistake.name] = Diagnosis(
                    name=mistake.name,
                    found=mistake.found,
                    rule=mistake.rule,
                    cases=numbers,
                    first_update=self._first_sign(suspect, numbers[0]),
                )
        return list(by_name.values())

    def departure(self, k: int, history: Sequence[Weights], way: Changes) -> Place | None:
        """The first update of case `k` after which `history` is not what `way` gives."""
        case = self._cases[k]
        rows, final = case.updates(way), case.outcome(way)
        allowed = case.allowed(final, self._rules.tolerance)
        for number, row in enumerate(rows):
            if number >= len(history) or not all(
                np.all(np.abs(w - row[name]) <= allowed[name])
                for name, w in history[number].items()
            ):
                return Place(case=k, update=number, episode=row["episode"], t=row["t"])
        return None

    def _first_sign(self, suspect: Suspect, k: int) -> Place | None:
        case = self._cases[k]
        rows: list[dict[str, Any]] = case.updates(suspect.changes)
        history = [{name: np.array(row[name]) for name in case.start} for row in rows]
        return self.departure(k, history, suspect.right)

    def _explains_all(self, suspect: Suspect) -> bool:
        return all(self._reproduces(suspect, k) for k in self._order)

    def _reproduces(self, suspect: Suspect, k: int) -> bool:
        case, answer, tolerance = self._cases[k], self._answers[k], self._rules.tolerance
        outcome = case.outcome(suspect.changes)
        if not (finite(answer) and finite(outcome)):
            return finite(answer) == finite(outcome) and suspect.mistake.name == "softmax_overflow"
        return case.distance(answer, outcome, tolerance) <= 1

    def _stands_out(self, suspect: Suspect, k: int) -> bool:
        """One case is evidence only where the mistake is far from right."""
        case = self._cases[k]
        if not finite(self._answers[k]):  # any NaN is like any other, so all must be explained
            overflowed = [j for j in self._wrong if not finite(self._answers[j])]
            return all(self._reproduces(suspect, j) for j in overflowed)
        far = self._rules.distance(case, case.outcome(suspect.changes)) >= MARGIN
        return far and self._reproduces(suspect, k)

    def _fitted(self) -> Iterator[Suspect]:
        moved = sum(
            np.count_nonzero(np.unique(np.abs(answer[name] - start).round(10)))
            for k, answer in self._answers.items()
            for name, start in self._cases[k].start.items()
        )
        usable = [k for k in self._wrong if finite(self._answers[k])]
        if moved < LEAST_EVIDENCE or not usable:
            return
        for way, family in itertools.product(self._rules.accepted, FITTED):
            if self._cases[usable[0]].allows(family.at(family.guesses[0])):
                misses = partial(self._misses, usable[:FITTED_CASES], way, family)
                for number in _fits(misses, family):
                    mistake = family.at(number)
                    yield Suspect(mistake, (*way, mistake), way)

    def _misses(self, numbers: list[int], way: Changes, family: Fitted, number: float) -> Floats:
        changes = (*way, family.at(number))
        outcomes = [(self._cases[k].outcome(changes), self._answers[k]) for k in numbers]
        return np.concatenate([ours[name] - w for ours, its in outcomes for name, w in its.items()])


def _fits(misses_at: Callable[[float], Floats], family: Fitted) -> Iterator[float]:
    """Least squares by secants, from each of the guesses that come nearest."""
    tried = [(guess, misses_at(guess)) for guess in family.guesses]
    tried.sort(key=lambda each: largest(each[1]))
    for latest, misses in tried[:FITTING_STARTS]:
        before = latest + 1e-4
        missed = misses_at(before)
        for _ in range(FITTING_STEPS):
            slope = (misses - missed) / (latest - before)
            step = float(misses @ slope / (slope @ slope))
            number = min(max(latest - step, family.low), family.high)
            if not abs(number - latest) > 1e-9 * abs(latest):
                break
            before, missed, latest, misses = latest, misses, number, misses_at(number)
        yield latest
