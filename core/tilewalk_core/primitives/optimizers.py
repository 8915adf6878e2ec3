"""How a gradient becomes a change of weights."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.spec import Positive, Spec, one_of
from tilewalk_core.jit.parts import part, unsigned
from tilewalk_core.jit.vectors import (
    WIDTH,
    Vector,
    broadcast,
    exceeds,
    filled,
    load,
    root,
    root_by_products,
    store,
    where_positive,
    width_of,
)

Zeros = Callable[[int], Floats]


class Stepper(Protocol):
    """An update adds the scaled gradient to the `gradient_buffer`, and then calls `finish`."""

    def gradient_buffer(self, w: Floats, alpha: float) -> tuple[Floats, float]:
        """The array to add the gradient to, and its scale."""

    def finish(self, w: Floats, alpha: float) -> None: ...

    def per_alpha(self, z: Floats) -> Floats:
        """zᵢ αᵢ/α, in memory that the next call may overwrite."""


class Optimizer(Spec):
    kind: str

    @abstractmethod
    def build(self, size: int, zeros: Zeros) -> Stepper: ...


@part
class PlainSteps(NamedTuple):
    unused: bool = False  # Numba cannot tell empty tuples apart

    def gradient_buffer(self, w: Floats, alpha: float) -> tuple[Floats, float]:
        return w, alpha

    def finish(self, w: Floats, alpha: float) -> None:
        pass

    def per_alpha(self, z: Floats) -> Floats:
        return z


@part
class ScaledSteps(NamedTuple):
    """Another stepper's steps, with a step size αᵢ for each weight."""

    inner: Stepper
    scales: Floats  # αᵢ/α
    step: Floats  # zero between updates
    scratch: Floats

    def gradient_buffer(self, w: Floats, alpha: float) -> tuple[Floats, float]:
        return self.inner.gradient_buffer(self.step, alpha)

    def finish(self, w: Floats, alpha: float) -> None:
        self.inner.finish(self.step, alpha)
        for i in range(0, len(w), WIDTH):
            store(w, i, load(w, i) + load(self.scales, i) * load(self.step, i))
            store(self.step, i, broadcast(0.0))

    def per_alpha(self, z: Floats) -> Floats:
        for i in range(0, len(z), WIDTH):
            store(self.scratch, i, load(self.scales, i) * load(z, i))
        return self.scratch


class Sgd(Optimizer):
    """The book's update: α times the gradient."""

    kind: Literal["sgd"] = "sgd"

    def build(self, size: int, zeros: Zeros) -> Stepper:
        return PlainSteps()


NEGLIGIBLE = 1e-140
"""Moments below this are zeroed before they decay into subnormals, which some CPUs crawl on."""
NEGLIGIBLE_SINGLE = 1e-18
"""The same for 32-bit floats."""
TIDY_EVERY = 32
"""Steps of Adam. In so few, a moment hardly falls from negligible to subnormal."""


@part
class AdamSteps(NamedTuple):
    """A vector of weights sleeps while it gets no gradient and its steps are too small to move it.

    Its moments make up for the missed decays when it wakes, so sleeping changes no number.
    """

    beta1: float
    beta2: float
    epsilon: float
    negligible: float
    rounding: float  # adding less than this share of a weight leaves it as it is
    g: Floats
    m: Floats
    v: Floats
    steps: Ints  # how many it has made
    asleep_since: Ints  # by vector; 0 if it is awake
    latest: Floats  # 1 − β₁ᵗ, 1 − β₂ᵗ and the rate

    def gradient_buffer(self, w: Floats, alpha: float) -> tuple[Floats, float]:
        return self.g, 1.0

    def finish(self, w: Floats, alpha: float) -> None:
        beta1, beta2, latest = self.beta1, self.beta2, self.latest
        latest[0] = beta1 * latest[0] + (1.0 - beta1)
        latest[1] = beta2 * latest[1] + (1.0 - beta2)
        rate, unbias = float(alpha / latest[0]), 1.0 / math.sqrt(latest[1])
        may_sleep, latest[2] = abs(rate) <= latest[2], abs(rate)
        epsilon, zeros, now = self.epsilon, filled(w, 0.0), self.steps[0]
        for block in range(len(w) // width_of(w)):
            i, since = block * width_of(w), self.asleep_since[unsigned(block)]
            g = load(self.g, i)
            if since and may_sleep and not exceeds(g, zeros):
                continue
            m, v = load(self.m, i), load(self.v, i)
            if since:
                m, v = self.decayed(m, v, now - since)
                self.asleep_since[unsigned(block)] = 0
            m = beta1 * m + (1.0 - beta1) * g
            v = beta2 * v + (1.0 - beta2) * (g * g)
            size = root_by_products(v) if block % 2 else root(v)  # so that two are under way
            store(w, i, load(w, i) + rate * m / (unbias * size + epsilon))
            store(self.m, i, m)
            store(self.v, i, v)
            store(self.g, i, zeros)
        self.steps[0] += 1
        if self.steps[0] % TIDY_EVERY == 0:
            self.tidy(w, rate)

    def tidy(self, w: Floats, rate: float) -> None:
        """Zero the moments that are negligible, and put to sleep what cannot move."""
        reach = rate / self.epsilon / self.rounding  # no step is longer than rate · m / ε
        for block in range(len(w) // width_of(w)):
            if not self.asleep_since[unsigned(block)]:
                i = block * width_of(w)
                m, v = self.flushed(load(self.m, i), load(self.v, i))
                store(self.m, i, m)
                store(self.v, i, v)
                if not exceeds(reach * m, load(w, i)):
                    self.asleep_since[unsigned(block)] = self.steps[0]

    def decayed(self, m: Vector, v: Vector, steps: int) -> tuple[Vector, Vector]:
        while steps > 0 and (exceeds(m, 0.0 * m) or exceeds(v, 0.0 * v)):
            for _ in range(min(steps, TIDY_EVERY)):
                m, v = self.beta1 * m, self.beta2 * v
            (m, v), steps = self.flushed(m, v), steps - TIDY_EVERY
        return m, v

    def flushed(self, m: Vector, v: Vector) -> tuple[Vector, Vector]:
        least = self.negligible * self.negligible
        return where_positive(m * m - least, m), where_positive(v - least, v)

    def per_alpha(self, z: Floats) -> Floats:
        return z


class Adam(Optimizer):
    """Adam (Kingma and Ba, 2015), with α as its step size. Every step touches every weight."""

    kind: Literal["adam"] = "adam"
    beta1: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """Decay of the mean gradient."""
    beta2: Annotated[float, Field(ge=0, lt=1)] = 0.999
    """Decay of the mean squared gradient."""
    epsilon: Positive = 1e-8
    """Added to the root of the mean square."""

    def build(self, size: int, zeros: Zeros) -> Stepper:
        g, m, v = zeros(size), zeros(size), zeros(size)

        def whole(count: int) -> Floats:
            """Room for so many items of 64 bits."""
            return zeros(count * 8 // g.itemsize)

        floats = np.finfo(g.dtype)
        epsilon, rounding = max(self.epsilon, float(floats.tiny)), float(floats.eps) / 8
        negligible = NEGLIGIBLE if floats.bits == 64 else NEGLIGIBLE_SINGLE
        steps, asleep_since = whole(1).view(np.int64), whole(size // width_of(g)).view(np.int64)
        latest = whole(3).view(np.float64)
        return AdamSteps(
            self.beta1,
            self.beta2,
            epsilon,
            negligible,
            rounding,
            g,
            m,
            v,
            steps,
            asleep_since,
            latest,
        )


OPTIMIZERS = (Sgd, Adam)

if TYPE_CHECKING:
    AnyOptimizer = Optimizer
else:
    AnyOptimizer = one_of(OPTIMIZERS)
