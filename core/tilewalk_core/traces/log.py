"""The rows of a trace, one for each update that an uncompiled box reports."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.approximators.encoder import Encoding
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.lazy_trace import LazyTrace
from tilewalk_core.learning.minibatch import Minibatch
from tilewalk_core.learning.one_step_trace import OneStepTrace
from tilewalk_core.learning.transitions import Transitions
from tilewalk_core.learning.values import Features
from tilewalk_core.learning.world import World
from tilewalk_core.method import Method
from tilewalk_core.policies.base import Differentiable
from tilewalk_core.traces.episodes import Steps

LONG_VECTOR = 200


class Played(World, Protocol):
    """A world that knows the episode under way."""

    steps: Steps
    now: int
    """How many of its steps have been taken."""


class RowLog:
    """A row gets its weights, as they are after the update, when the next begins or on `close`."""

    world: Played

    def __init__(self, method: Method, builder: Builder) -> None:
        self.episode = 0
        self.rows: list[dict[str, Any]] = []
        self._algorithm, self._builder = method.algorithm, builder
        self._afterward: dict[str, Floats] = {}
        self._vectors: dict[str, tuple[Floats, list[float]]] = {}

    def update(self, t: int, x: Features, target: float, alpha: float | None, **more: Any) -> None:
        self._begin(t)
        self._add_value_update(x, target, alpha, more)

    def td_update(
        self, t: int, x: Features, target: float, alpha: float | None, **more: Any
    ) -> None:
        self._begin(t)
        self._add_what_followed(t)
        self._add_value_update(x, target, alpha, more)

    def policy_update(
        self,
        t: int,
        policy: Differentiable,
        x: Encoding,
        target: float,
        alpha: float,
        discount: float,
        critic: tuple[Features, float] | None = None,
    ) -> None:
        self._begin(t)
        estimate = self._estimate("critic_weights", critic[0]) if critic else 0.0
        if self._algorithm.bootstraps:
            self._add_what_followed(t)
        self._add(target=target, estimate=estimate, error=target - estimate, alpha=alpha)
        if not self._algorithm.bootstraps:
            self._add(**{"return": target})
        self._add(discount=discount, **policy.shown_at(x))
        into = np.zeros_like(policy.h.w)
        x.add_gradients(policy.h.w, policy.log_slopes(x, self.world.steps.actions[t]), 1.0, into)
        log_gradient = self._visible("weights", into)
        z = self._trace("weights", discount * log_gradient)
        self._add(gradient=log_gradient, eligibility=log_gradient, trace=z)
        if critic:
            gradient = self._gradient("critic_weights", critic[0])
            z = self._trace("critic_weights", gradient)
            self._add(critic_alpha=critic[1], critic_gradient=gradient, critic_trace=z)

    def minibatch_update(
        self,
        t: int,
        kept: Transitions,
        picks: Ints,
        alpha: float,
        values: Minibatch,
        targets: Floats,
        **more: Floats,
    ) -> None:
        self._begin(t)
        count, by_action = len(picks), len(self._builder.learned) == 1
        columns = [kept.actions.read(slot) for slot in picks] if by_action else 0
        estimates, targets = values.outputs[np.arange(count), columns], targets[:count]
        self.rows[-1] |= dict.fromkeys(("target", "estimate", "error"))
        self._add(minibatch=kept.step_numbers(picks), targets=targets, estimates=estimates)
        self._add(errors=targets - estimates, **{name: x[:count] for name, x in more.items()})
        self._add(alpha=alpha)

    def least_squares_update(self, t: int, **arrays: Floats) -> None:
        steps, estimator = self.world.steps, self._builder.learned["weights"].estimator
        ahead = sum(estimator.value(estimator.features(s)) for s in steps.states[t + 1 : t + 2])
        target = steps.rewards[t] + self._builder.gamma * ahead
        self.td_update(t, (estimator.features(steps.states[t]), 0), target, None)
        self._afterward = arrays

    def expected_update(
        self, estimates: Floats, errors: Floats, alpha: float, distribution: Floats
    ) -> None:
        self.close()
        of_one_state = dict.fromkeys(("state", "target", "estimate", "error"))
        self.rows.append({"episode": self.episode, "t": 0} | of_one_state)
        self._add(targets=estimates + errors, estimates=estimates, errors=errors)
        self._add(alpha=alpha, distribution=distribution)

    def close(self) -> None:
        if self.rows and "weights" not in self.rows[-1]:
            self._add(**{name: self._visible("weights", x) for name, x in self._afterward.items()})
            self._add(**{name: self._weights(name) for name in self._builder.learned})
            if self._algorithm.averages_reward():
                self._add(average_reward=self._builder.average_reward[0])

    def _begin(self, t: int) -> None:
        self.close()
        steps = self.world.steps
        row = {"episode": self.episode, "t": t, "state": self._builder.space.show(steps.states[t])}
        if self._algorithm.needs_actions():
            row["action"] = self._builder.actions.show(steps.actions[t])
        self.rows.append(row)

    def _add_what_followed(self, t: int) -> None:
        """Rₜ₊₁, and the state and action that the target bootstraps from."""
        row, steps, now = self.rows[-1], self.world.steps, self.world.now
        goes_on = now < len(steps.states)
        row["reward"] = float(steps.rewards[t])
        row["next_state"] = self._builder.space.show(steps.states[now]) if goes_on else None
        if self._algorithm.needs_last_action:
            row["next_action"] = self._builder.actions.show(steps.actions[now]) if goes_on else None

    def _add_value_update(
        self, x: Features, target: float, alpha: float | None, more: dict[str, Any]
    ) -> None:
        estimate = self._estimate("weights", x)
        self._add(target=target, estimate=estimate, error=target - estimate)
        self.rows[-1]["alpha"] = None if alpha is None else float(alpha)
        gradient = self._gradient("weights", x)
        self._add(gradient=gradient, trace=self._trace("weights", gradient))
        self._add(**more)

    def _add(self, **quantities: Any) -> None:
        for name, value in quantities.items():
            if value is not None:
                self.rows[-1][name] = self._plain(name, np.asarray(value))

    def _plain(self, name: str, array: NDArray[Any]) -> Any:
        """A long vector shares its unchanged floats with the last row's, which saves memory."""
        if array.ndim != 1 or len(array) < LONG_VECTOR:
            return array.tolist()
        before, listed = self._vectors.get(name, (None, []))
        if before is None:
            listed = array.tolist()
        else:
            listed, changed = listed.copy(), np.flatnonzero(array != before)
            for index, number in zip(changed.tolist(), array[changed].tolist(), strict=True):
                listed[index] = number
        self._vectors[name] = array.copy(), listed
        return listed

    def _estimate(self, name: str, x: Features) -> float:
        return self._builder.learned[name].estimator.action_value(*x)

    def _gradient(self, name: str, x: Features) -> Floats:
        return self._visible(name, self._builder.learned[name].estimator.gradient(*x))

    def _trace(self, name: str, latest: Floats) -> Floats | None:
        """z, if there is one, given the `latest` vector to enter it."""
        z = self._builder.eligibilities.get(name)
        if isinstance(z, OneStepTrace):
            return latest
        return self._visible(name, z.entries()) if z else None

    def _weights(self, name: str) -> Floats:
        z = self._builder.eligibilities.get(name)
        if isinstance(z, LazyTrace):
            return self._visible(name, z.weights())
        return self._builder.learned[name].visible()

    def _visible(self, name: str, inside: Floats) -> Floats:
        """An array laid out like those weights on each axis, in the order that callers see."""
        return inside[np.ix_(*[self._builder.learned[name].layout] * inside.ndim)]
