"""Judging watched DQN: its targets, its target network and its choices."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy

from tilewalk_core.base.arrays import Floats
from tilewalk_core.grading.answers import NeedsReview
from tilewalk_core.grading.judging.gradients import FLIPPED, Findings, Rule, first_fit, of_discount
from tilewalk_core.grading.mistakes import minibatches as known
from tilewalk_core.grading.mistakes.base import Mistake
from tilewalk_core.grading.mistakes.endings import FROM_STATE_LEFT
from tilewalk_core.grading.replays.fitting import Unknown
from tilewalk_core.grading.watching.choices import FAULTS, GREEDY
from tilewalk_core.grading.watching.minibatches import LENGTHS, Played, Rows

Stated = dict[str, Any]
MOST_UPDATES, LARGEST_BROADCAST, SURE = 8, 256, 1e-6
BEST = "The target bootstraps from the best action in the next state."
TERMINAL = FROM_STATE_LEFT.form("bootstraps from the terminal state")
ENDINGS: list[tuple[tuple[Mistake, ...], Callable[[Floats], Floats]]] = [
    ((), lambda terminated: 1 - terminated),
    ((TERMINAL,), np.ones_like),
    ((TERMINAL.form("bootstraps only from terminal states"),), lambda terminated: terminated),
]


class Batch(NamedTuple):
    """One update. `online` and `target` are the two networks' values of the next states."""

    rows: Rows
    actions: Any
    rewards: Floats
    terminated: Floats
    online: Floats
    target: Floats


def _at(values: Floats, actions: Any) -> Floats:
    return np.asarray(values[np.arange(len(values)), actions])


def _chosen(by: Floats, values: Floats) -> Floats:
    return np.asarray(_at(values, by.argmax(axis=1)) + 0 * by.sum(axis=1))  # NaN where `by` is


NEXT_VALUES: dict[str, Callable[[Batch], Floats]] = {
    "max": lambda x: x.target.max(axis=1),
    "double": lambda x: _chosen(x.online, x.target),
    "online": lambda x: x.online.max(axis=1),
    "swapped": lambda x: _chosen(x.target, x.online),
    "same action": lambda x: _at(x.target, x.actions),
    "mean": lambda x: x.target.mean(axis=1),
    "none": lambda x: 0 * x.rewards,
}
ALWAYS_WRONG = {
    "online": known.NO_TARGET_NETWORK,
    "swapped": known.NO_TARGET_NETWORK.form("lets w⁻ choose the next action, and w give its value"),
    "same action": Mistake("sarsa_for_max", "bootstraps from the action that was just taken", BEST),
    "mean": Mistake("expected_for_max", "bootstraps from the mean over the actions", BEST),
    "none": Mistake("missing_bootstrap", "takes the reward alone as its target", BEST),
}


def judge_dqn(played: Played, stated: Stated, told: Stated) -> Findings:
    """`stated` are the settings that it must have. It was only passed those that are `told`."""
    head = played.trained(played.action_count)
    if head is None or played.trained(1) is not None:
        raise NeedsReview("It does not train one network with a value for each action.")
    forms = dict.fromkeys(x.form for x in played.seen.updates if played.arrivals(x, head))
    found = [_of_form(played, head, form, stated, told) for form in forms]
    # A layout that the code was not written for can only add mistakes.
    best = min(found, key=lambda x: (_broadcasts(x), bool(x.doubt), len(x.mistakes)))
    if _broadcasts(best) and (unsure := [x for x in found if x.doubt and not _broadcasts(x)]):
        best = unsure[0]
    return best._replace(mistakes=[*best.mistakes, *_of_choices(played)])


def _broadcasts(findings: Findings) -> bool:
    return any(x.name == known.BROADCAST.name for x in findings.mistakes)


def _of_form(played: Played, head: int, form: int, stated: Stated, told: Stated) -> Findings:
    updates = [(k, x) for k, x in enumerate(played.seen.updates) if x.form == form]
    alike = [k for k, size in enumerate(played.seen.sizes) if size == played.action_count]
    twins = {x.head for _, update in updates for x in update.calls if x.head in alike} - {head}
    if len(twins) > 1:
        return Findings([], {}, "It has more than one target network.")
    twin, batches, through = min(twins, default=None), list[Batch](), False
    for number, update in updates:
        arrivals = [x for x in played.arrivals(update, head) if np.any(x.gradient)]
        for here, ahead in itertools.permutations(arrivals if len(arrivals) == 2 else [], 2):
            if len(here.rows) > 3 and set(ahead.rows) <= {-1, *(k + 1 for k in here.rows)}:
                arrivals, through = [here], True
        if arrivals and len(batches) < MOST_UPDATES:
            rows = played.rows(number, arrivals)
            steps, following = rows.steps, played.states[rows.steps] + 1
            online = played.outputs(update.calls, head)[following]
            target = (
                np.nan * online if twin is None else played.outputs(update.calls, twin)[following]
            )
            own = (
                played.actions[steps],
                played.rewards[steps],
                played.terminated[steps].astype(float),
            )
            batches.append(Batch(rows, *own, online, target))
    every, ways = stated | told, dict[int, str]()
    rules = []
    for way, rule in _rules(batches, every):
        ways[id(rule)] = way
        rules.append(rule)
    if not batches or not (fit := first_fit(rules, [x.rows for x in batches])):
        return Findings([], {}, "Its gradients fit none of the targets that Tilewalk knows.")
    way, gamma = ways[id(fit.rule)], fit.numbers[0]
    mistakes = [*fit.rule.mistakes, *[known.THROUGH_THE_TARGET] * through]
    mistakes += [FLIPPED] * bool(fit.factors[0] < 0)
    settings = {"gamma": gamma, "double": way == "double"} if way != "none" else {}
    mistakes += of_discount(gamma, every.get("gamma")) if settings else []
    if twin is None or way in ("online", "none"):
        return Findings(mistakes, settings)
    syncing = _of_syncing(played, [x for _, x in updates], head, twin, stated, told)
    return Findings(mistakes + syncing.mistakes, settings | syncing.settings, syncing.doubt)


def _rules(batches: list[Batch], stated: Stated) -> Iterator[tuple[str, Rule]]:
    """Rewards may be scaled, which changes no policy."""
    wrong = {way: (mistake,) for way, mistake in ALWAYS_WRONG.items()}
    if "double" in stated:
        double = stated["double"]
        wrong |= {"max": (known.MAX_FOR_DOUBLE,)} if double else {"double": (known.DOUBLE_FOR_MAX,)}
    unknowns = [Unknown(min(0.99, stated.get("gamma", 0.99)), 0.0, 1.0), Unknown(1.0, 1e-4, 1e4)]
    small = all(len(x.rewards) <= LARGEST_BROADCAST for x in batches)
    layouts = list(itertools.product((False, True), repeat=3))
    for way, (ending, goes_on), loss in itertools.product(
        NEXT_VALUES, ENDINGS, ("squared", "huber")
    ):
        mistakes = (
            *wrong.get(way, ()),
            *ending,
            *[known.WRONG_LOSS] * (stated.get("loss", loss) != loss),
        )
        may_broadcast = small and not ending and way in ("max", "double", "online")
        for across in layouts if may_broadcast else layouts[:1]:
            terms = _terms(batches, NEXT_VALUES[way], goes_on, loss, across)
            yield way, Rule((*mistakes, *[known.BROADCAST] * any(across)), terms, unknowns)


def _terms(
    batches: list[Batch], next_values: Any, goes_on: Any, loss: str, across: tuple[bool, ...]
) -> Callable[[list[float]], list[Floats]]:
    """`across` says which of the rewards, the flags and the next values lie across the batch."""

    def terms(numbers: list[float]) -> list[Floats]:
        (gamma, scale), found = numbers, []
        for x in batches:
            going = goes_on(x.terminated)
            ahead = np.where((going == 0) & np.isnan(values := next_values(x)), 0, values)
            pairs = zip((x.rewards, going, ahead), across, strict=True)
            R, going, ahead = (each if crosses else each[:, np.newaxis] for each, crosses in pairs)
            errors = (
                _at(x.rows.outputs, x.actions)[:, np.newaxis] - scale * R - gamma * going * ahead
            )
            errors = errors.clip(-1, 1) if loss == "huber" else errors
            taken = np.eye(x.rows.outputs.shape[1])[x.actions]
            found.append((taken * errors.mean(axis=1, keepdims=True))[np.newaxis])
        return found

    return terms


def _of_syncing(
    played: Played, updates: list[Any], head: int, twin: int, stated: Stated, told: Stated
) -> Findings:
    """From the target network's weights at each update, and the trained one's after it."""
    seen = [
        (update.steps, np.array(used.weights), np.array(moved.weights))
        for update in updates
        for used in update.calls
        for moved in update.gradients[:1]
        if (used.head, moved.head) == (twin, head) and len(used.weights) == len(moved.weights)
    ]
    changes = [k for k in range(1, len(seen)) if np.any(seen[k][1] != seen[k - 1][1])]
    wanted, plays = (stated | told).get("target_every"), played.seen.plays
    if not changes:
        longest = (wanted or math.inf) * (1 if "target_every" in stated else max(LENGTHS))
        if len(seen) > longest + 1 and plays:
            return Findings([known.NEVER_SYNCED], {})
        unseen = "target_every" in stated and len(seen) > longest + 1
        return Findings([], {}, "Its target network was never seen to change." if unseen else None)
    tau = _share_moved(seen, changes)
    settings, mistakes = {"tau": tau} if tau < 1 else {}, []
    spacing = max(1, round((seen[-1][0] - seen[0][0]) / (len(seen) - 1)))
    right = (stated | (told if tau < 1 else {})).get("tau", tau)
    shares = (1 - (1 - right) ** moves for moves in range(1, spacing + 1))  # between two updates
    if not any(math.isclose(tau, share, rel_tol=0.05) for share in shares):
        mistakes.append(known.WRONG_TAU.form(f"moves the target network by τ = {tau:.3g}"))
    if len(changes) > 1:
        gaps = np.diff(changes)
        settings["target_every"] = gap = float(np.median(gaps))
        bound = wanted is not None and ("target_every" in stated or tau == 1)
        if bound and not _every(
            played, int(wanted or 0), [seen[k][0] for k in changes], gap, spacing, stated
        ):
            found = f"changes the target network every {gap:g} updates, where it was given {wanted}"
            mistakes.append(known.WRONG_INTERVAL.form(found))
    return Findings(mistakes, settings)


def _share_moved(seen: list[tuple[int, Floats, Floats]], changes: list[int]) -> float:
    """τ. Code may move the target network before its update or after it."""
    k = changes[-1]
    before, after = seen[k - 1][1], seen[k][1]
    if any(np.array_equal(after, online) for _, _, online in seen):
        return 1.0
    ways = [seen[j][2] - before for j in range(max(0, k - 2), k)]
    shares = [float(way @ (after - before) / (way @ way)) for way in ways]
    fits = zip(shares, ways, strict=True)
    tau = min(fits, key=lambda fit: np.linalg.norm(fit[0] * fit[1] - after + before))[0]
    return 1.0 if tau > 1 - 1e-3 else tau


def _every(
    played: Played, wanted: int, steps: list[int], gap: float, spacing: int, stated: Stated
) -> bool:
    """Courses count updates or steps. Where nothing says which, they may count episodes too."""
    apart = float(np.median(np.diff(steps)))
    if gap == wanted or abs(apart - wanted) < spacing or apart == math.lcm(wanted, spacing):
        return True
    episodes = np.diff(np.cumsum(played.terminated)[np.array(steps) - 1])
    return "target_every" not in stated and bool(np.all(np.abs(episodes - wanted) <= 1))


def _of_choices(played: Played) -> list[Mistake]:
    """However ε falls, the worst action is never likelier than the best."""
    asked = np.isfinite(played.when_acting).all(axis=1) & played.record.own_choices
    values, actions = played.when_acting[asked], played.actions[asked]
    best, worst = (int(np.sum(_at(values, actions) == x)) for x in (values.max(1), values.min(1)))
    name, found = FAULTS["worst_action"]
    chance = scipy.stats.binom.sf(worst - 1, best + worst, 0.5)
    return [Mistake(name, found, GREEDY)] * bool(chance < SURE)
