"""n-step semi-gradient TD (§9.3, §9.4) and its control twin, Sarsa (§10.1, §10.2)."""

from typing import ClassVar, Literal, NamedTuple

from tilewalk_core.algorithms.base import ActionValueControl, Learner, Prediction, ValueMethod
from tilewalk_core.algorithms.returns import discounted_rewards
from tilewalk_core.algorithms.targets import Values
from tilewalk_core.compiled.parts import Size, fixed, part, size_of
from tilewalk_core.policies.base import Actor
from tilewalk_core.running.assembly import Assembly
from tilewalk_core.running.path import Path
from tilewalk_core.running.world import World
from tilewalk_core.spaces import Action, State
from tilewalk_core.spec import Count
from tilewalk_core.traces.log import Log


@part
class NStep(NamedTuple):
    values: Values
    policy: Actor
    gamma: float
    n: Size
    path: Path

    def episode(self, world: World, log: Log | None) -> None:
        path, n = self.path, size_of(self.n)
        s, t = world.reset(), 0
        a = world.act(self.policy, s)
        while True:
            path.keep_choice(t, s, a)
            s, r, terminated, truncated = world.step(s, a)
            t += 1
            path.keep_reward(t, r)
            if terminated:
                break
            a = world.act(self.policy, s)
            if truncated:
                break
            if t >= n:
                self.update_time(t - n, n, s, a, False, log)
        for tau in range(max(0, t - n), t):
            self.update_time(tau, t - tau, s, a, terminated, log)
            if world.halted():
                return

    def update_time(
        self, tau: int, n: int, s: State, a: Action, terminated: bool, log: Log | None
    ) -> None:
        """Update the estimate for time τ, given where the n steps since then have led."""
        path = self.path
        G, discount = discounted_rewards(path, tau, n, self.gamma)
        if not terminated:
            G += self.bootstrap(discount, s, a)
        if log is not None:
            log.looking_ahead(path.reward(tau + 1), None if terminated else (s, a))
        self.values.move_toward(G, tau, path.state(tau), path.action(tau), log)

    def bootstrap(self, discount: float, s: State, a: Action) -> float:
        """γⁿ v̂(Sₜ₊ₙ, w), or γⁿ q̂(Sₜ₊ₙ, Aₜ₊ₙ, w)"""
        return discount * self.values.estimate(s, a)


class NStepMethod(ValueMethod):
    n: Count = 1
    """How many rewards a target holds before it bootstraps."""

    def build(self, assembly: Assembly) -> Learner:
        values, policy = self.values_and_policy(assembly)
        return NStep(values, policy, assembly.gamma, fixed(self.n, most=1), assembly.path(self.n))


class Td(NStepMethod, Prediction):
    """Move each state's value toward the next n rewards plus the value of the state then reached.

    With n = 1 this is semi-gradient TD(0).
    """

    kind: Literal["td"] = "td"
    rule: ClassVar[str] = "w ← w + α [Rₜ₊₁ + … + γⁿ v̂(Sₜ₊ₙ, w) − v̂(Sₜ, w)] ∇v̂(Sₜ, w)"


class Sarsa(NStepMethod, ActionValueControl):
    """On-policy control: the target bootstraps from the action that is then taken."""

    kind: Literal["sarsa"] = "sarsa"
    rule: ClassVar[str] = "w ← w + α [Rₜ₊₁ + … + γⁿ q̂(Sₜ₊ₙ, Aₜ₊ₙ, w) − q̂(Sₜ, Aₜ, w)] ∇q̂(Sₜ, Aₜ, w)"
    needs_last_action: ClassVar[bool] = True
