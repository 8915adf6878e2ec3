"""ε-greedy in action values, with ties broken uniformly and ε spread over a state's actions."""

import math
from typing import NamedTuple

import numpy as np

from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.arrays import Flags, Floats, Ints
from tilewalk_core.base.spaces import Action, State
from tilewalk_core.jit.parts import Size, fixed, part, rarely, size_of, unsigned
from tilewalk_core.primitives.randomness import Stream
from tilewalk_core.primitives.schedules import Rate


@part
class EveryAction(NamedTuple):
    actions: Size

    def count_in(self, s: State) -> int:
        return size_of(self.actions)

    def nth(self, s: State, k: int) -> Action:
        return k


@part
class OwnActions(NamedTuple):
    """Those that each state has."""

    counts: Ints
    listed: Ints  # states × actions, with the available ones first

    def count_in(self, s: State) -> int:
        return int(self.counts[unsigned(s)])

    def nth(self, s: State, k: int) -> Action:
        return int(self.listed[unsigned(s), unsigned(k)])


@part
class EpsilonGreedy(NamedTuple):
    q: Estimator
    epsilon: Rate
    actions: Size
    available: EveryAction | OwnActions
    values: Floats  # q̂(s, ·) for the state last looked at
    shares: Floats  # scratch, one per action

    def look_at(self, s: State) -> tuple[Floats, float, int]:
        """q̂(s, ·, w), its maximum, and how many actions tie for that."""
        x, values, best, ties = self.q.features(s), self.values, -math.inf, 0
        for a in range(size_of(self.actions)):
            values[a] = self.q.action_value(x, a)
            best = max(best, values[a])
        for a in range(size_of(self.actions)):
            ties += int(values[a] == best)
        return values, best, ties

    def best_value(self, s: State) -> float:
        """maxₐ q̂(s, a, w). Fills `values`."""
        return self.look_at(s)[1]

    def sample(self, s: State, rng: Stream) -> Action:
        epsilon = self.epsilon.now()
        if epsilon > 0 and rng.uniform() < epsilon:
            return self.available.nth(s, rng.below(self.available.count_in(s)))
        values, best, ties = self.look_at(s)
        if rarely(ties != 1):
            return self.among_tied(s, best, ties, rng)
        # Adding, not branching: the processor would often guess wrong, and learn so only late.
        choice = 0
        for a in range(1, size_of(self.actions)):
            choice += a * int(values[a] == best)
        return choice

    def among_tied(self, s: State, best: float, ties: int, rng: Stream) -> Action:
        if ties == 0:  # the values have overflowed
            return self.available.nth(s, 0)
        values, passes, choice = self.values, rng.below(ties), 0
        for a in range(size_of(self.actions) - 1):
            passes -= int(values[a] == best)
            choice += int(passes >= 0)
        return choice

    def probabilities(self, s: State) -> Floats:
        """Also fills `values`."""
        epsilon, (values, best, ties) = self.epsilon.now(), self.look_at(s)
        greedy_share = (1.0 - epsilon) / max(1, ties)
        for a in range(size_of(self.actions)):
            self.shares[a] = greedy_share if values[a] == best else 0.0
        count = self.available.count_in(s)
        for k in range(count):
            self.shares[unsigned(self.available.nth(s, k))] += epsilon / count
        return self.shares

    def expected_value(self, s: State) -> float:
        """Σₐ π(a | s) q̂(s, a, w)"""
        shares, total = self.probabilities(s), 0.0
        for a in range(size_of(self.actions)):
            total += shares[a] * self.values[a]
        return total


@part
class Greedy(NamedTuple):
    """Q-learning's target policy."""

    of: EpsilonGreedy

    def expected_value(self, s: State) -> float:
        return self.of.best_value(s)

    def probabilities(self, s: State) -> Floats:
        """For the first of the best actions. It allocates, so only uncompiled code may ask."""
        values = self.of.look_at(s)[0]
        return np.asarray(np.arange(len(values)) == np.argmax(values), float)


TargetPolicy = EpsilonGreedy | Greedy


def new_epsilon_greedy(
    q: Estimator, epsilon: Rate, actions: int, available: Flags | None = None
) -> EpsilonGreedy:
    """With `available`, the encoder of `q` must mask the other actions."""
    own: EveryAction | OwnActions = EveryAction(fixed(actions))
    if available is not None:
        own = OwnActions(available.sum(axis=1), np.argsort(~available, axis=1, kind="stable"))
    return EpsilonGreedy(q, epsilon, fixed(actions), own, np.zeros(actions), np.zeros(actions))
