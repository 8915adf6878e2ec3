"""From a record to what is judged: a case with its answer, the features, and the choices."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.tiles import Tiles
from tilewalk_core.base.arrays import Floats
from tilewalk_core.environments.random_walk import RandomWalk
from tilewalk_core.grading.answers import NeedsReview
from tilewalk_core.grading.marks import NOT_FINITE, Diagnosis
from tilewalk_core.grading.mistakes.features import ONE_BLOCK
from tilewalk_core.grading.mistakes.policy_gradient import entropy_of, with_entropy
from tilewalk_core.grading.mistakes.returns import LAST_REWARD
from tilewalk_core.grading.mistakes.settings import NO_UPDATE
from tilewalk_core.grading.overlaps import FeatureMap, Shape, shape_of
from tilewalk_core.grading.replays.case import Case, Weights
from tilewalk_core.grading.replays.terms import Terms
from tilewalk_core.grading.tolerance import in_single_precision
from tilewalk_core.grading.watching import choices
from tilewalk_core.grading.watching.case import WatchedCase
from tilewalk_core.grading.watching.choices import Choices
from tilewalk_core.grading.watching.networks import BROADCAST, NetworkCase
from tilewalk_core.grading.watching.outputs import Outputs, read_networks
from tilewalk_core.grading.watching.own_features import (
    OwnFeatures,
    preference_features,
    probes_of,
    value_features,
)
from tilewalk_core.grading.watching.record import Record
from tilewalk_core.grading.watching.script import Script, n_of
from tilewalk_core.grading.watching.settings import UNKNOWNS
from tilewalk_core.grading.watching.step_sizes import apart_from_step_sizes
from tilewalk_core.learning.algorithm import PolicyGradient
from tilewalk_core.method import Method
from tilewalk_core.traces.episodes import Steps

UNCLEARED = Diagnosis(
    name="gradients_not_cleared",
    found="adds each gradient to those of earlier updates",
    rule="Call the optimiser's zero_grad() before each backward().",
)
TERMINAL_UPDATED = Diagnosis(
    name="terminal_updated",
    found="makes an update for the terminal state",
    rule="Only the states that were acted in, S₀ to S_T₋₁, are updated.",
)
CLIMBS = Diagnosis(
    name="flipped_sign",
    found="moves its parameters up the gradient of its loss",
    rule="An optimiser descends, so the loss is the negative of what is to grow.",
)
STILL = Diagnosis(
    name=NO_UPDATE.name, found="never changes its weights", rule="Each step moves them."
)
WRONG_FEATURES = "wrong_features"
NAMES = [UNCLEARED.name, TERMINAL_UPDATED.name, WRONG_FEATURES, BROADCAST.name, *choices.NAMES]
UNREAD = (
    "No weights could be found that it moves along the features of a state. Tilewalk reads linear "
    "weights in arrays, lists and dictionaries, and PyTorch's networks. It cannot read over 5 "
    "million numbers, a list that grows, or a dictionary whose new entries are random."
)


class Collision(NeedsReview):
    """A hash gave one state the same tile twice, which spoils this case alone."""


class Unlearned(Exception):
    """There is no rule to judge, for a reason that is the code's own."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self.diagnosis = diagnosis


@dataclass
class Observation:
    """Code that was lent its weights gives only the first two."""

    case: Case
    answer: Weights
    features: list[tuple[FeatureMap, Shape]] = field(default_factory=list)
    choices: Choices | None = None
    faults: list[Diagnosis] = field(default_factory=list)
    """Those that were seen directly."""
    excused: list[str] = field(default_factory=list)
    """Mistakes that make no difference in the real environment."""
    doubt: str | None = None
    """Why the code may be right even if no rule fits it."""


class Candidate(NamedTuple):
    """Numbers that may be one role's weights."""

    memory: int
    history: Floats
    features: OwnFeatures


def observe(
    method: Method, script: Script, record: Record, terms: Terms, actions: int
) -> Observation:
    """`actions` is how many the code has."""
    free = terms.free - {"gamma", "lambda", "epsilon"}.intersection(record.told)
    free |= {"later_epsilon"} if "epsilon" in terms.free else set()
    observer = _observe_weights if record.networks is None else _observe_networks
    return observer(method, script, record, terms._replace(free=free), actions)


def candidates(
    record: Record, script: Script, outputs: int, softmax: bool, stated: LinearApproximator | None
) -> Iterator[Candidate]:
    read = preference_features if softmax else value_features
    for k, memory in enumerate(record.memories):
        history = memory.history(record.steps)
        for features in read(probes_of(history, record, script), outputs, script, stated):
            space = script.method.environment.state_space()
            if own := apart_from_step_sizes(features, stated, space) if stated else features:
                yield Candidate(k, history, own)


def _observe_weights(
    method: Method, script: Script, record: Record, terms: Terms, actions: int
) -> Observation:
    roles, found = method.roles(), {}
    stated = {name: _stated(role.approximator, terms) for name, role in roles.items()}
    for name in roles:
        outputs = 1 if name != "weights" or method.algorithm.predicts else actions
        softmax = name == "weights" and isinstance(method.algorithm, PolicyGradient)
        found[name] = list(candidates(record, script, outputs, softmax, stated[name]))
        if softmax and not found[name]:
            found[name] = list(candidates(record, script, outputs, False, stated[name]))
    combinations = [
        dict(zip(roles, each, strict=True))
        for each in itertools.product(*found.values())
        if len({x.memory for x in each}) == len(each)
    ]
    if not combinations:
        raise nothing_to_read(record)
    episodes = record.played(script.episodes, script.terminal)
    cases = [_case(method, episodes, each, script, terms) for each in combinations]
    k = 0 if len(cases) == 1 else int(np.argmax(list(map(likeness, cases))))
    case, chosen = cases[k], combinations[k]
    main, visited = chosen["weights"].features, script.probed[: script.visited]
    if any(x.features.collided().intersection(visited) for x in chosen.values()):
        raise Collision("Its hashed tiles collide too often for its features to be read.")
    seen = Observation(case, case.answer)
    seen.features = [
        _shapes(chosen[name].features, x, script) for name, x in stated.items() if x is not None
    ]
    if not method.algorithm.predicts:
        if not isinstance(method.algorithm, PolicyGradient) and main.ignore_actions():
            seen.faults.append(
                Diagnosis(name=ONE_BLOCK.name, found=ONE_BLOCK.found, rule=ONE_BLOCK.rule)
            )
        taken = {a for each in record.actions for a in each}
        if not all(main.known(s, a) for s in visited for a in taken):
            seen.doubt = "The features of some of its actions could not be read."
        elif record.own_choices:
            seen.choices = _choices(method, record, terms, *_values_by_step(case))
        random_start = np.ptp(chosen["weights"].history[0]) > 0
        if random_start and not all(main.known(s, a) for s in visited for a in range(actions)):
            seen.doubt = "The values of some of its actions could not be read."
    if method.algorithm.kind == "gradient_mc" and isinstance(method.environment, RandomWalk):
        seen.excused = [LAST_REWARD.name]  # the walk has no other
    if None in stated.values() and not all(_sure(x.features) for x in chosen.values()):
        seen.doubt = "Its features are real numbers, whose size may have been misread."
    return seen


def _sure(features: OwnFeatures) -> bool:
    """Whether they are 0 or 1, or the state's own coordinates."""
    active = ((s, x[0][x[0] != 0]) for s, x in features.rows.items())
    return features.binary or all(np.array_equal(x, s) or np.all(x == 1) for s, x in active)


def _stated(approximator: object, terms: Terms) -> LinearApproximator | None:
    if "approximator" in terms.free:
        return None
    if not isinstance(approximator, LinearApproximator):
        raise NeedsReview("Its network is not one of PyTorch's, so it cannot be read.")
    return approximator


def nothing_to_read(record: Record) -> Exception:
    learning = sum(map(len, record.actions))
    if not all(np.isfinite(x.history(record.steps)[learning]).all() for x in record.memories):
        return Unlearned(NOT_FINITE)
    return Unlearned(STILL) if record.still else NeedsReview(UNREAD)


def _case(
    method: Method,
    episodes: list[Steps],
    chosen: dict[str, Candidate],
    script: Script,
    terms: Terms,
) -> WatchedCase:
    features, seen = {}, {}
    for name, (_, history, own) in chosen.items():
        features[name], seen[name] = _completed(own, history, script)
    given = terms.code.given if terms.code else {}
    temperature = given.get("temperature", given.get("temp"))
    if isinstance(method.algorithm, PolicyGradient) and isinstance(temperature, int | float):
        cooled = {s: x / temperature for s, x in features["weights"].rows.items()}
        features["weights"] = features["weights"]._replace(rows=cooled)
    begins = np.cumsum([0, *(len(steps.rewards) for steps in episodes)]).tolist()
    idle = [
        x.terminated and all(np.array_equal(w[t], w[t + len(x.rewards)]) for w in seen.values())
        for t, x in zip(begins, episodes, strict=False)
    ]
    # Those were the code's own evaluation, unless they are many, or only ever short.
    lengths = [len(x.rewards) for x, still in zip(episodes, idle, strict=True) if still]
    evaluates = (
        2 * len(lengths) <= len(idle) and max(lengths, default=0) > n_of(method.algorithm) + 1
    )
    kept = [k for k in range(len(episodes)) if not (evaluates and idle[k])]
    if "approximator" in terms.free and (active := features["weights"].active()) > 1:
        method = method.replace(approximator=Tiles(tilings=active))
    own_episodes, own_begins = [episodes[k] for k in kept], [begins[k] for k in kept]
    case = WatchedCase(method, own_episodes, features, seen, own_begins, terms.free)
    case.single_precision = any(in_single_precision(x.history) for x in chosen.values())
    return case


def _completed(own: OwnFeatures, history: Floats, script: Script) -> tuple[OwnFeatures, Floats]:
    """With only the weights that the episodes touch, and one more that stands for all that were
    never seen to move: they keep the value that all start with, if there is one."""
    states = [*script.probed[: script.visited], *[script.terminal] * (script.terminal is not None)]
    blank = 0 * next(iter(own.rows.values()))
    rows = np.array([own.rows.get(s, blank) for s in states])
    learning = history[: 1 + sum(len(steps.rewards) for steps in script.episodes)]
    used = rows.any(axis=(0, 1)) | np.any(learning != learning[0], axis=0)
    unseen = ~rows.any(axis=2, keepdims=True) * own.active()
    start = history[0, 0] * (np.ptp(history[0]) == 0) * own.binary
    completed = dict(zip(states, np.concatenate([rows[..., used], unseen], axis=2), strict=True))
    numbers = None if own.numbers is None else np.append(own.numbers[used], 0)
    return own._replace(rows=completed, numbers=numbers), np.c_[
        learning[:, used], np.full(len(learning), start)
    ]


def likeness(case: WatchedCase) -> float:
    """Of the code's changes to the book's, whatever their size and sign."""
    outcome, cosines = case.outcome(()), []
    for name, start in case.start.items():
        own, right = case.answer[name] - start, outcome[name] - start
        cosines.append(abs(own @ right) / np.linalg.norm(own) / np.linalg.norm(right))
    return float(np.nan_to_num(cosines).mean())


def _shapes(
    own: OwnFeatures, stated: LinearApproximator, script: Script
) -> tuple[FeatureMap, Shape]:
    """Each state has one action, the commonest that is known. Other actions share no features."""
    left_out = {*own.collided(), script.terminal}
    known = {s: x.any(axis=1) for s, x in own.rows.items() if s not in left_out}
    counts = np.sum(list(known.values()), axis=0)
    actions = np.array([np.argmax(each * counts) for each in known.values()])
    compared = np.equal.outer(actions, actions).astype(float)
    rows = sparse.csr_array([own.rows[s][a] for s, a in zip(known, actions, strict=True)])
    space = script.method.environment.state_space()
    return FeatureMap(stated, space, list(known), compared), shape_of(rows, compared)


def _values_by_step(case: WatchedCase) -> tuple[list[list[Floats]], list[int]]:
    values, actions = [], []
    w, rows = case.seen["weights"], case.features["weights"].rows
    for begin, steps in zip(case.begins, case.episodes, strict=True):
        for t in range(len(steps.rewards)):
            values.append([rows[steps.states[t]] @ w[begin + k] for k in (max(0, t - 1), t)])
            actions.append(steps.actions[t])
    return values, actions


def _choices(
    method: Method, record: Record, terms: Terms, values: list[list[Floats]], actions: list[int]
) -> Choices | None:
    table, epsilon = np.array(values), getattr(method.algorithm, "epsilon", None)
    if not (values and np.isfinite(table).all() and max(actions) < table.shape[2]):
        return None
    own = "epsilon" in terms.free
    fixed = float(epsilon) if isinstance(epsilon, int | float) and not own else None
    softmax = isinstance(method.algorithm, PolicyGradient)
    return Choices([table[:, 0], table[:, 1]], np.array(actions), softmax, fixed)


def _observe_networks(
    method: Method, script: Script, record: Record, terms: Terms, actions: int
) -> Observation:
    states, algorithm = script.distinct_states, method.algorithm
    episodes = record.played(script.distinct_episodes, states[-1])
    if record.stuck:
        raise Unlearned(STILL)
    if not record.networks:
        raise NeedsReview("Its network did not learn from these few episodes.")
    found = read_networks(record.networks, states, episodes)
    sizes = {
        name: 1 if name != "weights" or algorithm.predicts else actions
        for name in algorithm.roles(method)
    }
    networks = {name: x for name, size in sizes.items() for x in found if x.size == size}
    if not len(networks) == len(sizes) == len(found) or algorithm.model_dump().get("lambda"):
        raise NeedsReview(f"Its networks are not those that {algorithm.kind} has in this question.")
    may_have_bonus = isinstance(algorithm, PolicyGradient) and record.entropy
    if may_have_bonus and "entropy" in terms.free and not entropy_of(method):
        method = with_entropy(method, UNKNOWNS["entropy"].start)
    bonus = entropy_of(method) > 0
    if isinstance(algorithm, PolicyGradient) and not (bonus or networks["weights"].of_softmax()):
        raise NeedsReview(
            "Its policy is not a plain softmax of its last layer, or its loss has another term."
        )
    if "approximator" not in terms.free and isinstance(method.approximator, LinearApproximator):
        raise NeedsReview("It uses a network, and the question has linear features.")
    case = NetworkCase(method, episodes, states, networks, terms.free)
    seen = Observation(case, case.answer)
    seen.doubt = "Its loss may have a bonus for entropy." if may_have_bonus or bonus else None
    faults = [(UNCLEARED, record.uncleared), (CLIMBS, record.climbs)]
    seen.faults = [x for x, made in [*faults, (TERMINAL_UPDATED, case.updates_terminal)] if made]
    if record.own_choices and not algorithm.predicts:
        seen.choices = _choices(
            method, record, terms, *_outputs_by_step(networks["weights"], episodes)
        )
    return seen


def _outputs_by_step(
    network: Outputs, episodes: list[Steps]
) -> tuple[list[list[Floats]], list[int]]:
    pairs = [(x.states[t], x.actions[t]) for x in episodes for t in range(len(x.rewards))]
    acting = [(network.when_acting(step, s), a) for step, (s, a) in enumerate(pairs)]
    return [values for values, _ in acting if values], [a for values, a in acting if values]
