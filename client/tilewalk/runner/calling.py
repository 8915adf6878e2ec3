"""Calling code for one case. A function is passed whatever its parameters name."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from .scripted import Environment, Features, Misuse, Policy, ValueFunction

__all__ = ["Misuse", "answer", "plain"]

Given = dict[str, Any]
LEARNED = ("weights", "critic_weights")
SYNONYMS = {
    **{"w": "weights", "theta": "weights", "s": "state", "x": "features"},
    **{"step_size": "alpha", "discount_factor": "gamma", "lam": "lambda", "lambda_": "lambda"},
    **{"num_groups": "groups", "num_tilings": "tilings", "num_tiles": "tiles"},
    **{"pi": "policy", "V": "value_function", "Q": "value_function", "num_episode": "num_episodes"},
}


class Caller:
    def __init__(self, given: Given, names: dict[str, str]) -> None:
        self.given, self._meanings = given, SYNONYMS | names
        if "critic_weights" in given:  # the book's w, beside θ
            self._meanings = SYNONYMS | {"w": "critic_weights"} | names

    def names_for(self, meaning: str) -> list[str]:
        return [meaning, *(name for name, its in self._meanings.items() if its == meaning)]

    def wants(self, code: Callable[..., Any], meaning: str) -> bool:
        return any(name in inspect.signature(code).parameters for name in self.names_for(meaning))

    def everything(self) -> Given:
        return {name: x for meaning, x in self.given.items() for name in self.names_for(meaning)}

    def __call__(self, code: Callable[..., Any], **more: Any) -> Any:
        given, arguments = self.given | more, {}
        for name, parameter in inspect.signature(code).parameters.items():
            if (meaning := self._meanings.get(name, name)) in given:
                arguments[name] = given[meaning]
            elif parameter.default is parameter.empty and "VAR_" not in parameter.kind.name:
                known = ", ".join(sorted(given))
                raise Misuse(f"The parameter {name} of {code.__name__} is none of these: {known}.")
        return code(**arguments)


def answer(code: Any, job: dict[str, Any], given: Given) -> Any:
    call = Caller(given | _weights_of(given), job["names"])
    if job["kind"] == "trace":
        _add_scripted_parts(call.given)
    if method := job["call"].partition(".")[2]:
        code = getattr(call(code), method)
    if job["kind"] == "trace":
        return _by_agent(code, call) if inspect.isclass(code) else _by_function(code, call)
    if job["kind"] == "features":
        return [plain(call(code, **_named(s, given))) for s in call.given.pop("states")]
    if job["kind"] == "curve" and call.wants(code, "seed"):
        seeds = range(given["first_seed"], given["first_seed"] + given["runs"])
        return [plain(call(code, seed=seed, **_weights_of(given))) for seed in seeds]
    return call(code)


def plain(value: Any) -> Any:
    """A copy that JSON can hold."""
    if isinstance(value, dict):
        return {str(name): plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(inner) for inner in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if value is None or isinstance(value, int | float | str):
        return value
    raise Misuse(f"The answer must be made of numbers; it holds a {type(value).__name__}.")


def _weights_of(given: Given) -> Given:
    """New arrays, which the code may change."""
    return {name: np.array(given[name], float) for name in LEARNED if name in given}


def _state(state: Any) -> Any:
    return np.array(state) if isinstance(state, list) else state


def _named(state: Any, given: Given) -> Given:
    """The state, and each of its coordinates by name."""
    names = given.get("coordinates", ())
    return {"state": _state(state)} | {name: state[k] for k, name in enumerate(names)}


def _add_scripted_parts(given: Given) -> None:
    episodes = given["episodes"] = [SimpleNamespace(**each) for each in given["episodes"]]
    for episode in episodes:
        episode.states = list(map(_state, episode.states))
        episode.last_state = _state(episode.last_state)
    given["env"] = Environment(episodes, given.get("num_actions"), given.pop("needs_actions"))
    given["policy"] = Policy(given["env"])
    for role in ("", "critic_"):
        if listing := given.get(f"{role}features"):
            features = given[f"{role}features"] = Features(listing, given.get("num_actions", 1))
            given["value_function"] = ValueFunction(given[f"{role}weights"], features)


def _by_function(code: Any, call: Caller) -> Given:
    """One that names `rewards` or `episode` is called for each episode in turn."""
    given = call.given
    roles = [name for name in LEARNED if name in given]
    start = plain([given[name] for name in roles])
    taken = [name for name in roles if call.wants(code, name)]
    each_episode = call.wants(code, "rewards") or call.wants(code, "episode")
    for episode in given["episodes"] if each_episode else [None]:
        result = call(code, episode=episode, **vars(episode)) if episode else call(code)
        if taken and result is not None:
            if len(taken) == 2 and not (isinstance(result, list | tuple) and len(result) == 2):
                raise Misuse("Return a pair: the policy's weights, then the critic's.")
            given.update(zip(taken, result if len(taken) == 2 else [result], strict=True))
    if call.wants(code, "value_function") and roles[-1] not in taken:
        given[roles[-1]] = given["value_function"].weights
    if result is None and plain([given[name] for name in roles]) == start:
        raise Misuse(f"{code.__name__} returned nothing and left the weights as they were.")
    return {name: given[name] for name in roles}


def _by_agent(code: Any, call: Caller) -> Given:
    given, agent = call.given, call(code)
    env = given["env"]
    agent.agent_init(call.everything())
    attributes = {name: _attribute(agent, call, name) for name in LEARNED if name in given}
    for name, attribute in attributes.items():
        own = getattr(agent, attribute)
        if np.size(own) != given[name].size:
            raise Misuse(f"The agent's {attribute} must hold {given[name].size} numbers.")
        shaped = given[name].reshape(np.shape(own))
        setattr(agent, attribute, shaped.tolist() if isinstance(own, list) else shaped)
    agent.agent_policy = given["policy"]
    for _ in range(given["num_episodes"]):
        action, terminated, truncated = agent.agent_start(env.reset()[0]), False, False
        while not (terminated or truncated):
            state, reward, terminated, truncated, _info = env.step(action)
            action = agent.agent_end(reward) if terminated else agent.agent_step(reward, state)
    return {name: getattr(agent, attribute) for name, attribute in attributes.items()}


def _attribute(agent: Any, call: Caller, meaning: str) -> str:
    names = call.names_for(meaning)
    for name in names:
        if getattr(agent, name, None) is not None:
            return name
    raise Misuse(f"After agent_init, the agent must have its {meaning} in {' or '.join(names)}.")
