"""The random walks of Examples 6.2, 7.1 and 9.1."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from tilewalk_core.base.errors import within
from tilewalk_core.base.spaces import Action, Actions, Finite, State
from tilewalk_core.base.spec import Count, Index
from tilewalk_core.environments.base import Dynamics, Environment, Rewards
from tilewalk_core.jit.parts import part, rarely
from tilewalk_core.limits import Limits
from tilewalk_core.markov.jumps import Jumps
from tilewalk_core.markov.model import Model
from tilewalk_core.primitives.randomness import Stream


@part
class Walk(NamedTuple):
    states: int
    max_jump: int
    start: int
    left_reward: float
    right_reward: float

    def start_state(self, rng: Stream) -> State:
        return self.start

    def transition(self, s: State, a: Action, rng: Stream) -> tuple[State, float, bool]:
        s_next = s + (2 * a - 1) * (1 + rng.below(self.max_jump))
        if rarely(not 0 <= s_next < self.states):
            return s_next, self.left_reward if s_next < 0 else self.right_reward, True
        return s_next, 0.0, False


class RandomWalk(Environment):
    """States in a line (Example 9.1). An action moves 1 to `max_jump` states, uniformly.

    Leaving either end terminates with that end's reward; all other rewards are 0.
    """

    kind: Literal["random_walk"] = "random_walk"
    states: Count = 1000
    """How many non-terminal states there are."""
    max_jump: Count = 100
    """The longest move."""
    start: Index | None = None
    """Where episodes start. By default the middle: 500 of 1000, 10 of 19."""
    first_state: Annotated[int, Field(ge=0, le=1)] = 1
    """The number of the leftmost state: 1 as in the book, or 0."""
    left_reward: float = -1.0
    """For leaving on the left."""
    right_reward: float = 1.0
    """For leaving on the right."""

    example: ClassVar[dict[str, Any]] = {"states": 19, "max_jump": 3}

    def state_space(self) -> Finite:
        return Finite(self.states, self.first_state)

    def action_space(self) -> Actions:
        return Actions.named("left", "right")

    def start_position(self) -> int:
        if self.start is None:
            return (self.states - 1) // 2
        with within("start"):
            return int(self.state_space().read(self.start))

    def resolved(self, limits: Limits) -> Self:
        start = super().resolved(limits).start_position() + self.first_state
        return self if start == self.start else self.replace(start=start)

    def typical_steps(self) -> float:
        jump_variance = (self.max_jump + 1) * (2 * self.max_jump + 1) / 6
        return 1 + (self.states + self.max_jump) ** 2 / (4 * jump_variance)

    def default_max_steps(self, predicting: bool) -> int:
        # The chance of lasting k times the mean falls as exp(−1.2 k).
        return max(1_000_000 if predicting else 10_000, 40 * round(self.typical_steps()))

    def rewards(self) -> Rewards:
        return Rewards([0], [self.left_reward, self.right_reward])

    def build(self) -> Dynamics:
        rewards = float(self.left_reward), float(self.right_reward)
        return Walk(self.states, self.max_jump, self.start_position(), *rewards)

    def model(self) -> Model:
        size, jump = self.states, self.max_jump
        s = np.arange(size)
        counts = np.minimum(np.column_stack([s, size - 1 - s]), jump)
        endings = (jump - counts) / jump
        rewards = endings * [self.left_reward, self.right_reward]
        start = (s == self.start_position()).astype(float)
        return Model(Jumps(size, jump), endings, rewards, start)
