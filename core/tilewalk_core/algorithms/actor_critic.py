"""Actor–critic: one-step (λ = 0) or with traces (§13.5), episodic or continuing (§13.6)."""

from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from tilewalk_core.base.spec import Probability
from tilewalk_core.jit.parts import part
from tilewalk_core.learning.algorithm import Critic, Learner, PolicyGradient
from tilewalk_core.learning.average_reward import DEFAULT_BETA, AverageReward, new_average_reward
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.discount import PolicyDiscount
from tilewalk_core.learning.entropy import Bonus
from tilewalk_core.learning.log import Log
from tilewalk_core.learning.setup import Role, Setup
from tilewalk_core.learning.traces import Trace
from tilewalk_core.learning.values import ValueFunction
from tilewalk_core.learning.world import Step, World
from tilewalk_core.policies.base import Differentiable
from tilewalk_core.primitives.schedules import AnyRate, Rate


@part
class ActorCriticLearner(NamedTuple):
    """The episodic box has R̄ = 0 throughout, and the continuing one has γ = 1."""

    policy: Differentiable
    alpha: Rate
    discount: PolicyDiscount
    bonus: Bonus
    v: ValueFunction
    alpha_w: Rate
    gamma: float
    lambda_: float
    lambda_w: float
    z: Trace
    z_w: Trace
    average: AverageReward

    def episode(self, world: World, log: Log | None) -> None:
        self.z.clear()
        self.z_w.clear()
        S, t = world.reset(), 0
        while True:
            A = world.act(self.policy, S)
            S_next, R, terminated, truncated = world.step(S, A)
            self.learn(t, (S, A, R, S_next), terminated, log)
            if terminated or truncated:
                self.z.flush()
                self.z_w.flush()
                return
            S, t = S_next, t + 1

    def learn(self, t: int, step: Step, terminated: bool, log: Log | None) -> None:
        policy, alpha, v, alpha_w = self.policy, self.alpha.now(), self.v, self.alpha_w.now()
        (S, A, R, S_next), gamma_t = step, self.discount.at(float(t))
        target = self.average.subtract_from(R, 1)
        if not terminated:
            target += v.bootstrap(self.gamma, v.features(S_next))
        x, x_w = policy.h.features(S), v.features(S)
        delta = v.error(target, x_w)  # δ ← R − R̄ + γ v̂(S′, w) − v̂(S, w)
        self.z_w.decay(self.gamma, self.lambda_w)
        z_w = self.z_w.accumulate(x_w, 1.0)  # zʷ ← γλʷzʷ + ∇v̂(S, w)
        self.z.decay(self.gamma, self.lambda_)
        slopes = policy.log_slopes(x, A)
        z = self.z.accumulate_all(x, slopes, gamma_t)  # zᶿ ← γλᶿzᶿ + γᵗ ∇ln π(A | S)
        if log is not None:
            log.policy_update(t, policy, x, target, alpha, gamma_t, critic=(x_w, alpha_w))
        self.average.update(delta)  # R̄ ← R̄ + βδ
        z_w.move_weights(alpha_w, delta)  # w ← w + αʷδzʷ
        self.bonus.join_next_step(policy, x, alpha, gamma_t)
        z.move_weights(alpha, delta)  # θ ← θ + αδzᶿ


class ActorCritic(PolicyGradient):
    """After each step, make the action taken likelier in proportion to a critic's TD error."""

    kind: Literal["actor_critic"] = "actor_critic"
    critic: Critic
    """The learned state value."""
    lambda_: Probability = Field(0.0, alias="lambda")
    """The actor's trace decay λᶿ. With 0, this is one-step actor–critic."""
    critic_lambda: Probability | None = None
    """The critic's, λʷ. By default the same as `lambda`."""
    beta: AnyRate | None = None
    """For a continuing task: the step size of R̄, the estimate of the average reward, which then
    takes the place of discounting. When such a task is run for `steps`, it is 0.01 by default,
    unless `policy_discount` is none."""

    example: ClassVar[dict[str, Any]] = {
        "alpha": 0.01,
        "critic": {"approximator": {"kind": "tiles", "tilings": 2, "tiles": 2}, "alpha": 0.05},
        "lambda": 0.5,
    }
    rule: ClassVar[str] = (
        "zʷ ← γλʷzʷ + ∇v̂(Sₜ, w); zᶿ ← γλᶿzᶿ + γᵗ ∇ln π(Aₜ | Sₜ, θ); "
        "w ← w + αʷ δₜ zʷ; θ ← θ + α δₜ zᶿ"
    )

    def averages_reward(self) -> bool:
        return self.beta is not None

    def written_rule(self) -> str:
        if not self.averages_reward():
            return super().written_rule()
        undiscounted = super().written_rule().replace("γᵗ ", "").replace("γ", "")
        return f"δₜ ← Rₜ₊₁ − R̄ + v̂(Sₜ₊₁, w) − v̂(Sₜ, w); R̄ ← R̄ + βδₜ; {undiscounted}"

    def roles(self, setup: Setup) -> dict[str, Role]:
        return super().roles(setup) | {"critic_weights": self.critic.role("critic")}

    def endless(self) -> Self:
        """γᵗ would soon stop the actor from learning, so this is the continuing box."""
        settled = self.averages_reward() or self.policy_discount == "none"
        return self if settled else self.replace(beta=DEFAULT_BETA)

    def lambdas(self) -> tuple[float, float]:
        """The actor's and the critic's."""
        critic = self.lambda_ if self.critic_lambda is None else self.critic_lambda
        return float(self.lambda_), float(critic)

    def build(self, builder: Builder) -> Learner:
        lambda_, lambda_w = self.lambdas()
        z = builder.trace(lambda_, all_outputs=True)
        z_w = builder.trace(lambda_w, "critic_weights")
        return ActorCriticLearner(
            *self.parts(builder),
            self.bonus(builder),
            *self.critic.parts(builder),
            builder.gamma,
            lambda_,
            lambda_w,
            z,
            z_w,
            new_average_reward(builder, self.beta or 0.0),
        )
