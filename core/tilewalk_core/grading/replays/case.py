"""One case, replayed by the real learner: as it is, or with mistakes made in it."""

import functools
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.errors import PartError, Place
from tilewalk_core.grading.mistakes.base import Mistake, Override, ReplayContext
from tilewalk_core.grading.mistakes.seams import Clock
from tilewalk_core.grading.tolerance import Tolerance, largest
from tilewalk_core.learning.algorithm import Learner
from tilewalk_core.learning.builder import Builder
from tilewalk_core.method import Method
from tilewalk_core.traces.episodes import Replay, Steps
from tilewalk_core.traces.log import RowLog
from tilewalk_core.traces.trace import (
    TraceSpec,
    play,
    read_episodes,
    replay_builder,
    start_first_run,
)

Weights = dict[str, Floats]
ANSWERED = ("weights", "critic_weights")
"""The weights that a case gives and an answer holds. Any others start at 0."""
Changes = tuple[Mistake, ...]


class Case:
    """Not to be shared between threads: replays reuse one learner's memory."""

    own_mistakes: tuple[Mistake, ...] = ()
    """Those that only this kind of case can show."""
    single_precision = False
    """Whether the answer was worked out in 32-bit floats."""

    def __init__(self, method: Method, episodes: list[Steps]) -> None:
        self.method, self.episodes = method, episodes
        self._builder, self._learner = self._built(method)
        start_first_run(self._builder)
        self.start = _visible(self._builder)
        self._updates = sum(len(steps.rewards) for steps in episodes)
        self._outcomes: dict[Changes, Weights] = {}

    @classmethod
    def read(cls, body: dict[str, Any]) -> Self:
        spec = TraceSpec.parse(body)
        return cls(spec, episodes_of(spec))

    def body(self) -> dict[str, Any]:
        """As `POST /traces` takes it."""
        fields = Method.model_fields.keys() - {"seed", "max_steps"}
        if not self.method.algorithm.predicts:
            fields.remove("policy")
        if self._builder.in_steps:
            fields.add("steps")
        settings = self.method.model_dump(mode="json", include=fields)
        if self.method.algorithm.uses_model():
            return settings | {"episodes": len(self.episodes)}
        episodes = [steps.shown(self.method) for steps in self.episodes]
        for steps, shown in zip(self.episodes, episodes, strict=True):
            # Given wherever actions matter, so that code which wrongly needs it gets an answer.
            if not steps.terminated and self.method.algorithm.needs_actions():
                shown["last_action"] = self._builder.actions.show(steps.actions[-1])
        return settings | {"episodes": episodes}

    def allows(self, mistake: Mistake) -> bool:
        """Whether this mistake can be made here. It may still make no difference."""
        has_parts = all(_present(x.applies_to, self._part_classes) for x in mistake.parts)
        return has_parts and mistake.when(self.method)

    def outcome(self, changes: Changes) -> Weights:
        if changes not in self._outcomes:
            self._outcomes[changes] = self._replay(changes, logged=False)[0]
        return self._outcomes[changes]

    def updates(self, changes: Changes) -> list[dict[str, Any]]:
        """The rows of the trace."""
        return self._replay(changes, logged=True)[1]

    def distance(self, answer: Weights, right: Weights, tolerance: Tolerance) -> float:
        """How many tolerances `answer` is from `right`."""
        allowed = self.allowed(right, tolerance)
        return max(largest(answer[name] - right[name]) / allowed[name] for name in answer)

    def allowed(self, right: Weights, tolerance: Tolerance) -> dict[str, float]:
        around = tolerance.around_rounded if self.single_precision else tolerance.around
        return {x: around(w, self.start[x], self._updates) for x, w in right.items()}

    def misses(self, answer: Weights, outcome: Weights) -> Floats:
        """Of each weight, as a share of how far the answer's weights moved."""
        moved = {x: np.linalg.norm(w - self.start[x]) or 1.0 for x, w in answer.items()}
        return np.concatenate([(outcome[x] - w) / moved[x] for x, w in answer.items()])

    @property
    def costly(self) -> bool:
        """Whether each outcome takes many replays."""
        return False

    def _replay(self, changes: Changes, logged: bool) -> tuple[Weights, list[dict[str, Any]]]:
        method, episodes, overrides = changed(self.method, self.episodes, changes)
        builder, learner = self._builder, self._learner
        if method is not self.method:
            builder, learner = self._built(method)
        _restart(builder, self.start)
        if overrides:
            learner = overridden(learner, overrides, ReplayContext(self.method, builder, episodes))
        log = RowLog(method, builder) if logged else None
        play(learner, Replay(episodes, builder.counters), builder, len(episodes), log)
        return _visible(builder), log.rows if log else []

    def _built(self, method: Method) -> tuple[Builder, Learner]:
        builder = replay_builder(method, self.episodes, getattr(method, "steps", None))
        builder.plain_traces = True
        learner = method.algorithm.build(builder)
        if not (hasattr(learner, "learn") or method.uses_model()):
            form = "must make each update in a method learn(self, t, …, log)"
            raise PartError.at(Place.of(type(learner)), form)
        return builder, learner

    @functools.cached_property
    def _part_classes(self) -> frozenset[type]:
        return frozenset(type(part) for part in _parts(self._learner))


def changed(
    method: Method, episodes: list[Steps], changes: Changes
) -> tuple[Method, list[Steps], tuple[type[Override], ...]]:
    """The settings and the episodes with these mistakes made, and what they override."""
    changes = tuple(change for change in changes if change.when(method))
    for change in changes:
        method = change.method(method) if change.method else method
        episodes = change.episodes(episodes, method) if change.episodes else episodes
    return method, episodes, tuple(part for change in reversed(changes) for part in change.parts)


def model_updates(count: int) -> list[Steps]:
    """Stand-ins for the episodes of a method that uses its model, and never looks at them."""
    return [Steps([0], [0], [0.0])] * count


def episodes_of(spec: TraceSpec) -> list[Steps]:
    if isinstance(spec.episodes, list):
        return read_episodes(spec.episodes, spec)
    return model_updates(spec.steps or spec.episodes)


def finite(weights: Weights) -> bool:
    return all(np.isfinite(w).all() for w in weights.values())


def _visible(builder: Builder) -> Weights:
    return {
        name: learned.visible() for name, learned in builder.learned.items() if name in ANSWERED
    }


def _restart(builder: Builder, start: Weights) -> None:
    for memory in builder.memory:
        memory.fill(0.0)
    builder.counters.begin_run(0)
    for name, w in start.items():
        learned = builder.learned[name]
        learned.estimator.w[learned.layout] = w


def _is_part(value: object) -> bool:
    return isinstance(value, tuple) and type(value) is not tuple


def _parts(part: Any) -> Iterator[Any]:
    yield part
    for field in filter(_is_part, part):
        yield from _parts(field)


@functools.cache
def _present(wanted: tuple[type, ...], parts: frozenset[type]) -> bool:
    return any(issubclass(part, wanted) for part in parts)


def overridden(learner: Learner, overrides: tuple[Any, ...], context: ReplayContext) -> Any:
    return _copy(learner, (Clock, *overrides), context)


def _copy(part: Any, overrides: tuple[Any, ...], context: ReplayContext) -> Any:
    """Of a part, and of those inside it. It shares their arrays."""
    fields = [_copy(x, overrides, context) if _is_part(x) else x for x in part]
    cls = _mixed(part.__class__, overrides)
    copy: Any = tuple.__new__(cls, fields)
    if cls is not type(part):
        copy.context = context
    context.parts.append(copy)
    return copy


@functools.cache
def _mixed(part: type, overrides: tuple[Any, ...]) -> type:
    own = dict.fromkeys(override for override in overrides if issubclass(part, override.applies_to))
    # A form of an override takes the place of the plain one, which it derives from.
    bases = [x for x in own if not any(y is not x and issubclass(y, x) for y in own)]
    return type(part.__name__, (*bases, part), {}) if bases else part
