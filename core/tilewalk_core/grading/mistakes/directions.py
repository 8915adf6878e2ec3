"""Mistakes in the direction of an update: which gradient the weights move along."""

from typing import Self

from tilewalk_core.grading.mistakes.base import Mistake, Override, except_for, one_plain_step
from tilewalk_core.grading.mistakes.seams import Gradients, Move, other_move
from tilewalk_core.learning.eligibility import Eligibility
from tilewalk_core.learning.values import Features, ValueFunction
from tilewalk_core.method import Method


def _with_gradient_of_target(move: Move) -> None:
    move.as_the_book()
    move.w[:] -= move.alpha * move.error * move.slopes.ahead


class TargetInTrace(Override):
    applies_to = (Eligibility,)

    def accumulate(self, x: Features, scale: float) -> Self:
        super().accumulate(x, scale)
        if (x_next := self.context.notes["slopes"].x_next) is not None:
            super().accumulate(x_next, -self.context.builder.gamma * scale)
        return self


class NextStateUpdated(Override):
    """Takes the gradient at the state of time `other_time`, and perhaps the estimate too."""

    applies_to = (ValueFunction, Eligibility)
    keeps_error = True
    skips_terminal = True

    def other_time(self) -> int:
        return self.context.time + 1

    def other(self, x: Features, own_action: bool) -> Features | None:
        steps, t = self.context.steps, self.other_time()
        if t == len(steps.states) and self.skips_terminal:
            return None
        t = min(t, len(steps.states) - 1)
        a = steps.actions[t] if own_action else x[1]
        return self.context.values.action_features(steps.states[t], a)

    def error(self, target: float, x: Features) -> float:
        return super().error(target, x if self.keeps_error else self.other(x, False) or x)

    def update(self, x: Features, alpha: float, error: float) -> None:
        if other := self.other(x, own_action=False):
            super().update(other, alpha, error)

    def accumulate(self, x: Features, scale: float) -> Self:
        if other := self.other(x, own_action=True):
            super().accumulate(other, scale)
        return self


def _next_state_screened(method: Method) -> bool:
    algorithm = method.algorithm
    indirect = hasattr(algorithm, "trace") or hasattr(algorithm, "critic")
    if indirect or getattr(algorithm, "behaviour", None):
        return algorithm.kind != "tdc" and one_plain_step(method)
    return algorithm.kind not in ("tdc", "reinforce")


FULL_GRADIENT = Mistake(
    "full_gradient",
    "also takes the gradient of the target: w ← w + α δ (∇v̂(S) − γ∇v̂(S′))",
    "A semi-gradient method treats the target as a constant: w ← w + α δ ∇v̂(S).",
    parts=other_move(_with_gradient_of_target),
    when=lambda method: one_plain_step(method) and method.algorithm.bootstraps,
    screened=except_for("tdc", "differential_sarsa"),
)
NEXT_STATE = Mistake(
    "next_state_updated",
    "updates the next state's value in place of this state's",
    "The update is along the gradient at Sₜ, the state whose value is being corrected.",
    parts=(NextStateUpdated,),
    screened=_next_state_screened,
)

MISTAKES = (
    FULL_GRADIENT,
    FULL_GRADIENT.form(parts=(Gradients, TargetInTrace)),
    NEXT_STATE,
    *(
        NEXT_STATE.form(
            parts=(NextStateUpdated.but(keeps_error=keeps, skips_terminal=skips),), screened=False
        )
        for keeps, skips in ((True, False), (False, True), (False, False))
    ),
    Mistake(
        "state_not_advanced",
        "updates the episode's first state at every step",
        "After each step, the next state becomes the current one: S ← S′.",
        parts=(NextStateUpdated.but(keeps_error=False, other_time=lambda self: 0),),
        screened=False,
    ),
)
