"""ε-greedy in action values, with ties broken uniformly and ε spread over all actions."""

import math
from typing import NamedTuple

import numpy as np

from tilewalk_core.arrays import Floats, Ints
from tilewalk_core.compiled.parts import Size, fixed, part, size_of, unsigned
from tilewalk_core.estimator import Estimator
from tilewalk_core.randomness import Stream
from tilewalk_core.schedules import Rate
from tilewalk_core.spaces import Action, State


@part
class EpsilonGreedy(NamedTuple):
    q: Estimator
    epsilon: Rate
    actions: Size
    values: Floats  # q̂(s, ·) for the state last looked at
    shares: Floats  # scratch, one per action
    greedy: Ints  # the last greedy choice

    def best_value(self, s: State) -> float:
        """maxₐ q̂(s, a, w). Fills `values`."""
        x, best = self.q.features(s), -math.inf
        for a in range(size_of(self.actions)):
            self.values[a] = self.q.action_value(x, a)
            best = max(best, self.values[a])
        return best

    def ties(self, best: float) -> int:
        count = 0
        for a in range(size_of(self.actions)):
            count += int(self.values[a] == best)
        return count

    def sample(self, s: State, rng: Stream) -> Action:
        epsilon = self.epsilon.now()
        if epsilon > 0 and rng.uniform() < epsilon:
            return rng.below(size_of(self.actions))
        best = self.best_value(s)
        ties = self.ties(best)
        # The greedy action seldom changes. Put this way, the processor guesses so and goes on.
        if ties > 1 or self.values[unsigned(self.greedy[0])] != best:
            self.greedy[0] = self.best_action(best, rng.below(ties) if ties > 1 else 0)
        return int(self.greedy[0])

    def best_action(self, best: float, passes: int) -> Action:
        """The first action whose value is `best`, after passing over some."""
        for a in range(size_of(self.actions)):
            if self.values[a] == best:
                if passes == 0:
                    return a
                passes -= 1
        return 0

    def probabilities(self, s: State) -> Floats:
        """Also fills `values`."""
        epsilon, best = self.epsilon.now(), self.best_value(s)
        greedy_share = (1.0 - epsilon) / max(1, self.ties(best))
        for a in range(size_of(self.actions)):
            self.shares[a] = epsilon / size_of(self.actions)
            if self.values[a] == best:
                self.shares[a] += greedy_share
        return self.shares

    def expected_value(self, s: State) -> float:
        """Σₐ π(a | s) q̂(s, a, w)"""
        shares, total = self.probabilities(s), 0.0
        for a in range(size_of(self.actions)):
            total += shares[a] * self.values[a]
        return total


def new_epsilon_greedy(q: Estimator, epsilon: Rate, actions: int) -> EpsilonGreedy:
    scratch = np.zeros(actions), np.zeros(actions), np.zeros(1, np.int64)
    return EpsilonGreedy(q, epsilon, fixed(actions), *scratch)
