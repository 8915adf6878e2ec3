"""Mountain Car (Example 10.1)."""

import math
from typing import Literal, NamedTuple

import numpy as np

from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import Action, Actions, Box, State
from tilewalk_core.environments.base import Dynamics, Environment, Rewards
from tilewalk_core.jit.parts import part, rarely
from tilewalk_core.primitives.randomness import Stream

WALL, GOAL, TOP_SPEED = -1.2, 0.5, 0.07


@part
class Car(NamedTuple):
    goal_reward: float
    ahead: Floats  # the latest position, and cos(3x) there

    def start_state(self, rng: Stream) -> State:
        return -0.6 + 0.2 * rng.uniform(), 0.0

    def transition(self, s: State, a: Action, rng: Stream) -> tuple[State, float, bool]:
        x, v = s
        slope = math.cos(3 * x) if rarely(x != self.ahead[0]) else self.ahead[1]
        v = min(max(v + 0.001 * (a - 1) - 0.0025 * slope, -TOP_SPEED), TOP_SPEED)
        x += v
        # Begun now, the next cosine is worked out while the agent chooses its action.
        self.ahead[0], self.ahead[1] = x, math.cos(3 * x)
        if x >= GOAL:
            return (GOAL, v), self.goal_reward, True
        if x <= WALL:
            return (WALL, 0.0), -1.0, False
        return (x, v), -1.0, False


class MountainCar(Environment):
    """An underpowered car must rock its way up a hill (Example 10.1): −1 a step.

    The state is [position, velocity]. There is no limit of 200 steps.
    """

    kind: Literal["mountain_car"] = "mountain_car"
    goal_reward: float = -1.0
    """For the step that reaches the goal: −1 in the book, 0 in some courses."""

    def state_space(self) -> Box:
        return Box(("position", "velocity"), (WALL, -TOP_SPEED), (GOAL, TOP_SPEED))

    def action_space(self) -> Actions:
        return Actions.named("reverse", "coast", "forward")

    def typical_steps(self) -> float:
        return 250

    def default_max_steps(self, predicting: bool) -> int:
        # Acting at random takes tens of thousands of steps on average.
        return 10_000_000 if predicting else 20_000

    def rewards(self) -> Rewards:
        return Rewards([-1], [self.goal_reward])

    def build(self) -> Dynamics:
        return Car(float(self.goal_reward), np.full(2, np.nan))
