"""What a student must be given to work a case: its numbers written out, and its features."""

from typing import Any

from tilewalk_core.algorithms.supervised import Supervised
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.listing import FeaturesSpec, features
from tilewalk_core.grading.replays.case import Case
from tilewalk_core.grading.replays.generation import with_initial_weights
from tilewalk_core.limits import UNLIMITED, Limits
from tilewalk_core.traces.trace import TraceSpec, read_episodes, trace


def written_case(body: dict[str, Any], limits: Limits) -> Case:
    """An instructor's case, with sampled episodes and random starting weights written out."""
    spec = TraceSpec.parse(body).resolved(limits)
    limits.require("question_weights", spec.weight_count(), "approximator")
    traced = trace(spec, limits)
    for name, role in spec.algorithm.roles(spec).items():
        spec = with_initial_weights(spec, role.field, traced[f"initial_{name}"])
    replayed = TraceSpec.parse(dict(spec) | {"episodes": traced["episodes"]})
    assert isinstance(replayed.episodes, list)
    return Case(spec, read_episodes(replayed.episodes, spec))


def givens_of(bodies: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """`features`, `critic_features` and `true_values`, where they apply: one entry per case."""
    givens: dict[str, list[Any]] = {}
    for number, body in enumerate(bodies):
        spec = TraceSpec.parse(body)
        assert isinstance(spec.episodes, list)
        space, episodes = spec.environment.state_space(), read_episodes(spec.episodes, spec)
        states = [space.show(s) for s in sorted({s for steps in episodes for s in steps.states})]
        own: dict[str, Any] = {
            name.replace("weights", "features"): _features(spec, role.approximator, states)
            for name, role in spec.algorithm.roles(spec).items()
            if isinstance(role.approximator, LinearApproximator)
        }
        if isinstance(spec.algorithm, Supervised):
            rows = Case(spec, episodes).updates(())
            own["true_values"] = [{"state": x["state"], "value": x["target"]} for x in rows]
        for name, given in own.items():
            givens.setdefault(name, [None] * len(bodies))[number] = given
    return givens


def _features(spec: TraceSpec, approximator: LinearApproximator, states: list[Any]) -> Any:
    asked = FeaturesSpec.model_construct(
        environment=spec.environment, approximator=approximator, states=states
    )
    return features(asked, UNLIMITED)
