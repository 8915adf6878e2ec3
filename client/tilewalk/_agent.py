"""What a run has learned: it acts, is evaluated, is saved, and goes on learning."""

import json
import os
import zipfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tilewalk import _specs
from tilewalk._local import run
from tilewalk._result import Result
from tilewalk.errors import FileError
from tilewalk_core.agents.learned import LearnedAgent
from tilewalk_core.agents.playing import returns_of
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.errors import InvalidSpec, within
from tilewalk_core.base.spaces import Box, Interval, State
from tilewalk_core.base.spec import Count, Seed, Spec
from tilewalk_core.experiments.config import Config
from tilewalk_core.learning.algorithm import PolicyGradient
from tilewalk_core.limits import UNLIMITED
from tilewalk_core.method import Method
from tilewalk_core.policies.gaussian import MEAN, OUTPUTS
from tilewalk_grader.errors import as_invalid_input


class Evaluation(Spec):
    episodes: Count
    greedy: bool
    seed: Seed
    max_steps: Count | None


class Agent:
    """States are written as in a trace, or as Gymnasium gives them. Actions are numbers."""

    def __init__(self, learned: LearnedAgent) -> None:
        self._learned, self._config = learned, learned.config
        self.weights: Floats = learned.weights["weights"]
        self.critic_weights: Floats | None = learned.weights.get("critic_weights")

    def __repr__(self) -> str:
        config = self._config
        kinds = config.algorithm.kind, config.approximator.kind, config.environment.kind
        return "<Agent: {} with {} on {}>".format(*kinds)

    @as_invalid_input()
    def act(self, state: Any) -> Any:
        """The greedy or likeliest action, the first among equals."""
        s, environment = self._state(state), self._config.environment
        if isinstance(actions := environment.action_space(), Interval):
            mean = np.clip(self._learned.outputs(s)[MEAN::OUTPUTS], actions.low, actions.high)
            return environment.action_to_take(mean)
        predicts = self._config.algorithm.predicts
        ranked = self.probabilities(state) if predicts else self._learned.outputs(s)
        return environment.action_to_take(int(np.argmax(ranked)))

    @as_invalid_input()
    def value(self, state: Any) -> float:
        """v̂: the critic's in a policy gradient, and the largest action value in other control."""
        if not isinstance(self._config.algorithm, PolicyGradient):
            return float(self._values(state).max())
        if self.critic_weights is None:
            raise InvalidSpec("", "this agent has no critic or baseline, so it has no values")
        return float(self._values(state, "critic_weights")[0])

    @as_invalid_input()
    def action_values(self, state: Any) -> Floats:
        """q̂ for each action, and −∞ for one that the state does not have."""
        if (algorithm := self._config.algorithm).predicts or isinstance(algorithm, PolicyGradient):
            raise InvalidSpec("", f"{algorithm.kind} learns no action values")
        return self._values(state)

    @as_invalid_input()
    def probabilities(self, state: Any) -> Floats:
        """Of each action, under the policy that it followed at the end of its training."""
        if isinstance(self._config.environment.action_space(), Interval):
            raise InvalidSpec("", "its action is continuous; `act` gives the mean of its policy")
        return np.array(self._as_trained.probabilities(self._state(state)))

    @as_invalid_input()
    def evaluate(
        self,
        episodes: int = 100,
        *,
        greedy: bool = True,
        seed: int = 0,
        max_steps: int | None = None,
        environment: Any = None,
    ) -> Floats:
        """The undiscounted return of each of some new episodes. Nothing is learned from them.

        Unless `greedy`, it acts as in training. `environment` is another one with the same states
        and actions: a spec, or a Gymnasium object.
        """
        given = {"episodes": episodes, "greedy": greedy, "seed": seed, "max_steps": max_steps}
        wanted = Evaluation.parse(_specs.plain(given))
        config = self._config if environment is None else _moved(self._config, environment)
        config = config.replace(max_steps=wanted.max_steps or config.step_cap)
        return returns_of(
            replace(self._learned, config=config), wanted.episodes, greedy, wanted.seed
        )

    def learn(
        self,
        episodes: int | None = None,
        *,
        steps: int | None = None,
        changes: _specs.Changes = None,
        **options: Any,
    ) -> Result:
        """Run the same method from these weights, with the next seed. This agent stays as it is."""
        config = self._config
        spec = config.model_dump(mode="json", include=set(Method.model_fields))
        spec |= {"episodes": episodes, "steps": steps, "seed": (config.seed + 1) % 2**63}
        roles = config.roles()
        starts = {f"{roles[x].field}.initial_weights": w for x, w in self._learned.weights.items()}
        return run(_specs.load_spec(spec, starts), changes, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As an .npz file that holds no code. `tilewalk.load_agent` reads it."""
        learned = self._learned
        config = learned.config.model_dump(mode="json", include=set(Config.model_fields))
        about = {"config": config, "steps": learned.steps, "episodes": learned.episodes}
        arrays: dict[str, Any] = {"about": json.dumps(about), **learned.weights}
        with Path(path).open("wb") as file:
            np.savez(file, **arrays)

    @cached_property
    def _as_trained(self) -> Any:
        return self._learned.policy(greedy=False, compiled=False)

    def _values(self, state: Any, name: str = "weights") -> Floats:
        """0 in a terminal state, as in learning, whatever its features share with others."""
        values = self._learned.outputs(s := self._state(state), name)
        return np.zeros_like(values) if s in self._config.environment.terminal_states() else values

    def _state(self, state: Any) -> State:
        with within("state"):
            return self._config.environment.state_from(state)


@as_invalid_input()
def load_agent(path: str | os.PathLike[str], environment: Any = None) -> Agent:
    """One that `Agent.save` wrote. If it learned on a Gymnasium object, give such an object."""
    try:
        with np.load(path) as file:
            weights = {name: file[name] for name in file.files if name != "about"}
            about = json.loads(str(file["about"]))
        settings, times = about["config"], (about["steps"], about["episodes"])
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise FileError(str(path), f"is not a saved agent: {error}") from None
    if settings["environment"]["kind"] == "gymnasium":
        if environment is None:
            raise InvalidSpec("environment", "is required, since this agent learned on an object")
        settings["environment"]["env"], environment = environment, None
    config = Config.parse(_specs.plain(settings)).resolved(UNLIMITED)
    config = config if environment is None else _moved(config, environment)
    return Agent(LearnedAgent(config, weights, *times))


def _moved(config: Config, environment: Any) -> Config:
    """The same method elsewhere. Its features must go on covering the ranges that they did."""
    space, actions = config.environment.state_space(), config.environment.action_space()
    settings = _specs.plain({"environment": environment})["environment"]
    if (
        isinstance(space, Box)
        and isinstance(settings, dict)
        and settings.get("kind") == "gymnasium"
    ):
        from tilewalk.gym.adapter import GymnasiumEnvironment

        with within("environment"):
            observations = GymnasiumEnvironment.parse(settings).original.observation_space
        if np.prod(observations.shape or 1) != len(space.low):
            learned = f"the agent learned on states of {len(space.low)} numbers"
            raise InvalidSpec("environment", f"observes {observations}, but {learned}")
        settings |= {"low": list(space.low), "high": list(space.high)}
    fields = {name: getattr(config, name) for name in ("approximator", "algorithm", "policy")}
    moved = Config.parse(fields | {"environment": settings, "episodes": 1}).environment
    with within("environment"):
        moved = moved.resolved(UNLIMITED)
    if (_extent(moved.state_space()), _extent(moved.action_space())) != (
        _extent(space),
        _extent(actions),
    ):
        raise InvalidSpec(
            "environment", "must have the states and actions that the agent learned on"
        )
    return config.replace(environment=moved, max_steps=None)


def _extent(space: Any) -> object:
    if isinstance(space, Interval):
        return "continuous", space.dimensions
    return (space.low, space.high) if isinstance(space, Box) else space.size
