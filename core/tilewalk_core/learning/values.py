"""The value function that every box learns: v̂(s, w), or q̂(s, a, w)."""

from typing import NamedTuple

from tilewalk_core.approximators.encoder import Encoding
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.spaces import Action, State
from tilewalk_core.jit.parts import Size, fixed, part, size_of
from tilewalk_core.policies.greedy import TargetPolicy

Features = tuple[Encoding, int]
"""x(s), or x(s, a): the state as the approximator sees it, and which of its outputs is meant."""
FOR_ACTIONS, FOR_STATES = fixed(1), ()
"""They differ in type, so a kernel for v̂ does nothing with the actions."""


@part
class ValueFunction(NamedTuple):
    """A box that is written with these methods inherits the diagnoses of `grading.mistakes`."""

    estimator: Estimator
    by_action: Size  # FOR_ACTIONS or FOR_STATES

    def features(self, s: State) -> Features:
        """x(s). The two latest stay valid; a network's only until its weights change."""
        return self.estimator.features(s), 0

    def action_features(self, s: State, a: Action) -> Features:
        """x(s, a). For v̂ it is x(s), so one box can serve both prediction and control."""
        return self.estimator.features(s), int(a) if size_of(self.by_action) else 0

    def value(self, x: Features) -> float:
        """v̂(s, w), or q̂(s, a, w)"""
        return self.estimator.action_value(x[0], x[1])

    def bootstrap(self, discount: float, x: Features) -> float:
        """γ v̂(s′, w): the end of a target, which stands for all later rewards."""
        return discount * self.value(x)

    def expected_bootstrap(self, discount: float, policy: TargetPolicy, s: State) -> float:
        """γ Σₐ π(a | s′) q̂(s′, a, w)"""
        return discount * policy.expected_value(s)

    def error(self, target: float, x: Features) -> float:
        """δ = target − v̂(s, w)"""
        return target - self.value(x)

    def update(self, x: Features, alpha: float, error: float) -> None:
        """w ← w + α · error · ∇v̂(s, w)"""
        self.estimator.update_action(x[0], x[1], alpha, error)


@part
class SecondaryWeights(NamedTuple):
    """A second linear function of the same features, such as TDC's vector v."""

    estimator: Estimator

    def value(self, x: Features) -> float:
        return self.estimator.action_value(x[0], x[1])

    def update(self, x: Features, alpha: float, error: float) -> None:
        self.estimator.update_action(x[0], x[1], alpha, error)

    def scale(self, factor: float) -> None:
        for i in range(len(self.estimator.w)):
            self.estimator.w[i] *= factor
