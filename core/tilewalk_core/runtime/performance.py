"""The metric of a policy's expected return."""

from typing import NamedTuple

import numpy as np

from tilewalk_core.base.arrays import Floats
from tilewalk_core.exact.capped import SAFE_LENGTHS, unless_negligible
from tilewalk_core.jit.parts import part, step
from tilewalk_core.markov.elimination import eliminate
from tilewalk_core.markov.model import Model
from tilewalk_core.policies.base import Chooser

VALUES, LENGTHS, LEAKS, REWARDS, SPARE = range(5)
FAINTEST = 1e-100
"""Smaller probabilities change no sum, and their products would be slow denormal numbers."""


@part
class Performance(NamedTuple):
    """J(θ) = v_π(S₀) (13.4) for the policy that the weights now give: with the cap, and without."""

    policy: Chooser
    moves: Floats  # states × actions × states, times γ
    leaks: Floats  # states × actions: 1 − the sum of `moves`
    rewards: Floats  # states × actions
    start: Floats
    cap: int  # 0 for none
    chains: Floats  # scratch: 2 × states × states
    vectors: Floats  # scratch: a row for each of the names above

    def measure(self) -> tuple[float, float]:
        self.follow_policy()
        eliminate(self.chains[1], self.vectors[LEAKS], self.vectors)
        whole = self.at_start()
        for s in range(len(self.start)):
            if 0 < self.cap < SAFE_LENGTHS * self.vectors[LENGTHS, s]:
                self.sum_until_cap()
                return unless_negligible(self.at_start(), whole), whole
        return whole, whole

    def follow_policy(self) -> None:
        """Fill both chains, and the vectors with what one step adds to each."""
        chains, vectors, states = self.chains, self.vectors, len(self.start)
        for s in range(states):
            probabilities, leak, reward = self.policy.probabilities(s), 0.0, 0.0
            for a in range(len(probabilities)):
                leak += probabilities[a] * self.leaks[s, a]
                reward += probabilities[a] * self.rewards[s, a]
            vectors[VALUES, s] = vectors[REWARDS, s] = reward
            vectors[LEAKS, s], vectors[LENGTHS, s] = leak, 1.0
            for s_next in range(states):
                share = 0.0
                for a in range(len(probabilities)):
                    share += probabilities[a] * self.moves[s, a, s_next]
                chains[0, s, s_next] = chains[1, s, s_next] = share

    def sum_until_cap(self) -> None:
        """By doubling: `block` sums the rewards of 2ʲ steps, and `power` moves on by as many."""
        block, left, power = self.vectors[REWARDS], self.cap, 0
        for s in range(len(block)):
            self.vectors[VALUES, s] = 0.0
        while left:
            if left % 2:
                self.put_block_before(self.vectors[VALUES], self.chains[power])
            self.put_block_before(block, self.chains[power])
            square(self.chains[power], self.chains[1 - power])
            left, power = left // 2, 1 - power

    def put_block_before(self, sums: Floats, power: Floats) -> None:
        """sums ← block + power · sums"""
        spare = self.vectors[SPARE]
        for s in range(len(sums)):
            spare[s] = self.vectors[REWARDS, s]
            for s_next in range(len(sums)):
                spare[s] += power[s, s_next] * sums[s_next]
        for s in range(len(sums)):
            sums[s] = spare[s]

    def at_start(self) -> float:
        total = 0.0
        for s in range(len(self.start)):
            if self.start[s] > 0:
                total += self.start[s] * self.vectors[VALUES, s]
        return total


@step
def square(chain: Floats, into: Floats) -> None:
    for s in range(len(chain)):
        for last in range(len(chain)):
            into[s, last] = 0.0
        for between in range(len(chain)):
            share = chain[s, between]
            if share > FAINTEST:
                for last in range(len(chain)):
                    into[s, last] += share * chain[between, last]


def performance(policy: Chooser, model: Model, gamma: float, cap: int | None) -> Performance:
    states, actions = model.rewards.shape
    moves = gamma * model.moves.toarray().reshape(states, actions, states)
    leaks = (1 - gamma) + gamma * model.endings
    scratch = np.zeros((2, states, states)), np.zeros((SPARE + 1, states))
    return Performance(policy, moves, leaks, model.rewards, model.start, cap or 0, *scratch)
