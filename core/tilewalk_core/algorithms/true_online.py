"""True online TD(λ) (§12.5) and true online Sarsa(λ) (§12.7)."""

from typing import NamedTuple

from tilewalk_core.base.arrays import Floats
from tilewalk_core.jit.parts import part
from tilewalk_core.learning.log import Log
from tilewalk_core.learning.traces import Trace
from tilewalk_core.learning.values import ValueFunction
from tilewalk_core.learning.world import SarsaStep, World
from tilewalk_core.policies.base import Actor
from tilewalk_core.primitives.schedules import Rate


@part
class TrueOnlineLearner(NamedTuple):
    """Written for q̂. For v̂, read V for Q."""

    q: ValueFunction
    policy: Actor
    alpha: Rate
    gamma: float
    lambda_: float
    z: Trace
    Q_old: Floats

    def episode(self, world: World, log: Log | None) -> None:
        self.z.clear()
        self.Q_old[0] = 0.0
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
        Q_next = 0.0 if terminated else q.value(q.action_features(S_next, A_next))
        x, target = q.action_features(S, A), R + self.gamma * Q_next
        delta, correction = q.error(target, x), self.correction(q.value(x), self.Q_old[0])
        self.z.decay(self.gamma, self.lambda_)
        z = self.z.accumulate_dutch(x, alpha)  # z ← γλz + (1 − αγλ zᵀx) x
        if log is not None:
            log.td_update(t, x, target, alpha, old_estimate=self.Q_old[0])
        z.move_weights(alpha, delta + correction)  # w ← w + α (δ + Q − Q_old) z
        if correction != 0:
            q.estimator.update_action(x[0], x[1], alpha, -correction)  # … − α (Q − Q_old) x
        self.Q_old[0] = Q_next

    def correction(self, Q: float, Q_old: float) -> float:
        return Q - Q_old
