"""An environment, a policy and a value function that lead code through given episodes."""

from types import SimpleNamespace
from typing import Any

import numpy as np


class Misuse(Exception):
    """The code does not fit the way in which it is called. The message is for the student."""


class Features:
    """x(s), or x(s, a) with a block for each action, of the states in a case."""

    def __init__(self, listing: dict[str, Any], num_actions: int) -> None:
        self._size, self._num_actions = listing["size"], num_actions
        self._rows = {_key(row["state"]): row for row in listing["states"]}

    def __call__(self, state: Any, action: int | None = None) -> Any:
        if (row := self._rows.get(_key(state))) is None:
            raise Misuse(f"{state!r} is not a state of these episodes, so it has no features.")
        x = np.zeros((1 if action is None else self._num_actions, self._size))
        x[action or 0, row["indices"]] = row["values"]
        return x.ravel()


class ValueFunction:
    """v̂(s) or q̂(s, a), linear in `weights`."""

    def __init__(self, weights: Any, features: Features) -> None:
        self.weights, self.gradient = weights, features

    def __call__(self, state: Any, action: int | None = None) -> float:
        return float(self.weights @ self.gradient(state, action))

    def update(self, alpha: float, target: float, state: Any, action: int | None = None) -> None:
        self.weights += alpha * (target - self(state, action)) * self.gradient(state, action)


class Environment:
    """Gymnasium's interface. The step that terminates returns the state that it left."""

    def __init__(self, episodes: list[Any], num_actions: int | None, needs_actions: bool) -> None:
        self.action_space = SimpleNamespace(n=num_actions)
        self._episodes, self._needs_actions = iter(episodes), needs_actions
        self._episode: Any = None
        self._t = 0

    def reset(self, **_options: Any) -> tuple[Any, dict[str, Any]]:
        self._episode, self._t = next(self._episodes, None), 0
        if self._episode is None:
            raise Misuse("env.reset() was called more than num_episodes times.")
        return self._episode.states[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episode, t = self._episode, self._t
        if episode is None or t == len(episode.rewards):
            raise Misuse("env.step() needs env.reset() first, also after a truncated episode.")
        if self._needs_actions and np.any(action != episode.actions[t]):
            raise Misuse(
                "The episodes are scripted: take the action that the given policy returns."
            )
        self._t = t + 1
        if self._t < len(episode.rewards):
            return episode.states[t + 1], episode.rewards[t], False, False, {}
        last = episode.states[t] if episode.terminated else episode.last_state
        return last, episode.rewards[t], episode.terminated, not episode.terminated, {}

    def close(self) -> None:
        pass

    def scripted_action(self) -> Any:
        if self._episode is None:
            raise Misuse("The policy was asked for an action before the episode began.")
        return [*self._episode.actions, self._episode.last_action][self._t]


class Policy:
    """Takes the scripted action, however often it is asked and whatever it is passed."""

    def __init__(self, env: Environment) -> None:
        self._env = env

    def __call__(self, *_state: Any, **_options: Any) -> Any:
        return self._env.scripted_action()

    action = __call__


def _key(state: Any) -> tuple[Any, ...]:
    return tuple(np.ravel(state).tolist())
