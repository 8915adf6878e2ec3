"""Mistakes with eligibility traces and the λ-return."""

from collections.abc import Callable
from typing import Any, Self

from tilewalk_core.algorithms.lambda_return import LambdaReturnLearner
from tilewalk_core.algorithms.true_online import TrueOnlineLearner
from tilewalk_core.grading.mistakes.base import Fitted, Mistake, Override, except_for
from tilewalk_core.grading.mistakes.seams import Move, other_move
from tilewalk_core.learning.eligibility import Eligibility
from tilewalk_core.learning.values import Features
from tilewalk_core.method import Method


class NeverCleared(Override):
    applies_to = (Eligibility,)
    begun = False

    def clear(self) -> None:
        if not self.begun:
            super().clear()
        self.begun = True


class DecayByLambda(Override):
    applies_to = (Eligibility,)

    def decay(self, gamma: float, lambda_: float) -> None:
        super().decay(1.0, lambda_)


class NoCorrection(Override):
    applies_to = (TrueOnlineLearner,)

    def correction(self, Q: float, Q_old: float) -> float:
        return 0.0


class StaleOldValue(Override):
    """Keeps Q as the next Q_old, where the box keeps Q′."""

    applies_to = (TrueOnlineLearner,)

    def correction(self, Q: float, Q_old: float) -> float:
        old = self.context.notes.get("old", 0.0) * (self.context.now > 1)
        self.context.notes["old"] = Q
        return super().correction(Q, old)


class ElementwiseDutch(Override):
    applies_to = (Eligibility,)

    def accumulate_dutch(self, x: Features, alpha: float) -> Self:
        more = -alpha * self.z * self.of.gradient(*x) ** 2
        self.accumulate(x, 1.0)
        self.z[:] += more
        return self


def _current_state_only(move: Move) -> None:
    before, others = move.w.copy(), move.slopes.here == 0
    move.as_the_book()
    move.w[others] = before[others]


class EndIgnored(Override):
    applies_to = (LambdaReturnLearner,)

    def value_at_end(self, t: int, T: int, terminated: bool) -> float:
        return (1 - self.lambda_) * super().value_at_end(t, T, terminated)


def _setting(**changes: Any) -> Callable[[Method], Method]:
    return lambda method: method.replace(algorithm=method.algorithm.replace(**changes))


def _trace(method: Method) -> str | None:
    return getattr(method.algorithm, "trace", None)


def _other_trace(used: str) -> Mistake:
    def possible(method: Method) -> bool:
        return _trace(method) not in (None, used) and (
            used != "replacing" or method.approximator.is_binary()
        )

    rule = "The problem's `trace` says which kind to use."
    changed = _setting(trace=used)
    mistake = Mistake("wrong_trace", f"uses {used} traces", rule, method=changed, when=possible)
    return mistake.form(screened=lambda m: not getattr(m.algorithm, "clear_traces", False))


def _other_lambda(lambda_: float) -> Mistake:
    return Mistake(
        "wrong_lambda",
        f"takes λ as {lambda_:.4g}",
        "The problem's λ says how far back each error reaches.",
        method=_setting(lambda_=lambda_),
        when=lambda method: hasattr(method.algorithm, "lambda_"),
    )


OTHER_LAMBDA = Fitted(_other_lambda, (0.3, 0.6, 0.9), 0.0, 1.0)

MISTAKES = (
    Mistake(
        "trace_for_one_state",
        "updates only the current state, although others have a trace",
        "Every weight moves, in proportion to its trace: w ← w + α δ z.",
        parts=other_move(_current_state_only),
        when=lambda method: hasattr(method.algorithm, "lambda_"),
        screened=False,
    ),
    Mistake(
        "wrong_old_value",
        "keeps the current value as the next V_old",
        "After each step V_old ← V′, the value of the next state before the update.",
        parts=(StaleOldValue,),
        when=lambda method: _trace(method) == "true_online",
        screened=False,
    ),
    Mistake(
        "elementwise_dutch_trace",
        "multiplies z and x entry by entry in the dutch trace",
        "zᵀx is one number, the inner product.",
        parts=(ElementwiseDutch,),
        when=lambda method: _trace(method) == "true_online",
        screened=False,
    ),
    Mistake(
        "return_carried_over",
        "carries its traces on from the episode before",
        "Every episode begins with z = 0.",
        parts=(NeverCleared,),
    ),
    Mistake(
        "trace_decay_without_gamma",
        "decays its trace by λ alone",
        "A trace decays by γλ on each step.",
        parts=(DecayByLambda,),
        screened=except_for("actor_critic"),
    ),
    Mistake(
        "dutch_trace_only",
        "uses a dutch trace with the ordinary update",
        "The true online update also has the term α (V − V_old)(z − x).",
        parts=(NoCorrection,),
    ),
    _other_trace("accumulating"),
    _other_trace("replacing"),
    Mistake(
        "lambda_ignored",
        "is the one-step method, as if λ were 0",
        "The problem's λ says how far back each error reaches.",
        method=_setting(lambda_=0.0, critic_lambda=0.0),
        when=lambda method: hasattr(method.algorithm, "lambda_"),
    ),
    Mistake(
        "other_traces_not_cleared",
        "leaves the traces of the other actions as they are",
        "With `clear_traces`, the other actions' traces for the state's features become 0.",
        method=_setting(clear_traces=False),
        when=lambda method: getattr(method.algorithm, "clear_traces", False),
    ),
    Mistake(
        "lambda_weights_short",
        "gives the last return of an episode that was cut off only its share 1 − λ",
        "The longest return takes all the weight that remains, so that the weights sum to 1.",
        parts=(EndIgnored,),
    ),
)
