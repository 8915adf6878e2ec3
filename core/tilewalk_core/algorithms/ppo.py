"""Proximal policy optimisation with the clipped objective (Schulman et al., 2017)."""

from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from tilewalk_core.approximators import AnyApproximator
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.spec import Count, Positive, Probability
from tilewalk_core.jit.parts import noinline, part
from tilewalk_core.learning.advantages import Advantages, new_advantages
from tilewalk_core.learning.algorithm import Critic, Learner, PolicyGradient
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.log import Log
from tilewalk_core.learning.minibatch import Minibatch, MinibatchMethod
from tilewalk_core.learning.setup import Role, Setup
from tilewalk_core.learning.transitions import Transitions, new_transitions
from tilewalk_core.learning.world import Step, World
from tilewalk_core.limits import Limits
from tilewalk_core.policies.base import Differentiable
from tilewalk_core.policies.gaussian import exp
from tilewalk_core.primitives.optimizers import AnyOptimizer
from tilewalk_core.primitives.schedules import AnyRate, Rate

FIRST_ALPHA, FIRST_CRITIC_ALPHA = 0.005, 0.01


@part
class PpoLearner(NamedTuple):
    policy: Differentiable
    h: Minibatch  # the policy's outputs
    alpha: Rate
    v: Minibatch
    alpha_w: Rate
    rollout: Transitions
    advantages: Advantages
    epochs: int
    clip: float
    entropy: float
    order: Ints  # this and the next are by slot
    old_logs: Floats  # ln π(A | S, θ_old)
    lasts: Ints  # this and the rest have room for a minibatch
    A_hat: Floats
    ratios: Floats
    G: Floats

    def episode(self, world: World, log: Log | None) -> None:
        S, t = world.reset(), 0
        while True:
            A = world.act(self.policy, S)
            S_next, R, terminated, truncated = world.step(S, A)
            self.learn(t, (S, A, R, S_next), terminated, truncated, log)
            if terminated or truncated:
                return
            S, t = S_next, t + 1

    def learn(self, t: int, step: Step, terminated: bool, truncated: bool, log: Log | None) -> None:
        """Once the rollout is full, go through it several times, in minibatches."""
        steps, size = len(self.order), len(self.A_hat)
        slot = (self.rollout.add(step, terminated) - 1) % steps
        self.advantages.ends[slot], self.order[slot] = terminated or truncated, slot
        if slot < steps - 1:
            return
        for first in range(0, steps, size):
            self.note_old_outputs(self.order[first : first + size])
        self.advantages.compute(self.rollout)
        for _ in range(self.epochs):
            if size < steps:
                self.rollout.shuffle(self.order)
            for first in range(0, steps, size):
                if self.h.of.counters.halted():
                    return
                self.update(t, self.order[first : first + size], log)

    @noinline
    def note_old_outputs(self, picks: Ints) -> None:
        h, v, rollout, advantages = self.h, self.v, self.rollout, self.advantages
        h.evaluate(rollout.states, picks)
        v.evaluate(rollout.states, picks)
        count = 0
        for k, slot in enumerate(picks):
            self.old_logs[slot] = self.policy.log_probability(h.row(k), rollout.actions.read(slot))
            advantages.values[slot] = v.outputs[k, 0]
            if advantages.ends[slot] or k == len(picks) - 1:
                self.lasts[count], count = slot, count + 1
            else:  # S′ is the next step's S
                advantages.next_values[slot] = v.outputs[k + 1, 0]
        v.evaluate(rollout.next_states, self.lasts[:count])
        for k in range(count):
            advantages.next_values[self.lasts[k]] = v.outputs[k, 0]

    def update(self, t: int, picks: Ints, log: Log | None) -> None:
        """θ climbs the mean of min(ρÂ, clip(ρ)Â) + βH, and w moves v̂ toward the λ-return."""
        h, v, rollout, alpha, alpha_w = (
            self.h,
            self.v,
            self.rollout,
            self.alpha.now(),
            self.alpha_w.now(),
        )
        h.evaluate(rollout.states, picks)
        v.evaluate(rollout.states, picks)
        self.advantages.of_minibatch(picks, self.A_hat)
        for k, slot in enumerate(picks):
            x, A = h.row(k), rollout.actions.read(slot)
            rho = self.ratios[k] = self.ratio(
                self.policy.log_probability(x, A), self.old_logs[slot]
            )
            amount, log_slopes = (
                self.surrogate_slope(rho, self.A_hat[k]),
                self.policy.log_slopes(x, A),
            )
            for a in range(len(log_slopes)):
                h.slopes[k, a] = amount * log_slopes[a]
            if self.entropy != 0:
                self.policy.add_entropy_slopes(x, self.entropy, h.slopes[k])
            self.G[k] = self.advantages.lambda_return(slot)
            v.slopes[k, 0] = self.G[k] - v.outputs[k, 0]
        if log is not None:
            log.minibatch_update(
                t, rollout, picks, alpha, v, self.G, advantages=self.A_hat, ratios=self.ratios
            )
        h.ascend(rollout.states, picks, alpha)
        v.ascend(rollout.states, picks, alpha_w)

    def ratio(self, new_log: float, old_log: float) -> float:
        """ρ = π(A | S, θ) / π(A | S, θ_old)"""
        return exp(new_log - old_log)

    def surrogate_slope(self, rho: float, A_hat: float) -> float:
        """Of min(ρÂ, clip(ρ)Â) by ln π: 0 once ρ has gone far enough the way that Â asks."""
        clipped = rho > 1 + self.clip if A_hat > 0 else rho < 1 - self.clip
        return 0.0 if clipped else rho * A_hat


class PpoCritic(Critic):
    """PPO's state value. A setting that is left out is the same as the policy's."""

    approximator: AnyApproximator | None = None  # type: ignore[assignment]
    """What represents v̂."""
    alpha: AnyRate | None = None  # type: ignore[assignment]
    """Its own step size, αʷ."""
    optimizer: AnyOptimizer | None = None  # type: ignore[assignment]
    """How its gradient becomes a step."""


class Ppo(MinibatchMethod, PolicyGradient):
    """Learn several times from each rollout, without moving far from the policy that made it.

    By default γ is 0.99, α begins at 0.005, and the critic's at 0.01.
    """

    kind: Literal["ppo"] = "ppo"
    critic: PpoCritic = Field(default_factory=PpoCritic)
    """The learned state value."""
    rollout: Count = 2048
    """How many steps are played, across episodes, before they are learned from."""
    epochs: Count = 4
    """How many times each of them is learned from."""
    batch_size: Count = Field(128, le=100_000)
    """How many of them make a minibatch."""
    clip: Positive = 0.2
    """How far from 1 the ratio ρ may go before a step stops pushing it further."""
    lambda_: Probability = Field(0.95, alias="lambda")
    """The λ of the advantages: 0 gives the TD error, and 1 the return less the value."""
    standardise_advantages: bool = True
    """Whether each minibatch's advantages are given mean 0 and sample standard deviation 1."""
    max_gradient_norm: Positive | None = 0.5
    """A longer mean gradient is shortened to this length, in each set of weights apart."""
    policy_discount: Literal["none"] = "none"
    """PPO has no factor γᵗ."""

    example: ClassVar[dict[str, Any]] = {
        **{"alpha": 0.2, "optimizer": {"kind": "sgd"}, "max_gradient_norm": None},
        **{"rollout": 4, "batch_size": 4, "epochs": 3, "clip": 0.05},
    }
    rule: ClassVar[str] = (
        "Âₜ ← δₜ + γλÂₜ₊₁; ρ ← π(A | S, θ)/π(A | S, θ_old); by the minibatch's means, "
        "θ ← θ + α ∇min(ρÂ, clip(ρ, 1 − ε, 1 + ε)Â); "
        "w ← w + αʷ [Â + v̂(S, w_old) − v̂(S, w)] ∇v̂(S, w)"
    )

    def draws_minibatches(self, steps: int) -> bool:
        return self.batch_size < self.rollout

    def completed(self, setup: Setup) -> Self:
        alpha, like = self.step_size(setup, FIRST_ALPHA), setup.approximator
        if isinstance(like.initial_weights, list):  # those are for the policy's outputs
            usual = (
                type(like).model_fields["initial_weights"].get_default(call_default_factory=True)
            )
            like = like.replace(initial_weights=usual)
        own = {name: x for name, x in self.critic if x is not None}
        alpha_w = self.step_size(setup, FIRST_CRITIC_ALPHA)
        shared = {"approximator": like, "alpha": alpha_w, "optimizer": self.optimizer}
        return self.replace(alpha=alpha, critic=self.critic.replace(**shared | own))

    def roles(self, setup: Setup) -> dict[str, Role]:
        critic = self.completed(setup).critic
        return super().roles(setup) | {"critic_weights": critic.role("critic")}

    def check(self, setup: Setup, limits: Limits) -> None:
        super().check(setup, limits)
        dimensions = setup.environment.state_space().dimensions
        limits.require("kept_numbers", self.rollout * (2 * dimensions + 7), "algorithm.rollout")

    def build(self, builder: Builder) -> Learner:
        h, v = self.minibatches(builder)
        (policy, alpha, _), (_, alpha_w) = self.parts(builder), self.critic.parts(builder)
        estimation = builder.gamma, float(self.lambda_), self.standardise_advantages
        return PpoLearner(
            policy,
            h,
            alpha,
            v,
            alpha_w,
            new_transitions(builder, self.rollout),
            new_advantages(*estimation, self.rollout),
            self.epochs,
            float(self.clip),
            float(self.entropy),
            np.zeros(self.rollout, np.int64),
            np.zeros(self.rollout),
            np.zeros(self.batch_size, np.int64),
            *(np.zeros(self.batch_size) for _ in range(3)),
        )
