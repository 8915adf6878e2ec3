"""The parts with which the real algorithm runs on the code's own features and weights."""

from collections.abc import Callable
from typing import NamedTuple, Self, cast

import numpy as np

from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import Actions, State
from tilewalk_core.grading.mistakes.base import Override
from tilewalk_core.grading.watching.own_features import OwnFeatures
from tilewalk_core.learning.builder import Builder, Learned
from tilewalk_core.learning.eligibility import Eligibility
from tilewalk_core.method import Method
from tilewalk_core.primitives.optimizers import PlainSteps, Stepper


class Encoding(NamedTuple):
    rows: Floats
    visits: Floats
    """By action, where the step size falls with the visits to a state."""
    power: float

    def output(self, w: Floats, a: int) -> float:
        return float(self.rows[a].dot(w))

    def add_gradient(self, w: Floats, a: int, scale: float, into: Floats) -> None:
        if self.power and into is w:
            self.visits[a] += 1
            scale /= self.visits[a] ** self.power
        into += scale * self.rows[a]

    def add_gradients(self, w: Floats, shares: Floats, scale: float, into: Floats) -> None:
        into += scale * (np.asarray(shares) @ self.rows)

    def of_action(self, a: int) -> "Encoding":
        return self

    def entries(self) -> int:
        return 0


class Encoder:
    def __init__(self, features: OwnFeatures, power: float, zeros: Callable[[int], Floats]) -> None:
        blank = 0 * next(iter(features.rows.values()))
        visits = zeros(len(features.rows) * len(blank)).reshape(-1, len(blank))
        pairs = zip(features.rows.items(), visits, strict=True)
        self._known = {s: Encoding(x, counts, power) for (s, x), counts in pairs}
        self._unknown = Encoding(blank, np.zeros(0), 0.0)

    def encode(self, s: State, w: Floats) -> Encoding:
        return self._known.get(s, self._unknown)


class OwnSteps(NamedTuple):
    """A step size for each of the code's weights, which lie in no blocks."""

    scales: Floats
    step: Floats

    def gradient_buffer(self, w: Floats, alpha: float) -> tuple[Floats, float]:
        return self.step, alpha

    def finish(self, w: Floats, alpha: float) -> None:
        w += self.scales * self.step
        self.step[:] = 0.0

    def per_alpha(self, z: Floats) -> Floats:
        return self.scales * z


class OwnBuilder(Builder):
    def __init__(
        self, method: Method, features: dict[str, OwnFeatures], actions: int, power: float
    ):
        super().__init__(method)
        self.plain_traces = True
        self._features, self._power = features, power
        if actions != self.actions.size:
            self.actions = Actions(actions)

    def new_estimator(self, name: str, variant: object = None, built: object = None) -> Estimator:
        encoder = Encoder(self._features[name], self._power, self.zeros)
        outputs, size = next(iter(self._features[name].rows.values())).shape
        approximator, numbers = self.setup.roles()[name].approximator, self._features[name].numbers
        scales, stepper = approximator.alpha_scales(self.space), cast(Stepper, PlainSteps())
        if scales is not None and numbers is not None:
            stepper = OwnSteps(scales[numbers], self.zeros(size))
        estimator = Estimator(encoder, self.zeros(size), stepper, self.counters)
        self.learned[name] = Learned(approximator, outputs, estimator, np.arange(size))
        return estimator


class WholeTrace(Override):
    """The code's weights lie in no blocks, so a trace is one array."""

    applies_to = (Eligibility,)

    def clear(self) -> None:
        self.z[:] = 0.0

    def decay(self, gamma: float, lambda_: float) -> None:
        self.z[:] *= gamma * lambda_

    def set_active(self, x: Encoding, a: int, level: float) -> Self:
        self.z[x.rows[a] != 0] = level
        return self

    def move_weights(self, alpha: float, error: float) -> None:
        self.of.w[:] += alpha * error * self.of.stepper.per_alpha(self.z)
