"""What a student's code may ask for by name, for each case of a question."""

import zlib
from typing import Any

from tilewalk_core.environments import AnyEnvironment
from tilewalk_core.spaces import Actions, Finite
from tilewalk_core.spec import Spec
from tilewalk_core.traces.trace import TraceSpec, read_episodes

Data = dict[str, Any]
RENAMED = {"episodes": "num_episodes", "steps": "num_steps", "initial_weights": "weights"}


class _Setting(Spec):
    environment: AnyEnvironment


def givens(question: Data, student: str) -> list[Data]:
    """`question` is as the student's problems show it."""
    return [_given(question, number, student) for number in range(len(question["cases"]))]


def _given(question: Data, number: int, student: str) -> Data:
    case = question["cases"][number]
    given = _of_environment(case["environment"])
    policy = case.get("policy") or {}
    for part in (policy, case.get("approximator"), case.get("algorithm"), case):
        given |= {RENAMED.get(k, k): x for k, x in (part or {}).items() if x is not None}
    if question["kind"] == "exact":  # its weights are given, and are no starting point
        given["weights"] = policy.get("weights") or case.get("weights")
    if question["kind"] == "curve":
        given["first_seed"] = zlib.crc32(student.encode(errors="replace")) // 2
    if question["kind"] == "trace":
        listed = (
            name for name in ("features", "critic_features", "true_values") if name in question
        )
        given |= {name: question[name][number] for name in listed} | _of_trace(case)
    given.pop("kind", None)
    if not isinstance(given.get("weights"), list):  # one number for all, or a distribution
        given.pop("weights", None)
    return {name: x for name, x in given.items() if x is not None} | {"case": case}


def _of_environment(settings: Data) -> Data:
    environment = _Setting.parse({"environment": settings}).environment
    states, actions = environment.state_space(), environment.action_space()
    given = {name: x for name, x in settings.items() if name not in ("states", "actions")}
    if isinstance(actions, Actions):
        given["num_actions"] = actions.size
    if isinstance(states, Finite):
        return given | {"num_states": states.size, "first_state": states.first}
    return given | {"low": states.low, "high": states.high, "coordinates": states.names}


def _of_trace(case: Data) -> Data:
    """Actions become indices. A baseline is a critic, as in the answer."""
    spec = TraceSpec.parse(case)
    space = spec.environment.state_space()
    given: Data = {"needs_actions": spec.algorithm.needs_actions(), "episodes": []}
    if critic := case["algorithm"].get("baseline") or case["algorithm"].get("critic"):
        given["critic_weights"] = critic["approximator"]["initial_weights"]
        given["critic_alpha"] = critic["alpha"]
    if isinstance(spec.episodes, list):
        given["num_episodes"] = len(spec.episodes)
        for steps in read_episodes(spec.episodes, spec):
            states, end = list(map(space.show, steps.states)), len(steps.rewards)
            last = (None, None) if steps.terminated else (states[end], steps.actions[end])
            given["episodes"].append(
                {"states": states[:end], "actions": steps.actions[:end], "rewards": steps.rewards}
                | {"terminated": steps.terminated, "last_state": last[0], "last_action": last[1]}
            )
    return given
