"""Semi-gradient TD(λ) (§12.2) and Sarsa(λ) (§12.7)."""

from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from tilewalk_core.algorithms.true_online import TrueOnlineLearner
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spec import Probability
from tilewalk_core.exact.fixed_points import Target, lambda_target
from tilewalk_core.jit.parts import part
from tilewalk_core.learning.algorithm import ActionValueControl, Learner, Prediction, ValueMethod
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.eligibility import Accumulating, Replacing
from tilewalk_core.learning.log import Log
from tilewalk_core.learning.setup import Setup
from tilewalk_core.learning.traces import Trace
from tilewalk_core.learning.values import ValueFunction
from tilewalk_core.learning.world import SarsaStep, World
from tilewalk_core.limits import Limits
from tilewalk_core.policies.base import Actor
from tilewalk_core.primitives.schedules import Rate


@part
class TdLambdaLearner(NamedTuple):
    """Written for q̂. For v̂, the actions play no part in the features."""

    q: ValueFunction
    policy: Actor
    alpha: Rate
    gamma: float
    lambda_: float
    z: Trace
    kind_of_trace: Accumulating | Replacing

    def episode(self, world: World, log: Log | None) -> None:
        self.z.clear()  # z ← 0
        S, t = world.reset(), 0
        A = world.act(self.policy, S)
        while True:
            S_next, R, terminated, truncated = world.step(S, A)
            A_next = A if terminated else world.act(self.policy, S_next)
            self.learn(t, (S, A, R, S_next, A_next), terminated, log)
            if terminated or truncated:
                self.z.flush()
                return
            S, A, t = S_next, A_next, t + 1

    def learn(self, t: int, step: SarsaStep, terminated: bool, log: Log | None) -> None:
        q, alpha, (S, A, R, S_next, A_next) = self.q, self.alpha.now(), step
        target = R if terminated else R + q.bootstrap(self.gamma, q.action_features(S_next, A_next))
        x = q.action_features(S, A)
        delta = q.error(target, x)  # δ ← R + γ q̂(S′, A′, w) − q̂(S, A, w)
        self.z.decay(self.gamma, self.lambda_)
        z = self.kind_of_trace.enter(self.z, x)  # z ← γλz + ∇q̂(S, A, w), if it accumulates
        if log is not None:
            log.td_update(t, x, target, alpha)
        z.move_weights(alpha, delta)  # w ← w + αδz


class EligibilityMethod(ValueMethod):
    lambda_: Probability = Field(alias="lambda")
    """λ: traces decay by γλ on each step."""
    trace: Literal["accumulating", "replacing", "true_online"] = "accumulating"
    """`replacing` needs binary features. `true_online` needs linear ones, and is the dutch trace
    together with the correction that makes it the online λ-return algorithm."""

    example: ClassVar[dict[str, Any]] = {"alpha": 0.01, "lambda": 0.8}

    def check(self, setup: Setup, limits: Limits) -> None:
        super().check(setup, limits)
        if self.trace == "true_online":
            self.require_linear(setup, "true_online")
            self.require_sgd("true_online")
        if self.trace == "replacing" and not setup.approximator.is_binary():
            reason = f"replacing is for features that are 0 or 1, unlike {setup.approximator.kind}"
            raise InvalidSpec("algorithm.trace", f"{reason} here; use accumulating or true_online")

    def written_rule(self) -> str:
        if self.trace == "replacing":
            return "zᵢ ← 1 where xᵢ = 1, γλzᵢ elsewhere; w ← w + α δₜ z"
        if self.trace == "true_online":
            rule = "z ← γλz + (1 − αγλ zᵀx) x; w ← w + α (δₜ + V − V_old) z − α (V − V_old) x"
            return rule if self.predicts else rule.replace("V", "Q")
        return self.rule

    def cleared_actions(self, builder: Builder) -> int:
        return 0

    def build(self, builder: Builder) -> Learner:
        z = builder.trace(self.lambda_)
        parts = *self.parts(builder), builder.gamma, self.lambda_, z
        if self.trace == "true_online":
            return TrueOnlineLearner(*parts, Q_old=builder.zeros(1))
        if self.trace == "replacing":
            return TdLambdaLearner(*parts, Replacing(self.cleared_actions(builder)))
        return TdLambdaLearner(*parts, Accumulating())


class TdLambda(EligibilityMethod, Prediction):
    """Hand each TD error back to the states before it, by an eligibility trace."""

    kind: Literal["td_lambda"] = "td_lambda"
    rule: ClassVar[str] = "z ← γλz + ∇v̂(Sₜ, w); w ← w + α δₜ z"

    def target(self) -> Target | None:
        """A replacing trace forgets earlier visits, so it is no sum of the features."""
        return None if self.trace == "replacing" and self.lambda_ else lambda_target(self.lambda_)


class SarsaLambda(EligibilityMethod, ActionValueControl):
    """On-policy control that hands each TD error back to the states and actions before it."""

    kind: Literal["sarsa_lambda"] = "sarsa_lambda"
    clear_traces: bool = False
    """With replacing traces: also zero the other actions' traces for the state's features."""

    rule: ClassVar[str] = "z ← γλz + ∇q̂(Sₜ, Aₜ, w); w ← w + α δₜ z"
    needs_last_action: ClassVar[bool] = True

    def check(self, setup: Setup, limits: Limits) -> None:
        super().check(setup, limits)
        if self.clear_traces and self.trace != "replacing":
            reason = "clears the other actions' replacing traces; set trace to replacing"
            raise InvalidSpec("algorithm.clear_traces", f"{reason}, or leave it out")

    def cleared_actions(self, builder: Builder) -> int:
        return builder.actions.size if self.clear_traces else 0
