"""Judging watched PPO: its advantages, its ratio and clipping, its critic and its choices.

First a rule is fitted to the rows whose ratio is too near 1 to be clipped. Each other row must then
have all of that rule's gradient, or none.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.special import log_softmax

from tilewalk_core.base.arrays import Flags, Floats
from tilewalk_core.grading.answers import NeedsReview
from tilewalk_core.grading.judging.gradients import (
    FLIPPED,
    SAME_NUMBER,
    Findings,
    Fit,
    Rule,
    first_fit,
    of_discount,
    weighed,
)
from tilewalk_core.grading.mistakes import minibatches as known
from tilewalk_core.grading.mistakes.base import Mistake
from tilewalk_core.grading.mistakes.endings import FROM_STATE_LEFT
from tilewalk_core.grading.mistakes.policy_gradient import ENTROPY_SIGN, NO_ENTROPY
from tilewalk_core.grading.replays.fitting import Unknown
from tilewalk_core.grading.watching.choices import FAULTS, SOFTMAX
from tilewalk_core.grading.watching.minibatches import LENGTHS, Played, Rows

Stated = dict[str, Any]
NEVER_CLIPPED, WIDEST_CLIP, LEAST_ENTROPY, SURE = 0.04, 0.5, 1e-3, 1e-9
USUAL_CLIPS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
FEWEST_STEPS = 10
"""Twice the numbers that are fitted to them."""
NO_LAST_VALUE = Mistake(
    "truncation_as_termination",
    "does not bootstrap where its rollout stops in the middle of an episode",
    "The last δ of a rollout bootstraps from the state where it stopped.",
)
FITS_ADVANTAGE = Mistake(
    "baseline_fits_advantage", "fits its critic to the advantage", "The critic's target is Â + v̂."
)
ENDINGS = {
    "right": (),
    "delta": (known.DELTA_ACROSS,),
    "sum": (known.SUM_ACROSS,),
    "both": (known.ACROSS_EPISODES,),
    "terminal": (FROM_STATE_LEFT.form("bootstraps from the terminal state"),),
}
RATIOS: list[tuple[tuple[Mistake, ...], Callable[[Floats], Floats]]] = [
    ((), lambda rho: rho),
    ((known.NO_RATIO,), np.ones_like),
    ((known.INVERTED_RATIO,), lambda rho: -1 / rho),
]


class Estimate(NamedTuple):
    """One way to work out advantages. All but the `ending` are choices that right code has."""

    ending: str = "right"
    last_value: bool = True
    """Whether it bootstraps where the rollout stops."""
    refreshed: bool = False
    """Whether it uses the critic's latest values, and not those before it learned."""
    lost: int | None = None
    """For returns that are standardised: what their count loses in their variance."""
    standardised: str | None = None
    """Over the "minibatch" or the "rollout"."""


class Rollout:
    """The first one, which ended when the code began to learn."""

    def __init__(self, played: Played, critic: int | None) -> None:
        self._played, self._critic, updates = played, critic, played.seen.updates
        self.length = updates[-1].steps if played.seen.advantages else updates[0].steps
        self._calls = [call for update in updates for call in update.calls]
        self._tables: dict[int | None, Floats] = {}

    def first_outputs(self, head: int) -> Floats:
        return self._played.outputs(self._calls, head)

    def values(self, update: int | None) -> Floats:
        """By state: the first that the critic gave, or the latest before that update."""
        played = self._played
        if update not in self._tables:
            earlier = played.seen.updates[: (update or 0) + 1][::-1]
            calls = self._calls if update is None else [x for each in earlier for x in each.calls]
            table = np.zeros(2 * len(played.actions) + 2)
            self._tables[update] = (
                table if self._critic is None else played.outputs(calls, self._critic)[:, 0]
            )
        return self._tables[update]

    def advantages(self, way: Estimate, numbers: list[float], update: int) -> tuple[Floats, Floats]:
        """By step: Â before it is standardised, and the return that goes with it.

        `numbers` are γ, λ and the scale of the rewards, which changes no policy.
        """
        played, n = self._played, self.length
        R, ends, states = played.rewards[:n], played.terminated[:n], played.states[:n]
        if played.seen.advantages:
            return R, R
        gamma, lambda_, scale = numbers
        table = self.values(update if way.refreshed else None)
        V, ahead = table[states], table[states + 1]
        if way.ending in ("delta", "both"):
            ahead = np.append(V[1:], 0.0 if ends[-1] else ahead[-1])
        elif way.ending != "terminal":
            ahead = np.where(ends, 0.0, ahead)
        ahead[-1] = ahead[-1] if way.last_value else 0.0
        A = deltas = scale * R + gamma * ahead - V
        if way.ending in ("sum", "both"):
            A = scipy.signal.lfilter([1.0], [1.0, -gamma * lambda_], deltas[::-1])[::-1]
        else:
            for _ in range(max(LENGTHS)):
                A = deltas + gamma * lambda_ * np.where(ends, 0.0, np.append(A[1:], 0.0))
        G = A + V if way.lost is None else _standardised(A + V, A + V, way.lost)
        return G - V, G


def _standardised(x: Floats, among: Floats, lost: int = 0) -> Floats:
    return np.asarray((x - among.mean()) / among.std(ddof=lost))


class PolicyRows:
    """One update of the policy."""

    def __init__(self, rows: Rows, played: Played, old_logs: Floats) -> None:
        logs = log_softmax(rows.outputs, axis=1)
        taken, pi = np.eye(logs.shape[1])[played.actions[rows.steps]], np.exp(logs)
        self.rows, self.log_slopes = rows, taken - pi
        self.entropy_slopes = pi * ((pi * logs).sum(axis=1, keepdims=True) - logs)
        self.rho = np.exp((taken * logs).sum(axis=1) - old_logs[rows.steps])
        self.near: Flags = np.abs(self.rho - 1) < NEVER_CLIPPED

    def terms(self, amounts: Floats, counted: Flags | None = None) -> Floats:
        """Of the gradient of the loss: the objective's, and the entropy's."""
        terms = -np.array([amounts[:, np.newaxis] * self.log_slopes, self.entropy_slopes])
        return terms if counted is None else terms * counted[:, np.newaxis]

    def near_rows(self) -> Rows:
        return self.rows._replace(gradient=self.rows.gradient * self.near[:, np.newaxis])


class PpoJudge:
    """`stated` are the settings that it must have. It was only passed those that are `told`."""

    def __init__(self, played: Played, stated: Stated, told: Stated) -> None:
        head, self._critic = played.trained(played.action_count), played.trained(1)
        if head is None:
            raise NeedsReview("It does not train one network with a preference for each action.")
        self._played, self._stated, self._every = played, stated, stated | told
        self._rollout = Rollout(played, self._critic)
        old = played.when_acting
        old = np.where(np.isnan(old), self._rollout.first_outputs(head)[played.states], old)
        old_logs = log_softmax(old, axis=1)[np.arange(len(old)), played.actions]
        old_logs = played.old_log_probs if played.seen.advantages else old_logs
        self._updates = [PolicyRows(x, played, old_logs) for x in played.rows_of(head)]
        if any(x.rows.steps.max(initial=0) >= self._rollout.length for x in self._updates):
            raise NeedsReview("It takes more steps between the updates of one rollout.")
        if len({step for x in self._updates for step in x.rows.steps[x.near]}) < FEWEST_STEPS:
            raise NeedsReview("It learns from too few steps at once for its rule to be read.")
        self._ways: dict[int, Estimate] = {}

    def findings(self) -> Findings:
        rules, choices = list(self._rules()), self._of_choices()
        if not (fit := first_fit(rules, [x.near_rows() for x in self._updates])):
            return Findings(
                choices, {}, "Its policy's gradients fit no advantages that Tilewalk knows."
            )
        way = self._ways[id(fit.rule)]
        if way.ending in ("sum", "both") and not self._played.seen.plays:
            return Findings(choices, {}, "It was given several episodes, and may be meant for one.")
        parts = [
            self._of_advantages(way, fit),
            self._of_clipping(way, fit),
            self._of_critic(way, fit),
        ]
        return Findings(
            [*fit.rule.mistakes, *(x for part in parts for x in part.mistakes), *choices],
            {name: x for part in parts for name, x in part.settings.items()},
            next((part.doubt for part in parts if part.doubt), None),
        )

    def _estimates(self) -> Iterator[Estimate]:
        if self._played.seen.advantages:
            yield from (Estimate(standardised=x) for x in (None, "minibatch"))
            return
        scalings, flags = (None, "minibatch", "rollout"), (True, False)
        for ending, last, refreshed, over in itertools.product(
            ENDINGS, flags, flags[::-1], scalings
        ):
            yield Estimate(ending, last, refreshed, None, over)
        for refreshed, lost, over in itertools.product(flags[::-1], (1, 0), scalings):
            yield Estimate("right", False, refreshed, lost, over)

    def _rules(self) -> Iterator[Rule]:
        gamma, lambda_ = self._every.get("gamma", 0.99), self._every.get("lambda", 0.95)
        unknowns = [Unknown(gamma, 0.0, 1.0), Unknown(lambda_, 0.0, 2.0), Unknown(1.0, 1e-4, 1e4)]
        unknowns = [] if self._played.seen.advantages else unknowns
        for way, (wrong, of_ratio) in itertools.product(self._estimates(), RATIOS):
            if not (wrong and way.ending != "right"):
                rule = Rule(
                    (*ENDINGS[way.ending], *wrong), partial(self._terms, way, of_ratio), unknowns
                )
                self._ways[id(rule)] = way
                yield rule

    def _terms(self, way: Estimate, of_ratio: Any, numbers: list[float]) -> list[Floats]:
        pairs = zip(self._updates, self._amounts(way, numbers), strict=True)
        return [x.terms(of_ratio(x.rho) * A, x.near) for x, A in pairs]

    def _amounts(self, way: Estimate, numbers: list[float]) -> Iterator[Floats]:
        """Â, for the rows of each update."""
        for x in self._updates:
            if way.refreshed or x is self._updates[0]:
                A = self._rollout.advantages(way, numbers, x.rows.update)[0]
            own = A[x.rows.steps]
            among = A if way.standardised == "rollout" else own
            yield _standardised(own, among) if way.standardised else own

    def _of_advantages(self, way: Estimate, fit: Fit) -> Findings:
        mistakes = [FLIPPED] * bool(fit.factors[0] < 0)
        if not fit.numbers:
            return Findings(mistakes, {})
        (gamma, lambda_, _), every = fit.numbers, self._every
        mistakes += of_discount(gamma, every.get("gamma"))
        if abs(lambda_ - every.get("lambda", lambda_)) > SAME_NUMBER:
            rule = "Âₜ = δₜ + γλÂₜ₊₁, with the λ that is given."
            mistakes.append(Mistake("wrong_lambda", f"takes λ as {lambda_:.3g}", rule))
        stops = not self._played.terminated[self._rollout.length - 1]
        mistakes += [NO_LAST_VALUE] * (stops and not way.last_value and lambda_ < 1 - SAME_NUMBER)
        wanted = every.get("standardise_advantages")
        if way.standardised and self._over_norm(way, fit):
            mistakes.append(known.OVER_NORM)
        elif wanted is not None and wanted != bool(way.standardised):
            mistakes.append(known.NOT_STANDARDISED if wanted else known.STANDARDISED)
        return Findings(mistakes, {"gamma": gamma, "lambda": lambda_})

    def _over_norm(self, way: Estimate, fit: Fit) -> bool:
        """Only the loss's scale shows it, and only if that is exactly what a norm would give."""
        rows = self._updates[0].rows
        A = self._rollout.advantages(way, fit.numbers, rows.update)[0]
        A = A if way.standardised == "rollout" else A[rows.steps]
        scale = abs(fit.factors[0]) * len(rows.steps) / A.std()
        return any(abs(scale * np.linalg.norm(x) - 1) < 1e-4 for x in (A, A - A.mean()))

    def _of_clipping(self, way: Estimate, fit: Fit) -> Findings:
        if {known.NO_RATIO, known.INVERTED_RATIO}.intersection(fit.rule.mistakes):
            return Findings([], {})
        amounts, kept, rows = list(self._amounts(way, fit.numbers)), [], []
        for x, A in zip(self._updates, amounts, strict=True):
            objective, entropy = x.terms(x.rho * A)
            factors = weighed([x.terms(x.rho * A, x.near)], [x.near_rows()])[1]
            same = len(A) == len(self._updates[0].rho) or not len(factors)
            scale, bonus = fit.factors if same else factors
            sizes = (objective * objective).sum(axis=1)
            shares = (objective * (x.rows.gradient - bonus * entropy)).sum(axis=1) / (scale * sizes)
            telling = sizes > 1e-3 * sizes.max()
            rows.append(np.column_stack([shares, x.rho, A * np.sign(scale)])[telling])
            kept.append(x.terms(x.rho * A * (shares > 0.5)))
        shares, rho, A = np.concatenate(rows).T
        if np.minimum(np.abs(shares), np.abs(shares - 1)).max() > 0.02:
            return Findings([], {}, "It limits its ratio in a way that Tilewalk does not know.")
        scale, bonus = weighed(kept, [x.rows for x in self._updates])[1]
        entropy = self._of_entropy(float(bonus / abs(scale)))
        clipping = self._of_dropped(shares < 0.5, rho, A * np.sign(fit.factors[0]))
        return Findings(
            clipping.mistakes + entropy.mistakes,
            clipping.settings | entropy.settings,
            clipping.doubt,
        )

    def _of_dropped(self, dropped: Flags, rho: Floats, A: Floats) -> Findings:
        wanted, distance = self._every.get("clip"), np.sign(A) * (rho - 1)
        if not dropped.any():
            if distance.max() > (wanted or WIDEST_CLIP) + SAME_NUMBER:
                return Findings([known.NO_CLIPPING], {})
            unseen = self._stated.get("epochs", 1) > 1
            return Findings(
                [], {}, "Its ratio never moved enough to show its clipping." if unseen else None
            )
        low, high = distance[~dropped].max(), distance[dropped].min()
        if low < high + 1e-5:
            possible = [
                x for x in ([wanted] if wanted else USUAL_CLIPS) if low - 1e-4 < x < high + 1e-4
            ]
            if possible or wanted is None:  # a short rollout shows ε only roughly
                return Findings(
                    [], {"clips": True} | ({"clip": possible[0]} if len(possible) == 1 else {})
                )
            found = f"clips with an ε from {low:.2f} to {high:.2f}, where it was given {wanted:g}"
            return Findings([known.NO_CLIPPING.form(found, name="wrong_clipping")], {})
        for found, of in known.CLIPPED_WHERE.items():
            if of(rho, A)[~dropped].max() < of(rho, A)[dropped].min() + 1e-5:
                return Findings([known.WRONG_CLIPPING[found]], {})
        return Findings([], {}, "It limits its ratio in a way that Tilewalk does not know.")

    def _of_entropy(self, weight: float) -> Findings:
        """Its size is not judged, since it depends on how the loss is summed."""
        if abs(weight) < LEAST_ENTROPY / 10:
            return Findings([NO_ENTROPY] * (self._stated.get("entropy", 0) >= LEAST_ENTROPY), {})
        return Findings(
            [ENTROPY_SIGN] * (weight < -LEAST_ENTROPY / 2), {"entropy": round(weight, 3)}
        )

    def _of_critic(self, way: Estimate, fit: Fit) -> Findings:
        if self._critic is None:
            seen = self._played.seen.advantages
            return Findings([], {}, None if seen else "Its critic was not seen to learn.")
        updates = [x for x in self._played.rows_of(self._critic) if x.gradient.any()]
        gamma, lambda_, scale = fit.numbers or (1.0, 1.0, 1.0)
        ways = [
            way._replace(ending=x, refreshed=y)
            for x in ("right", way.ending)
            for y in (False, True)
        ]
        ways += [x._replace(last_value=False) for x in ways]

        def terms(way: Estimate, lambda_: float, form: str, _numbers: list[float]) -> list[Floats]:
            found = []
            for x in updates:
                A, G = (
                    y[x.steps]
                    for y in self._rollout.advantages(way, [gamma, lambda_, scale], x.update)
                )
                errors = x.outputs[:, 0] - {"mean": G.mean(), "advantage": A}.get(form, G)
                errors = errors.clip(-1, 1) if form == "huber" else errors
                # A value that is clipped, as many implementations do, gets no gradient.
                found.append((errors[:, np.newaxis] * (x.gradient != 0))[np.newaxis])
            return found

        forms = {
            "squared": (),
            "huber": (),
            "mean": (known.BROADCAST,),
            "advantage": (FITS_ADVANTAGE,),
        }
        options = itertools.product(dict.fromkeys(ways), (lambda_, 1.0, 0.0), forms)
        rules = [Rule(forms[form], partial(terms, x, each, form)) for x, each, form in options]
        if not (updates and (own := first_fit(rules, updates))):
            return Findings([], {}, "Its critic's gradients fit no target that Tilewalk knows.")
        return Findings([*own.rule.mistakes, *[FLIPPED] * bool(own.factors[0] < 0)], {})

    def _of_choices(self) -> list[Mistake]:
        played = self._played
        asked = np.isfinite(played.when_acting).all(axis=1) & played.record.own_choices
        logs = log_softmax(played.when_acting[asked], axis=1) if asked.any() else np.zeros((0, 1))
        always = np.all(played.actions[asked] == logs.argmax(axis=1))
        name, found = FAULTS["likeliest"]
        return [Mistake(name, found, SOFTMAX)] * bool(
            always and logs.max(axis=1).sum() < np.log(SURE)
        )
