"""Which known mistakes reproduce a wrong answer, and where they first show."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tilewalk_core.arrays import Floats
from tilewalk_core.grading.marks import Diagnosis, Place
from tilewalk_core.grading.mistakes import FITTED
from tilewalk_core.grading.mistakes.base import Fitted
from tilewalk_core.grading.replays.case import Case, Changes, Weights, finite
from tilewalk_core.grading.replays.rules import Rules, Suspect
from tilewalk_core.grading.tolerance import MARGIN

FITTING_STEPS = 12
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
            partial = [(x, [k for k in self._wrong if self._stands_out(x, k)]) for x in suspects]
            found = sorted((each for each in partial if each[1]), key=lambda each: -len(each[1]))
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
        allowed = {x: self._rules.tolerance.around(final[x], case.start[x]) for x in final}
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
        if moved < LEAST_EVIDENCE:
            return
        for k, way, family in itertools.product(usable[:2], self._rules.accepted, FITTED):
            if self._cases[k].allows(family.at(family.guesses[0])):
                mistake = family.at(self._best_fit(family, k, way))
                yield Suspect(mistake, (*way, mistake), way)

    def _best_fit(self, family: Fitted, k: int, way: Changes) -> float:
        """Least squares by secants, from the two guesses that come nearest."""
        case, answer = self._cases[k], self._answers[k]

        def tried(number: float) -> tuple[float, float, Floats]:
            outcome = case.outcome((*way, family.at(number)))
            misses = np.concatenate([outcome[name] - answer[name] for name in answer])
            return float(np.nan_to_num(misses @ misses, nan=np.inf)), number, misses

        nearest = sorted(map(tried, family.guesses), key=lambda each: each[0])
        (_, latest, misses), (_, before, missed) = nearest[:2]
        for _ in range(FITTING_STEPS):
            slope = (misses - missed) / (latest - before)
            step = float(misses @ slope / (slope @ slope))
            number = min(max(latest - step, family.low), family.high)
            if not abs(number - latest) > 1e-10 * abs(latest):
                break
            before, missed = latest, misses
            _, latest, misses = tried(number)
        return latest
