"""What an algorithm acts in: the environment with its random stream, step cap and counters."""

from typing import NamedTuple, Protocol

from tilewalk_core.base.spaces import Action, State
from tilewalk_core.environments.base import Dynamics
from tilewalk_core.jit.parts import part, rarely
from tilewalk_core.policies.base import Actor
from tilewalk_core.primitives.counters import (
    CANCELLED,
    CAPPED_AT,
    DEADLINE,
    STEPS,
    TRUNCATED,
    UNFINISHED,
    Counters,
)
from tilewalk_core.primitives.randomness import Stream

Step = tuple[State, Action, float, State]
"""S, A, R, S′"""
SarsaStep = tuple[State, Action, float, State, Action]
"""S, A, R, S′, A′"""


class World(Protocol):
    """A simulation, or the replay of given episodes. Algorithms draw nothing at random themselves.

    A continuing task is one long episode that ends truncated.
    """

    def reset(self) -> State:
        """Begin an episode."""

    def act(self, policy: Actor, s: State) -> Action:
        """The action that is taken next, in the latest state `s`."""

    def step(self, s: State, a: Action) -> tuple[State, float, bool, bool]:
        """(S′, R, terminated, truncated). When terminated, S′ means nothing: never look it up."""

    def halted(self) -> bool:
        """Whether to give up at once. A long loop that takes no steps must ask."""

    def unfinished(self) -> bool:
        """Whether it was the run's budget of steps that cut the episode off, before its own cap."""


class Observer(Protocol):
    def observe(self) -> None: ...


@part
class Unobserved(NamedTuple):
    unused: bool = False

    def observe(self) -> None:
        pass


@part
class Simulation(NamedTuple):
    dynamics: Dynamics
    rng: Stream
    max_steps: int
    budget: int  # of steps, for the whole run
    counters: Counters
    between_steps: Observer

    def reset(self) -> State:
        counts = self.counters.counts
        counts[CAPPED_AT] = counts[STEPS] + self.max_steps
        counts[DEADLINE] = min(counts[CAPPED_AT], self.budget)
        return self.dynamics.start_state(self.rng)

    def act(self, policy: Actor, s: State) -> Action:
        return policy.sample(s, self.rng)

    def step(self, s: State, a: Action) -> tuple[State, float, bool, bool]:
        self.between_steps.observe()
        s_next, r, terminated = self.dynamics.transition(s, a, self.rng)
        counts = self.counters.counts
        counts[STEPS] += 1
        if r != 0:
            self.counters.rewards[0] += r
        if not terminated and rarely(counts[STEPS] >= counts[DEADLINE] or counts[CANCELLED] != 0):
            counts[UNFINISHED] = self.budget <= counts[STEPS] < counts[CAPPED_AT]
            counts[TRUNCATED] += not (self.counters.halted() or self.unfinished())
            return s_next, r, False, True
        return s_next, r, terminated, False

    def halted(self) -> bool:
        return self.counters.halted()

    def unfinished(self) -> bool:
        return bool(self.counters.counts[UNFINISHED])
