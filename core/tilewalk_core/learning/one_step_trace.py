"""An eligibility trace with γλ = 0, which is the latest gradient and so needs no memory."""

from typing import Any, NamedTuple

from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.arrays import Floats
from tilewalk_core.jit.parts import part
from tilewalk_core.learning.values import Features


@part
class Gradient(NamedTuple):
    """scale · ∇outputₐ"""

    of: Estimator
    x: Any
    a: int
    scale: float

    def move_weights(self, alpha: float, error: float) -> None:
        self.of.update_action(self.x, self.a, alpha, error * self.scale)


@part
class Gradients(NamedTuple):
    """scale · Σₐ sharesₐ ∇outputₐ"""

    of: Estimator
    x: Any
    shares: Floats
    scale: float

    def move_weights(self, alpha: float, error: float) -> None:
        self.of.update_actions(self.x, self.shares, alpha, error * self.scale)


@part
class OneStepTrace(NamedTuple):
    """It has the methods of `Eligibility`."""

    of: Estimator

    def clear(self) -> None:
        pass

    def flush(self) -> None:
        pass

    def decay(self, gamma: float, lambda_: float) -> None:
        pass

    def accumulate(self, x: Features, scale: float) -> Gradient:
        return Gradient(self.of, x[0], x[1], scale)

    def accumulate_dutch(self, x: Features, alpha: float) -> Gradient:
        return self.accumulate(x, 1.0)

    def accumulate_all(self, x: Any, shares: Floats, scale: float) -> Gradients:
        return Gradients(self.of, x, shares, scale)

    def set_active(self, x: Any, a: int, level: float) -> Gradient:
        return Gradient(self.of, x, a, level)
