"""DQN (Mnih et al., 2015; §16.5), and double DQN (van Hasselt, Guez and Silver, 2016)."""

import math
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.spec import Count
from tilewalk_core.jit.parts import noinline, part
from tilewalk_core.jit.vectors import load, store, width_of
from tilewalk_core.learning.algorithm import ActionValueControl, Learner
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.log import Log
from tilewalk_core.learning.minibatch import Minibatch, MinibatchMethod
from tilewalk_core.learning.setup import Setup
from tilewalk_core.learning.transitions import Transitions, new_transitions
from tilewalk_core.learning.world import Step, World
from tilewalk_core.limits import Limits
from tilewalk_core.policies.base import Actor
from tilewalk_core.primitives.schedules import AnyRate, Linear, Rate, at_most_one

FIRST_ALPHA = 0.01


@part
class DqnLearner(NamedTuple):
    q: Minibatch  # q̂(·, ·, w)
    q_target: Minibatch  # q̂(·, ·, w⁻)
    policy: Actor
    alpha: Rate
    gamma: float
    D: Transitions
    learning_starts: int
    update_every: int
    target_every: int
    tau: float
    double: bool
    largest_error: float  # 1 for the Huber loss
    picks: Ints  # this and the next have room for a minibatch
    y: Floats

    def episode(self, world: World, log: Log | None) -> None:
        S, t = world.reset(), 0
        while True:
            A = world.act(self.policy, S)
            S_next, R, terminated, truncated = world.step(S, A)
            self.learn(t, (S, A, R, S_next), terminated, log)
            if terminated or truncated:
                return
            S, t = S_next, t + 1

    def learn(self, t: int, step: Step, terminated: bool, log: Log | None) -> None:
        steps = self.D.add(step, terminated)
        if steps == 1:
            self.move_target(1.0)  # w⁻ ← w
        if steps >= self.learning_starts and steps % self.update_every == 0:
            self.update(t, self.D.sample(self.picks), log)
        if steps % self.target_every == 0:
            self.move_target(self.tau)

    def update(self, t: int, picks: Ints, log: Log | None) -> None:
        """w ← w + α · the mean of [y − q̂(S, A, w)] ∇q̂(S, A, w)"""
        q, D, alpha, most = self.q, self.D, self.alpha.now(), self.largest_error
        self.find_targets(picks)
        q.evaluate(D.states, picks)
        for k in range(len(picks)):
            A = D.actions.read(picks[k])
            delta = self.y[k] - q.outputs[k, A]
            q.slopes[k, A] = most if delta > most else -most if delta < -most else delta
        if log is not None:
            log.minibatch_update(t, D, picks, alpha, q, self.y)
        q.ascend(D.states, picks, alpha)

    def find_targets(self, picks: Ints) -> None:
        """y ← R + γ q̂(S′, A′, w⁻), where A′ is best by w⁻ or, in double DQN, by w."""
        q_target, D = self.q_target, self.D
        q_target.evaluate(D.next_states, picks)
        if self.double:
            self.q.evaluate(D.next_states, picks)
        for k in range(len(picks)):
            A_next = self.q.best_action(k) if self.double else q_target.best_action(k)
            ahead = 0.0 if D.terminated[picks[k]] else q_target.outputs[k, A_next]
            self.y[k] = D.rewards[picks[k]] + self.gamma * ahead

    @noinline
    def move_target(self, tau: float) -> None:
        """w⁻ ← τw + (1 − τ)w⁻"""
        w, w_target = self.q.of.w, self.q_target.of.w
        for i in range(0, len(w), width_of(w)):
            store(w_target, i, tau * load(w, i) + (1.0 - tau) * load(w_target, i))


class Dqn(MinibatchMethod, ActionValueControl):
    """Q-learning on minibatches of remembered steps, with targets from an older copy of w.

    By default γ is 0.99, and α begins at 0.01.
    """

    kind: Literal["dqn"] = "dqn"
    epsilon: Annotated[AnyRate, AfterValidator(at_most_one)] = Linear(
        start=1.0, end=0.05, over=10_000, per="step"
    )
    """The probability of a uniformly random action: a number or a schedule."""
    memory: Count = 100_000
    """How many of the latest steps are kept for replay. While there are no more than
    `batch_size`, a minibatch is all of them."""
    learning_starts: Count = 1000
    """The first step that may be followed by an update."""
    update_every: Count = 4
    """The steps from one update to the next."""
    target_every: Count = 100
    """The steps from one change of the target network w⁻ to the next."""
    tau: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of the way to w that w⁻ then moves. With 1, it becomes a copy."""
    double: bool = False
    """Whether w chooses the next action, whose value w⁻ then gives."""
    loss: Literal["squared", "huber"] = "squared"
    """Half the squared error, or Huber's loss, which keeps each error within ±1."""

    example: ClassVar[dict[str, Any]] = {
        **{"alpha": 0.01, "optimizer": {"kind": "sgd"}, "memory": 3, "batch_size": 3},
        **{"learning_starts": 1, "update_every": 1, "target_every": 2},
    }
    rule: ClassVar[str] = (
        "y ← R + γ maxₐ q̂(S′, a, w⁻); w ← w + α · the minibatch's mean of "
        "[y − q̂(S, A, w)] ∇q̂(S, A, w)"
    )

    def written_rule(self) -> str:
        double = self.rule.replace("maxₐ q̂(S′, a, w⁻)", "q̂(S′, argmaxₐ q̂(S′, a, w), w⁻)")
        rule = double if self.double else self.rule
        return (
            rule.replace("[y − q̂(S, A, w)]", "clip(y − q̂(S, A, w), −1, 1)")
            if self.loss == "huber"
            else rule
        )

    def learns_off_policy(self) -> bool:
        return True

    def draws_minibatches(self, steps: int) -> bool:
        return self.batch_size < min(self.memory, steps)

    def completed(self, setup: Setup) -> Self:
        return self.replace(alpha=self.step_size(setup, FIRST_ALPHA))

    def check(self, setup: Setup, limits: Limits) -> None:
        super().check(setup, limits)
        dimensions = setup.environment.state_space().dimensions
        limits.require("kept_numbers", self.memory * (2 * dimensions + 2), "algorithm.memory")

    def build(self, builder: Builder) -> Learner:
        [q] = self.minibatches(builder)
        _, policy, alpha = self.parts(builder)
        return DqnLearner(
            q,
            self.minibatch(builder, builder.copy_of("weights"), q.outputs.shape[1]),
            policy,
            alpha,
            builder.gamma,
            new_transitions(builder, self.memory),
            *(self.learning_starts, self.update_every, self.target_every),
            *(float(self.tau), self.double, 1.0 if self.loss == "huber" else math.inf),
            np.zeros(self.batch_size, np.int64),
            np.zeros(self.batch_size),
        )
