"""Making sure that doing nothing, and each mistake that applies, is far from a right answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tilewalk_core.errors import Refusal
from tilewalk_core.grading.replays.case import Case, finite
from tilewalk_core.grading.replays.rules import Rules, Suspect
from tilewalk_core.grading.tolerance import MARGIN, ROUNDING_ONLY

STILL, DIVERGING = "doing nothing", "diverging"
LEAST_SOUND_SHARE = 0.25
"""Of drawn problems. Each student's is drawn again until it is sound."""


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


def require_sound(rules: Rules, problems: Sequence[list[Case]], watches: Sequence[Watch]) -> None:
    found = [list(dict.fromkeys(flaws(rules, cases, watches))) for cases in problems]
    if found.count([]) >= LEAST_SOUND_SHARE * len(problems):
        return
    names = [name for name, _ in Counter(name for each in found for name in each).most_common(5)]
    if names[0] == DIVERGING:
        raise Refusal("algorithm.alpha", "the weights overflow on these cases; use a smaller α")
    field = "tolerance" if rules.tolerance.decimals is None else "decimals"
    near = f"comes within {MARGIN} tolerances of the right answer"
    advice = "use a larger α or a finer tolerance"
    if names[0] == STILL:
        raise Refusal(field, f"doing nothing {near}; {advice}, and cases that move the weights")
    mistakes = ", ".join(name for name in names if name not in (STILL, DIVERGING))
    raise Refusal(field, f"a mistake {near} ({mistakes}); {advice}, or list it in `ignore`")


def _differs(rules: Rules, case: Case, suspect: Suspect) -> bool:
    return rules.distance(case, case.outcome(suspect.changes), ROUNDING_ONLY) > 1
