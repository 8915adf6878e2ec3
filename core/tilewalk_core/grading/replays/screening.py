"""Making sure that doing nothing, and each mistake that applies, is far from a right answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tilewalk_core.grading.replays.case import Case, finite
from tilewalk_core.grading.replays.rules import Rules, Suspect
from tilewalk_core.grading.tolerance import MARGIN, ROUNDING_ONLY, STILL

DIVERGING = "overflowing weights"


class Watch(NamedTuple):
    """A mistake that applies, and the cases in the order in which to look for it."""

    suspect: Suspect
    order: list[int]


def survey(rules: Rules, problems: Sequence[list[Case]], ignored: Sequence[str]) -> list[Watch]:
    """A mistake applies if it makes any difference, beyond rounding, to any of these problems."""
    watches = []
    for suspect in rules.suspects():
        mistake = suspect.mistake
        if mistake.screened and suspect.right == rules.accepted[0] and mistake.name not in ignored:
            shown = np.sum([[_differs(rules, x, suspect) for x in cases] for cases in problems], 0)
            if shown.any():
                watches.append(Watch(suspect, np.argsort(-shown, kind="stable").tolist()))
    return watches


def flaws(rules: Rules, cases: list[Case], watches: Sequence[Watch]) -> Iterator[str]:
    """What makes a problem unsound: lazily, so that the first flaw ends the search."""
    for case in cases:
        if not all(finite(case.outcome(way)) for way in rules.accepted):
            yield DIVERGING
            return
        if rules.distance(case, case.start) < MARGIN:
            yield STILL
            return
    for suspect, order in watches:
        outcomes = ((cases[k], cases[k].outcome(suspect.changes)) for k in order)
        if not any(rules.distance(case, outcome) >= MARGIN for case, outcome in outcomes):
            yield suspect.mistake.name


def _differs(rules: Rules, case: Case, suspect: Suspect) -> bool:
    return rules.distance(case, case.outcome(suspect.changes), ROUNDING_ONLY) > 1
