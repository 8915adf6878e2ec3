"""Everything that a learner may ask for by name: settings, spaces, and objects to work with."""

import argparse
import ast
import inspect
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from .arguments import NOTHING, Caller, Lazy, Settings, parameters
from .environment import LONGEST_EPISODE, new_environment, spaces_of
from .errors import Interruption
from .scripted import Features, Policy, ValueFunction, target_policy
from .trial import Trial
from .vocabulary import CLASS_FOR

Data = dict[str, Any]
LEARNED = ("weights", "critic_weights")
PLENTY_OF_EPISODES, PLENTY_OF_STEPS = 2000, 20_000
"""Watched code is stopped when the script is over, which is sooner."""
NETWORK_ALPHA = 1e-3
USUAL = {
    "device": "cpu",
    "interval": 10**9,
    "iht_size": 4096,
    "hidden_size": 16,
    "batch_size": 1,
    "display": False,
    "epsilon": 0.1,
}


def derived(given: Data) -> Data:
    """For any kind of question: what follows from its settings, in the forms that courses use."""
    values = USUAL | given | {x: np.array(given[x], float) for x in LEARNED if x in given}
    if "bounds" not in given:
        return values | {"state_size": given["num_states"]}
    low, high = (np.zeros(len(given["bounds"][0])) + given[end] for end in ("low", "high"))
    values |= {"state_low": low, "state_high": high, "state_size": len(low)}
    values["state_shape"] = (len(low),)
    values["value_limits"] = list(zip(low.tolist(), high.tolist(), strict=True))
    if "tiles" in given:
        tiles = np.zeros(len(low), int) + given["tiles"]
        # A hair wider, or rounding could make the code count one more tile than there is.
        values |= {
            "tile_width": (high - low) / tiles * (1 + 1e-12),
            "tiles_per_dim": tiles.tolist(),
        }
    return values


class Provider:
    """`call` passes a learner what it names. Objects of the code's own classes are made for it."""

    def __init__(self, trial: Trial, target: Any) -> None:
        self._trial, self._target, given = trial, target, trial.given
        self._scripted = Policy(lambda: trial.playback.advice() if trial.started else 0)
        values: Data = derived(given) | {"max_steps": LONGEST_EPISODE, "explore": True}
        if trial.network:  # its step size is not judged, and a large one would break it
            values |= dict.fromkeys(("alpha", "critic_alpha"), NETWORK_ALPHA)
        self.call = Caller(values, trial.job, self._made, self._otherwise)
        self.call.keeps_defaults = given.get("keeps_defaults", False)
        for role in ("", "critic_"):
            if listing := given.get(f"{role}features"):
                values[f"{role}features"] = Features(listing, given.get("num_actions", 1))
        self._features = values.get("critic_features") or values.get("features")
        makers: dict[str, Callable[[str], Any]] = {
            "env": lambda _: new_environment(trial),
            "env_spec": lambda _: self._environment_spec(),
            "observation_space": lambda _: spaces_of(given)[0],
            "action_space": lambda _: spaces_of(given)[1],
            "actions": lambda _: list(range(given["num_actions"])),
            "legal_actions": lambda _: self._legal_actions,
            "initial_state": lambda _: trial.any_state(),
            "target_policy": lambda _: target_policy(given["algorithm"], given.get("epsilon", 0)),
            "num_episodes": lambda _: given["num_episodes"] if trial.lent else PLENTY_OF_EPISODES,
            "num_steps": lambda _: given.get("num_steps") if trial.lent else PLENTY_OF_STEPS,
            "policy": self._policy,
            "value_function": self._value_function,
            "features": partial(self._own_or, "features", values.get("features", NOTHING)),
            "optimizer": self._optimizer,
            "args": self._arguments,
            "hidden_size": lambda _: [16] if trial.guess("layers", "one", "list") == "list" else 16,
            "settings": lambda _: Settings(self.call),
        }
        values |= {meaning: Lazy(make) for meaning, make in makers.items()}

    @property
    def guided(self) -> bool:
        """Whether the code has taken actions from the scripted policy."""
        return self._scripted.asked

    def scripted_policy(self) -> Policy:
        return self._scripted

    def tell_arguments(self, arguments: Any) -> Any:
        """Those of argparse, with ours in place of any that we know."""
        for name, default in vars(arguments).items():
            if isinstance(value := self.call.value(name, default), int | float | str):
                setattr(arguments, name, value)
        return arguments

    def _made(self, name: str) -> Any:
        """A function of a state, such as a feature map, is passed as it is."""
        found = self._trial.program.find(name)
        if inspect.isfunction(found) and "state" in self.call.meanings(found):
            return found
        return self._kept(name, self.call(found))

    def _kept(self, name: str, made: Any) -> Any:
        self._trial.roots[name] = made
        return made

    def _policy(self, name: str) -> Any:
        return self._own_or("policy", self._scripted, name, prefer_own=self._trial.given["acts"])

    def _value_function(self, name: str) -> Any:
        trial, values = self._trial, self.call.values
        ours = NOTHING
        if self._features:
            size = self._features.size * (trial.given["num_actions"] if "q" in name.lower() else 1)
            weights = values.get("critic_weights", values.get("weights", np.zeros(size)))
            ours = ValueFunction(weights, self._features)
        if "num_states" in values and not trial.lent and trial.guess("table", False, True):
            states, actions = spaces_of(trial.given)
            ours = np.zeros((states.n + 1, actions.n) if "q" in name.lower() else states.n + 1)
        prefer_own = trial.given["algorithm"] in ("reinforce", "actor_critic")
        return self._kept("values", self._own_or("value_function", ours, name, prefer_own))

    def _own_or(self, meaning: str, ours: Any, name: str, prefer_own: bool = False) -> Any:
        """The code's own is what its file passes, or else made from a class that suits."""
        trial = self._trial
        passed = self._passed(self._target, name)
        signature = {x.name: x for x in parameters(self._target)} if callable(self._target) else {}
        annotated = _annotation(signature[name]) if name in signature else None
        classes = self._classes(lambda x: x == annotated or bool(CLASS_FOR[meaning].search(x)))
        if not trial.given["has_critic"] and meaning == "value_function" and prefer_own:
            classes.reverse()  # the plainest is a constant baseline
        own = [] if trial.lent else [*["passed"] * bool(passed), *classes]
        scripted = ["scripted"] * (ours is not NOTHING)
        options = own + scripted if prefer_own else scripted + own
        choice = trial.guess(f"{meaning} from", *options) if options else "scripted"
        if choice == "scripted":
            return ours
        if passed and choice == "passed":
            return self._kept(name, trial.program.evaluate(passed))
        return self._made(choice)

    def _otherwise(self, code: Any, parameter: inspect.Parameter) -> Any:
        """What the file itself would pass, a global of that name, or an object of its class."""
        program, name = self._trial.program, parameter.name
        if code is not self._target and name == "b":  # a constant baseline
            return 0.0
        annotated = _annotation(parameter)
        if annotated in program.bound_names() and annotated[:1].isupper():
            program.require([annotated])
            if inspect.isclass(vars(program.module).get(annotated)):
                return self._made(annotated)
        for expression in filter(
            None, [self._passed(code, name), ast.parse(name, "", "eval").body]
        ):
            try:
                return self._kept(name, program.evaluate(expression))
            except Interruption:
                raise
            except Exception:
                continue
        classes = self._classes(lambda x: len(name) > 2 and name.lower() in x.lower())
        return self._made(self._trial.guess(f"{name} from", *classes)) if classes else NOTHING

    def _passed(self, code: Any, name: str) -> ast.expr | None:
        """The argument in the file's own call, outside any function."""
        called = getattr(code, "__name__", None)
        names = list(inspect.signature(code).parameters) if callable(code) else []
        for statement in self._trial.program.source.statements:
            for node in () if statement.defines else statement.nodes:
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") == called:
                    by_name = {keyword.arg: keyword.value for keyword in node.keywords}
                    return (dict(zip(names, node.args, strict=False)) | by_name).get(name)
        return None

    def _classes(self, suits: Callable[[str], bool]) -> list[str]:
        """The latest first, which is the most derived."""
        nodes = [x.node for x in self._trial.program.source.statements]
        names = [x.name for x in nodes if isinstance(x, ast.ClassDef) and suits(x.name)]
        return list(dict.fromkeys(x for x in names[::-1] if x not in self._trial.call.split(".")))

    def _optimizer(self, name: str) -> Any:
        trial, torch = self._trial, sys.modules.get("torch")
        passed = self._passed(self._target, name)
        if passed and trial.guess.chosen.get("policy from", "passed") == "passed":
            return trial.program.evaluate(passed)
        networks = [x for x in trial.roots.values() if torch and isinstance(x, torch.nn.Module)]
        if not (torch and networks):
            return NOTHING
        return torch.optim.Adam([p for x in networks for p in x.parameters()])

    def _arguments(self, _name: str) -> Any:
        program = self._trial.program
        if "parser" not in program.bound_names():
            return Settings(self.call)
        parser: argparse.ArgumentParser = program.find("parser")
        return self.tell_arguments(parser.parse_args([]))

    def _environment_spec(self) -> Any:
        states, actions = spaces_of(self._trial.given)
        return SimpleNamespace(nS=states.n, nA=actions.n, gamma=self.call.value("gamma"))

    def _legal_actions(self, state: Any) -> list[int]:
        terminal = self._trial.script.get("terminal")
        ended = terminal is not None and np.array_equal(state, self._trial.observed(terminal))
        return [] if ended else list(range(self._trial.given["num_actions"]))


def _annotation(parameter: inspect.Parameter) -> str:
    """The name of its class."""
    name = getattr(parameter.annotation, "__name__", parameter.annotation)
    return str(name).strip("'\"").rpartition(".")[2]
