"""One run's weights, with the method that gives them their meaning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.encoder import Encoder
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spaces import Action, Interval, State
from tilewalk_core.experiments.config import Config
from tilewalk_core.jit.parts import part, with_item
from tilewalk_core.learning.builder import Builder
from tilewalk_core.policies.gaussian import MEAN, OUTPUTS
from tilewalk_core.policies.greedy import new_epsilon_greedy
from tilewalk_core.primitives.counters import EPISODES, STEPS
from tilewalk_core.primitives.randomness import Stream
from tilewalk_core.primitives.schedules import Constant


@part
class MeanAction(NamedTuple):
    h: Estimator

    def sample(self, s: State, rng: Stream) -> Action:
        return self.h.action_value(self.h.features(s), MEAN)


@part
class MeanActions(NamedTuple):
    h: Estimator
    like: tuple[float, ...]

    def sample(self, s: State, rng: Stream) -> Action:
        x, a = self.h.features(s), self.like
        for d in range(len(a)):
            a = with_item(a, d, self.h.action_value(x, OUTPUTS * d + MEAN))
        return a


@dataclass(frozen=True, eq=False)
class LearnedAgent:
    config: Config
    weights: dict[str, Floats]
    """`weights` and any `critic_weights`."""
    steps: int
    """With `episodes`, how far a schedule of ε had come."""
    episodes: int

    def outputs(self, s: State, name: str = "weights") -> Floats:
        """−∞ for an action that the state does not have."""
        _, approximator, outputs, _ = self.config.roles()[name]
        space = self.config.environment.state_space()
        row: Floats = approximator.outputs_at(space, outputs, self.weights[name], np.array([s]))[0]
        return self.config.environment.masked(row, s) if outputs > 1 else row

    def policy(self, greedy: bool, compiled: bool = True) -> Any:
        """A part that acts. A prediction method has only the policy that it was given."""
        builder = Builder(self.config, self.config.steps)
        if self.config.algorithm.predicts:
            return builder.given_policy()
        estimator = builder.estimator("weights")
        estimator.w[builder.learned["weights"].layout] = self.weights["weights"]
        if not (compiled or isinstance(self.config.approximator, LinearApproximator)):
            estimator = estimator._replace(encoder=cast(Encoder, _WholeLayers(self)))
        builder.counters.counts[[STEPS, EPISODES]] = self.steps, self.episodes
        if not greedy:
            return self.config.algorithm.policy_over(estimator, builder)
        if isinstance(builder.actions, Interval):
            count = builder.actions.dimensions
            return MeanAction(estimator) if count == 1 else MeanActions(estimator, (0.0,) * count)
        available = self.config.environment.available_actions()
        return new_epsilon_greedy(estimator, Constant(0.0), builder.actions.size, available)


class _Outputs(NamedTuple):
    row: Floats

    def output(self, w: Floats, a: int) -> float:
        return float(self.row[a])


class _WholeLayers(NamedTuple):
    """In plain Python, a network's own encoder takes a call of NumPy for every eight weights."""

    agent: LearnedAgent

    def encode(self, s: State, w: Floats) -> _Outputs:
        return _Outputs(self.agent.outputs(s))


def learned_agent(
    config: Config, rows: Mapping[str, Any], run: int, time: int | None, steps_per_run: float
) -> LearnedAgent:
    """`rows` has each set of weights of that one run, as a row, at that time. The time 0 needs
    none, and None is the end."""
    names = [name for name in config.roles() if name in ("weights", "critic_weights")]
    if time == 0:
        builder = Builder(config, config.steps)
        for name in names:
            builder.estimator(name)
        weights = {name: builder.initial_weights(name, range(run, run + 1))[0] for name in names}
    else:
        weights = {name: np.array(rows[name][0], float) for name in names}
    if not all(np.isfinite(w).all() for w in weights.values()):
        raise InvalidSpec("run", f"run {run} diverged, so it has no weights; try a smaller α")
    share = 1 if time is None else time / config.length
    episodes = config.episodes or steps_per_run / config.typical_steps()
    return LearnedAgent(config, weights, round(share * steps_per_run), round(share * episodes))
