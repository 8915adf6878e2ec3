"""What a student must be given to work a case: its numbers written out, and its features."""

from collections.abc import Iterable
from typing import Any, TypeVar

from tilewalk_core.algorithms.supervised import Supervised
from tilewalk_core.analyses.features import FeaturesSpec, features
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.base.spaces import State
from tilewalk_core.grading.replays.case import ANSWERED, Case, episodes_of
from tilewalk_core.grading.replays.generation import with_initial_weights
from tilewalk_core.learning.minibatch import MinibatchMethod
from tilewalk_core.limits import UNLIMITED, Limits
from tilewalk_core.method import Method
from tilewalk_core.traces.episodes import Episode
from tilewalk_core.traces.trace import TraceSpec, trace

M = TypeVar("M", bound=Method)


def in_float64(method: M) -> M:
    """Weights of 32 bits would miss a right answer by more than the tolerance."""
    if isinstance(method.algorithm, MinibatchMethod):
        return method.replace(algorithm=method.algorithm.replace(precision="float64"))
    return method


def written_case(body: dict[str, Any], limits: Limits) -> Case:
    """An instructor's case, with sampled episodes and random starting weights written out."""
    spec = in_float64(TraceSpec.parse(body)).resolved(limits)
    limits.require("question_weights", spec.weight_count(), "approximator")
    traced = trace(spec, limits, plain_traces=True)
    for name, role in spec.roles().items():
        if name in ANSWERED:
            spec = with_initial_weights(spec, role.field, traced[f"initial_{name}"])
    if not spec.algorithm.uses_model():
        spec = spec.replace(episodes=list(map(Episode.parse, traced["episodes"])))
    return Case(spec, episodes_of(spec))


def givens_of(bodies: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """`features`, `critic_features` and `true_values`, where they apply: one entry per case."""
    givens: dict[str, list[Any]] = {}
    for number, body in enumerate(bodies):
        spec = TraceSpec.parse(body)
        space, episodes = spec.environment.state_space(), episodes_of(spec)
        used: Iterable[State] = sorted({s for steps in episodes for s in steps.states})
        if spec.algorithm.uses_model():
            used = range(spec.environment.finite_space().size)
        states = [space.show(s) for s in used]
        own: dict[str, Any] = {
            name.replace("weights", "features"): features_of(spec, role.approximator, states)
            for name, role in spec.roles().items()
            if name in ANSWERED and isinstance(role.approximator, LinearApproximator)
        }
        if isinstance(spec.algorithm, Supervised):
            rows = Case(spec, episodes).updates(())
            own["true_values"] = [{"state": x["state"], "value": x["target"]} for x in rows]
        for name, given in own.items():
            givens.setdefault(name, [None] * len(bodies))[number] = given
    return givens


def features_of(spec: Method, approximator: LinearApproximator, states: list[Any]) -> Any:
    asked = FeaturesSpec.model_construct(
        environment=spec.environment, approximator=approximator, states=states
    )
    return features(asked, UNLIMITED)
