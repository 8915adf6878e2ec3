"""Marking the answer to a trace question."""

from contextlib import suppress
from typing import Any

from tilewalk_core.grading.answers import Missing, Unusable, field_of, flat_weights
from tilewalk_core.grading.marks import (
    NONE_FITS,
    NOT_FINITE,
    Diagnosis,
    Mark,
    Place,
    Status,
    explained,
)
from tilewalk_core.grading.replays.case import Case, Weights, finite
from tilewalk_core.grading.replays.diagnosis import Diagnoser
from tilewalk_core.grading.replays.rules import Rules


def mark_cases(rules: Rules, cases: list[Case], answer: Any) -> Mark:
    entries = _entries(answer, len(cases))
    statuses: list[Status] = []
    answers: dict[int, Weights] = {}
    faults: dict[str, list[int]] = {}
    for k, (case, entry) in enumerate(zip(cases, entries, strict=True)):
        try:
            answers[k] = {name: _read(case, field_of(entry, name)[1], name) for name in case.start}
        except Unusable as fault:
            statuses.append("missing" if isinstance(fault, Missing) else "malformed")
            faults.setdefault(str(fault), []).append(k)
        else:
            statuses.append("correct" if rules.distance(case, answers[k]) <= 1 else "wrong")
    right = statuses.count("correct")
    lines = [f"{right} of {len(cases)} cases right."]
    lines += [f"{_named(numbers)}: {fault}" for fault, numbers in faults.items()]
    wrong = [k for k, status in enumerate(statuses) if status == "wrong"]
    if not wrong:
        return Mark(right / len(cases), lines, cases=statuses)

    diagnoser = Diagnoser(rules, cases, answers, wrong)
    diagnoses = diagnoser.diagnoses()
    unexplained = [k for k in wrong if not any(k in each.cases for each in diagnoses)]
    if overflowed := [k for k in unexplained if not finite(answers[k])]:
        diagnoses.append(NOT_FINITE.model_copy(update={"cases": overflowed}))
    lines += _explanations(diagnoses, wrong)
    own = _own_departure(diagnoser, rules, cases[wrong[0]], wrong[0], entries[wrong[0]])
    if own:
        lines.append(f"Your own updates first go wrong at {own}.")
    lines.append(f"The book's update is {cases[wrong[0]].method.algorithm.written_rule()}.")
    first = own or next((each.first_update for each in diagnoses), None)
    return Mark(right / len(cases), lines, diagnoses, statuses, first)


def _entries(answer: Any, count: int) -> list[Any]:
    entries = [answer] if count == 1 and isinstance(answer, dict) else answer
    if entries == []:
        raise Missing("No answer was given.")
    if not isinstance(entries, list) or len(entries) != count:
        has = f"; it has {len(entries)}" if isinstance(entries, list) else ""
        raise Unusable(f"The answer must be a list with one entry for each of {count} cases{has}.")
    return entries


def _read(case: Case, value: Any, name: str) -> Any:
    outputs = case.method.algorithm.roles(case.method)[name].outputs
    return flat_weights(value, name, len(case.start[name]), outputs)


def _explanations(diagnoses: list[Diagnosis], wrong: list[int]) -> list[str]:
    by_cases: dict[tuple[int, ...], list[Diagnosis]] = {}
    for diagnosis in diagnoses:
        by_cases.setdefault(tuple(diagnosis.cases), []).append(diagnosis)
    lines = []
    for numbers, alike in by_cases.items():
        lines += [f"{_named(list(numbers))} wrong.", *explained(alike)]
    if rest := [k for k in wrong if not any(k in numbers for numbers in by_cases)]:
        lines.append(f"{_named(rest)} wrong. {NONE_FITS}")
    return lines


def _own_departure(
    diagnoser: Diagnoser, rules: Rules, case: Case, k: int, entry: Any
) -> Place | None:
    """From the optional `updates`, under the accepted convention that they follow longest."""
    if isinstance(updates := entry.get("updates"), list) and updates:
        with suppress(Unusable):
            history = [{"weights": _read(case, w, "weights")} for w in updates]
            places = [diagnoser.departure(k, history, way) for way in rules.accepted]
            if all(places):
                return max(filter(None, places), key=lambda place: place.update)
    return None


def _named(numbers: list[int]) -> str:
    return f"Case{'s' * (len(numbers) > 1)} {', '.join(str(k + 1) for k in numbers)}"
