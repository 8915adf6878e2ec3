"""Policies that callers give for evaluation."""

from typing import Literal, NamedTuple

import numpy as np
import scipy

from tilewalk_core.approximators import AnyApproximator
from tilewalk_core.approximators.base import Approximator
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.approximators.masking import masking
from tilewalk_core.base.arrays import Floats, aligned_zeros
from tilewalk_core.base.errors import InvalidSpec, within
from tilewalk_core.base.spaces import Action, State
from tilewalk_core.base.spec import NameOrIndex, Probability
from tilewalk_core.environments.base import Environment, require_distribution
from tilewalk_core.jit.parts import Size, fixed, part, size_of, unsigned
from tilewalk_core.jit.vectors import padded
from tilewalk_core.limits import Limits
from tilewalk_core.policies.base import Chooser, Policy
from tilewalk_core.policies.softmax import new_softmax
from tilewalk_core.primitives.counters import EPISODES, new_counters
from tilewalk_core.primitives.optimizers import PlainSteps
from tilewalk_core.primitives.randomness import Stream, running_sums


@part
class Equiprobable(NamedTuple):
    actions: Size
    shares: Floats

    def sample(self, s: State, rng: Stream) -> Action:
        return rng.below(size_of(self.actions))

    def probabilities(self, s: State) -> Floats:
        return self.shares


class Uniform(Policy):
    """Every action of a state with the same probability."""

    kind: Literal["uniform"] = "uniform"

    def build(self, environment: Environment) -> Chooser:
        if environment.available_actions() is not None:
            return tabled(self.table(environment))
        actions = environment.action_space().size
        return Equiprobable(fixed(actions), np.full(actions, 1 / actions))

    def table(self, environment: Environment) -> Floats:
        if (available := environment.available_actions()) is not None:
            return np.asarray(available / available.sum(axis=1, keepdims=True))
        actions = environment.action_space().size
        return np.full((environment.finite_space().size, actions), 1 / actions)


@part
class Tabled(NamedTuple):
    shares: Floats  # states × actions
    cumulative: Floats

    def sample(self, s: State, rng: Stream) -> Action:
        return rng.pick(self.cumulative[unsigned(s)], 0, self.shares.shape[1] - 1)

    def probabilities(self, s: State) -> Floats:
        return self.shares[unsigned(s)]  # type: ignore[no-any-return]


def tabled(table: Floats) -> Tabled:
    return Tabled(table, running_sums(table))


class Deterministic(Policy):
    """One action in each state."""

    kind: Literal["deterministic"] = "deterministic"
    actions: list[NameOrIndex | None]
    """One per state, by name or index. A state that is never acted in may have null."""

    def check(self, environment: Environment, limits: Limits) -> None:
        self.table(environment)

    def build(self, environment: Environment) -> Chooser:
        return tabled(self.table(environment))

    def table(self, environment: Environment) -> Floats:
        table, actions = Uniform().table(environment), environment.action_space()
        if len(self.actions) != len(table):
            needed = f"{len(table)} actions, one per state"
            raise InvalidSpec("actions", f"needs {needed}; it has {len(self.actions)}")
        idle = {*environment.unoccupied_states(), *environment.terminal_states()}
        for s, action in enumerate(self.actions):
            if action is not None or s not in idle:
                with within(f"actions.{s}"):
                    environment.require_available(s, a := actions.read(action))
                table[s] = 0.0
                table[s, a] = 1.0
        return table


class Table(Policy):
    """The probability of each action in each state."""

    kind: Literal["table"] = "table"
    probabilities: list[list[Probability]]
    """One row per state, or a single row for all; one entry per action."""

    def check(self, environment: Environment, limits: Limits) -> None:
        states, actions = environment.finite_space().size, environment.action_space().size
        if len(self.probabilities) not in (1, states):
            needed = f"{states} rows, one per state, or a single row for all"
            raise InvalidSpec("probabilities", f"needs {needed}; it has {len(self.probabilities)}")
        for number, row in enumerate(self.probabilities):
            require_distribution(row, actions, "action", f"probabilities.{number}")
        if (available := environment.available_actions()) is not None:
            for s, a in np.argwhere((self.table(environment) > 0) & ~available):
                with within(f"probabilities.{s % len(self.probabilities)}"):
                    environment.require_available(s, a)

    def build(self, environment: Environment) -> Chooser:
        return tabled(self.table(environment))

    def table(self, environment: Environment) -> Floats:
        rows = np.array(self.probabilities)
        rows /= rows.sum(axis=1, keepdims=True)
        return np.repeat(rows, environment.finite_space().size // len(rows), axis=0)


class GivenSoftmax(Policy):
    """Softmax in action preferences (13.2), with weights that stay as given."""

    kind: Literal["softmax"] = "softmax"
    approximator: AnyApproximator
    """What computes the preferences h(s, a, θ)."""
    weights: list[float] | None = None
    """θ. By default the approximator's `initial_weights`."""

    def preferences(self) -> Approximator:
        """The approximator, with θ as its initial weights."""
        if self.weights is None:
            return self.approximator
        return self.approximator.replace(initial_weights=self.weights)

    def check(self, environment: Environment, limits: Limits) -> None:
        space, actions = environment.state_space(), environment.action_space().size
        with within("approximator"):
            self.approximator.check(space, actions, limits)
        if self.weights is not None:
            self.approximator.require_length(self.weights, space, actions, "weights")
        elif self.approximator.starts_at_random():
            raise InvalidSpec("weights", "is required, since this approximator starts at random")

    def build(self, environment: Environment) -> Chooser:
        return new_softmax(self.estimator(environment), environment.action_space().size)

    def estimator(self, environment: Environment) -> Estimator:
        space, actions = environment.state_space(), environment.action_space().size
        built = self.approximator.build(space, actions)
        theta = aligned_zeros(padded(built.storage))
        theta[built.layout] = self.preferences().fixed_start(space, actions)
        encoder = masking(built.encoder, actions, environment.available_actions())
        return Estimator(encoder, theta, PlainSteps(), new_counters(EPISODES))

    def table(self, environment: Environment) -> Floats:
        return np.asarray(scipy.special.softmax(self.outputs(environment), axis=1))

    def outputs(self, environment: Environment) -> Floats:
        """states × actions, for a finite environment."""
        space, actions = environment.finite_space(), environment.action_space().size
        theta = self.preferences().fixed_start(space, actions)
        outputs = self.approximator.outputs_at(space, actions, theta, np.arange(space.size))
        return environment.masked(outputs)
