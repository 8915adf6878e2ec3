"""The states, actions and rewards of an episode, or of its last few steps."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.spaces import Action, ActionSpace, Finite, Interval, Space, State
from tilewalk_core.jit.parts import (
    Size,
    fixed,
    noinline,
    part,
    rarely,
    size_of,
    unsigned,
    with_item,
)
from tilewalk_core.learning.world import World
from tilewalk_core.policies.base import Actor

ENDLESS: Size = ()
"""As a trajectory's `slots`: time never wraps around, which spares compiled code the arithmetic."""


@part
class Numbers(NamedTuple):
    items: NDArray[np.uint32]

    def read(self, slot: int) -> Any:
        return np.int64(self.items[slot])

    def write(self, slot: int, item: Any) -> None:
        self.items[slot] = item


@part
class Reals(NamedTuple):
    items: Floats

    def read(self, slot: int) -> Any:
        return self.items[slot]

    def write(self, slot: int, item: Any) -> None:
        self.items[slot] = item


@part
class Points(NamedTuple):
    items: Floats  # slots × dimensions
    like: tuple[float, ...]

    def read(self, slot: int) -> Any:
        point = self.like
        for d in range(len(point)):
            point = with_item(point, d, self.items[slot, d])
        return point

    def write(self, slot: int, item: Any) -> None:
        for d in range(len(item)):
            self.items[slot, d] = item[d]


@part
class Trajectory(NamedTuple):
    """Indexed by time as in the book: Sₜ and Aₜ earn Rₜ₊₁. Old steps are overwritten."""

    states: Numbers | Points
    actions: Numbers | Reals | Points
    rewards: Floats
    slots: Size  # a power of two, or ENDLESS
    tails: Floats  # this and the next are scratch for `discounted_rewards`
    window: Ints

    def slot(self, t: int) -> int:
        return unsigned(t & (size_of(self.slots) - 1))  # type: ignore[no-any-return]

    def state(self, t: int) -> State:
        return self.states.read(self.slot(t))

    def action(self, t: int) -> Action:
        return self.actions.read(self.slot(t))

    def reward(self, t: int) -> float:
        return float(self.rewards[self.slot(t)])

    def keep_choice(self, t: int, s: State, a: Action) -> None:
        self.states.write(self.slot(t), s)
        self.actions.write(self.slot(t), a)

    def keep_reward(self, t: int, r: float) -> None:
        self.rewards[self.slot(t)] = r

    def generate(self, world: World, policy: Actor) -> int:
        """Play a whole episode, S₀, A₀, R₁, …, R_T, and return T.

        It is 0 where the run ended first: half an episode's rewards are no return to learn from.
        """
        return self.play_out(world, policy)[0]

    @noinline  # so that its loop has the registers to itself
    def play_out(self, world: World, policy: Actor) -> tuple[int, bool]:
        """The same, and whether it terminated. If it was cut off, S_T is kept too."""
        s, t = world.reset(), 0
        while True:
            a = world.act(policy, s)
            s_next, r, terminated, truncated = world.step(s, a)
            self.keep_choice(t, s, a)
            s, t = s_next, t + 1
            self.keep_reward(t, r)
            if rarely(terminated):
                return t, True
            if rarely(truncated):
                self.states.write(self.slot(t), s)
                return 0 if world.unfinished() else t, False


def new_trajectory(space: Space, action_space: ActionSpace, steps: int) -> Trajectory:
    """Room for `steps` consecutive steps. Memory is only touched as an episode reaches it."""
    slots = 1 << steps.bit_length()
    kept = new_states(space, slots), new_actions(action_space, slots), np.empty(slots)
    scratch = np.empty((slots + 1, 2)), np.zeros(3, np.int64)
    return Trajectory(*kept, fixed(slots, most=2), *scratch)


def new_states(space: Space, slots: int) -> Numbers | Points:
    if isinstance(space, Finite):
        return Numbers(np.empty(slots, np.uint32))
    return Points(np.empty((slots, space.dimensions)), space.low)


def new_actions(space: ActionSpace, slots: int) -> Numbers | Reals | Points:
    continuous = isinstance(space, Interval)
    if isinstance(space, Interval) and space.dimensions > 1:
        return Points(np.empty((slots, space.dimensions)), (0.0,) * space.dimensions)
    return Reals(np.empty(slots)) if continuous else Numbers(np.empty(slots, np.uint32))
