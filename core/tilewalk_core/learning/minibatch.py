"""What methods share that take each step along the mean gradient of a minibatch."""

import math
from abc import abstractmethod
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from tilewalk_core.approximators.batch_network import BatchMlp, BatchNetwork, Precision
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.approximators.minibatches import AllAtOnce, OneByOne, Passes
from tilewalk_core.approximators.mlp import Mlp
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.spec import Count, Positive
from tilewalk_core.environments.base import Environment
from tilewalk_core.jit.parts import noinline, part
from tilewalk_core.jit.vectors import add_scaled, dot, filled, store, width_of
from tilewalk_core.learning.algorithm import StepSized
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.setup import Setup
from tilewalk_core.limits import Limits
from tilewalk_core.primitives.optimizers import Adam, AnyOptimizer
from tilewalk_core.primitives.schedules import AnyRate, Linear

USUAL_GAMMA = 0.99


@part
class Row(NamedTuple):
    """One state of a minibatch. A policy reads it as it would any encoding."""

    outputs: Floats

    def output(self, w: Floats, a: int) -> float:
        return float(self.outputs[a])


@part
class Minibatch(NamedTuple):
    """An estimator, taken for many states at once. Row k is that of the k-th pick."""

    of: Estimator
    passes: Passes
    outputs: Floats  # minibatch × outputs
    slopes: Floats  # the same: how the objective of each state grows with each of its outputs
    gradient: Floats  # scratch, like the weights
    max_norm: float

    @noinline
    def evaluate(self, states: Any, picks: Ints) -> None:
        """Fill `outputs`, and clear `slopes`."""
        self.passes.forward(states, picks, self.outputs)
        for k in range(len(picks)):
            for a in range(self.slopes.shape[1]):
                self.slopes[k, a] = 0.0

    def row(self, k: int) -> Any:
        return Row(self.outputs[k])

    def best_action(self, k: int) -> int:
        """The first, among equals."""
        best = 0
        for a in range(1, self.outputs.shape[1]):
            best = a if self.outputs[k, a] > self.outputs[k, best] else best
        return best

    @noinline
    def ascend(self, states: Any, picks: Ints, alpha: float) -> None:
        """w ← w + α · the mean of Σₐ slopesₖₐ ∇outputₐ(Sₖ), shortened to `max_norm` if longer."""
        gradient, width = self.gradient, width_of(self.gradient)
        self.passes.backward(states, picks, self.slopes, gradient)
        squares = np.float64(dot(gradient, 0, gradient, 0, len(gradient) // width))
        norm = math.sqrt(squares) / len(picks)
        share = (self.max_norm / norm if norm > self.max_norm else 1.0) / len(picks)
        into, scale = self.of.stepper.gradient_buffer(self.of.w, alpha)
        for i in range(0, len(gradient), width):
            add_scaled(into, i, float(scale * share), gradient, i, 1)
            store(gradient, i, filled(gradient, 0.0))
        self.of.finish_update(alpha, alpha * norm)


class MinibatchMethod(StepSized):
    alpha: AnyRate | None = None  # type: ignore[assignment]
    """The step size. By default it falls in a straight line to 0 at the end of the run."""
    optimizer: AnyOptimizer = Field(default_factory=Adam)
    """How a gradient becomes a step."""
    batch_size: Annotated[Count, Field(le=100_000)] = 64
    """How many steps make a minibatch."""
    max_gradient_norm: Positive | None = None
    """A longer mean gradient is shortened to this length, in each set of weights apart."""
    precision: Precision = "float32"
    """Of the weights, if every approximator is a network with scaled inputs."""

    def default_gamma(self, environment: Environment) -> float:
        return min(USUAL_GAMMA, environment.default_gamma())

    @abstractmethod
    def draws_minibatches(self, steps: int) -> bool:
        """Whether chance decides any of them, in a run of so many steps."""

    def step_size(self, setup: Setup, start: float) -> AnyRate:
        if self.alpha is not None:
            return self.alpha
        return Linear(start=start, over=setup.length) if setup.length else start

    def check(self, setup: Setup, limits: Limits) -> None:
        super().check(setup, limits)
        space = setup.environment.state_space()
        held = sum(
            x.outputs + sum(getattr(x.approximator, "hidden", ()))
            for x in self.roles(setup).values()
        )
        limits.require(
            "kept_numbers", self.batch_size * 4 * (held + space.dimensions), "algorithm.batch_size"
        )

    def minibatches(self, builder: Builder) -> list[Minibatch]:
        """One for each role. They must be asked for before any other part that learns."""
        roles, masked = builder.setup.roles(), builder.setup.environment.available_actions()
        dense = {
            name: x.approximator
            for name, x in roles.items()
            if isinstance(x.approximator, Mlp)
            and x.approximator.input == "scaled"
            and (masked is None or x.outputs == 1)
        }
        precision = self.precision if len(dense) == len(roles) else "float64"  # a kernel has one
        more: dict[str, Any] = {"batch_size": self.batch_size, "precision": precision}
        variants = {name: BatchMlp.model_construct(**dict(x), **more) for name, x in dense.items()}
        return [
            self.minibatch(builder, builder.new_estimator(name, variants.get(name)), role.outputs)
            for name, role in roles.items()
        ]

    def minibatch(self, builder: Builder, of: Estimator, outputs: int) -> Minibatch:
        at_once = isinstance(of.encoder, BatchNetwork)
        passes = AllAtOnce(of.encoder, of.w) if at_once else OneByOne(of)
        rows = np.zeros((self.batch_size, outputs)), np.zeros((self.batch_size, outputs))
        most = float(self.max_gradient_norm or math.inf)
        return Minibatch(of, passes, *rows, builder.zeros_like(of.w), most)
