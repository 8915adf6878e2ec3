"""A case with the code's own features, actions and weights.

Each episode is replayed from the weights that the code had then, so a fault stays in its episode.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tilewalk_core.algorithms.sarsa import SarsaLearner
from tilewalk_core.base.arrays import Floats
from tilewalk_core.grading.mistakes.base import Mistake, Override, ReplayContext
from tilewalk_core.grading.mistakes.endings import several_steps
from tilewalk_core.grading.replays.case import Case, Changes, Weights, changed, overridden
from tilewalk_core.grading.replays.fitting import Unknown, best_fit
from tilewalk_core.grading.watching.own_features import OwnFeatures
from tilewalk_core.grading.watching.own_parts import OwnBuilder, WholeTrace
from tilewalk_core.grading.watching.settings import (
    BY_EPISODE,
    CONSTANT,
    EXACT,
    UNKNOWNS,
    Decay,
    FreeSettings,
    Values,
)
from tilewalk_core.learning.algorithm import Learner
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.world import SarsaStep
from tilewalk_core.method import Method
from tilewalk_core.policies.greedy import EpsilonGreedy
from tilewalk_core.primitives.counters import EPISODES
from tilewalk_core.primitives.schedules import Constant
from tilewalk_core.traces.episodes import Replay, Steps
from tilewalk_core.traces.log import RowLog
from tilewalk_core.traces.trace import play

OF_FEATURES = ("group_off_by_one", "wrong_tile_offsets", "no_action_in_features")
"""Mistakes that the code's own features already hold, and that are judged apart."""
FITTED_EPISODES, LONG = 6, 200
NUDGE = 1e-5


class EpsilonOfEpisode(Override):
    applies_to = (EpsilonGreedy,)

    @property
    def epsilon(self) -> Constant:
        return Constant(self.context.notes["epsilon"])


class Redrawn(Override):
    """Bootstraps from whichever action explains the weights that the code had next."""

    applies_to = (SarsaLearner,)

    def learn(self, t: int, step: SarsaStep, terminated: bool, log: RowLog | None) -> None:
        case, builder, w = self.context.notes["case"], self.context.builder, self.q.estimator.w
        seen = case.seen["weights"][case.begins[builder.counters.counts[EPISODES]] + t + 1]
        before, misses = w.copy(), []
        for A_next in range(builder.actions.size):
            super().learn(t, (*step[:-1], A_next), terminated, None)
            misses.append(np.abs(w - seen).sum())
            w[:] = before
        super().learn(t, (*step[:-1], int(np.argmin(misses))), terminated, log)


REDRAWN = Mistake(
    "next_action_redrawn",
    "bootstraps from one action, and then chooses again which to take",
    "Sarsa takes the very action that it bootstrapped from: A ← A′.",
    parts=(Redrawn,),
    when=lambda method: method.algorithm.kind == "sarsa" and not several_steps(method),
)


class WatchedCase(Case):
    """`seen` has each role's weights at each step, and `begins` each episode's first step.

    Its weights are those after each episode, end to end. `answer` holds the code's. Settings
    that are `free` are fitted to that anew for each mistake.
    """

    own_mistakes: tuple[Mistake, ...] = (REDRAWN,)
    first_overrides: tuple[type[Override], ...] = ()

    def __init__(
        self,
        method: Method,
        episodes: list[Steps],
        features: dict[str, OwnFeatures],
        seen: Weights,
        begins: list[int],
        free: Collection[str],
    ) -> None:
        longest = max(len(steps.rewards) for steps in episodes)
        self.method, self.episodes = method.replace(max_steps=longest), episodes
        self.features, self.seen, self.begins = features, seen, begins
        self.ends = [t + len(steps.rewards) for t, steps in zip(begins, episodes, strict=True)]
        self.start = {name: w[begins].ravel() for name, w in seen.items()}
        self.answer = {name: w[self.ends].ravel() for name, w in seen.items()}
        self.free = FreeSettings(self.method, free, features["weights"].active())
        self._actions = max(len(next(iter(x.rows.values()))) for x in features.values())
        self._updates = longest
        self._outcomes = {}
        self._fits: dict[Changes, tuple[Decay, Values]] = {}
        self._unseen: dict[tuple[Changes, Decay], tuple[Values, dict[int, int]]] = {}
        self._learner = self._assembled(self.method, 0.0)[1]

    def allows(self, mistake: Mistake) -> bool:
        moot = mistake.name in OF_FEATURES or self.free.makes_moot(mistake)
        return not moot and super().allows(mistake)

    @property
    def costly(self) -> bool:
        return bool(self.free.names or self.free.falling) or self.ends[-1] > LONG

    def likeliest_decay(self, way: Changes) -> Decay | None:
        """A fall of the step size or of ε with time that suits this way much better than none."""
        return self.free.likeliest_decay(lambda decay: self._fit(way, decay)[0])

    def allow_decay(self, decay: Decay) -> None:
        self.free.decays.append(decay)
        self._outcomes.clear()
        self._fits.clear()

    def hold_settings(self, way: Changes, explanation: Changes | None, allowed: float) -> None:
        """A fit of the right rule to wrong code is off. So the right rule gets the settings that
        fit with the mistake, or else the round ones that leave most weights as the code's."""
        decay, fitted = self._best(way if explanation is None else explanation)
        options = [
            {x: float(f"{v:.{digits}g}") for x, v in fitted.items()} for digits in (12, 1, 2, 3)
        ]
        options += [option | self.free.stated() for option in options] * (explanation is None)

        def agreement(values: Values) -> int:
            outcome = self._played(way, decay, values, False)[0]["weights"]
            return int(np.sum(np.abs(outcome - self.answer["weights"]) <= allowed))

        self._fits[way] = decay, max(options, key=agreement) if explanation is None else fitted
        self._outcomes.pop(way, None)

    def settings(self, changes: Changes) -> Values:
        """Those that fit best."""
        return self._best(changes)[1]

    def decay(self, changes: Changes) -> Decay:
        return self._best(changes)[0]

    def _best(self, changes: Changes) -> tuple[Decay, Values]:
        if changes not in self._fits:
            fits = [(*self._fit(changes, decay), decay) for decay in self.free.decays]
            _, values, decay = min(fits, key=lambda fit: fit[0] + 1e-9 * (fit[2] is not CONSTANT))
            self._fits[changes] = decay, values
        return self._fits[changes]

    def _fit(self, changes: Changes, decay: Decay) -> tuple[float, Values]:
        """To the first episodes, and to all only if what fits those does not fit the rest."""

        def misses(values: Values, count: int | None = None) -> Floats:
            outcome = self._played(changes, decay, values, False, count)[0]
            return np.concatenate(
                [(w - self.answer[x][: len(w)]) / moved[x] for x, w in outcome.items()]
            )

        moved = {x: np.linalg.norm(w - self.start[x]) or 1.0 for x, w in self.answer.items()}
        misfit, values = self.free.fit(partial(misses, count=FITTED_EPISODES), decay)
        unsure = len(self.episodes) > FITTED_EPISODES and self.costly and misfit < EXACT
        if unsure and np.linalg.norm(misses(values)) > EXACT / 100:
            return self.free.fit(misses, decay)
        return misfit, values

    def _replay(self, changes: Changes, logged: bool) -> tuple[Weights, list[dict[str, Any]]]:
        return self._played(changes, *self._best(changes), logged)

    def _played(
        self, changes: Changes, decay: Decay, values: Values, logged: bool, count: int | None = None
    ) -> tuple[Weights, list[dict[str, Any]]]:
        stated, power = self.free.applied(values, decay)
        changes = tuple(x for x in changes if not self.free.makes_moot(x))
        method, episodes, overrides = changed(stated, self.episodes[:count], changes)
        if not episodes:
            return self.start, []
        episodes = [replace(steps, actions=list(steps.actions)) for steps in episodes]
        builder, learner = self._assembled(method, power)
        context = ReplayContext(stated, builder, episodes, {"case": self})
        own = (WholeTrace, *[EpsilonOfEpisode] * (decay is BY_EPISODE))
        learner = overridden(learner, (*self.first_overrides, *overrides, *own), context)
        log, after = RowLog(method, builder) if logged else None, []
        unseen = self._unseen_actions_near(changes, decay, values)
        for k, steps in enumerate(episodes):
            if method.algorithm.needs_last_action and not steps.terminated:
                if k not in unseen:
                    unseen[k] = self._unseen_action(learner, builder, steps, k)
                steps.actions[-1] = unseen[k]
            if decay is BY_EPISODE:
                context.notes["epsilon"] = self._epsilon_in(learner, context, k)
            rows = len(log.rows) if log else 0
            after.append(self._episode(learner, builder, steps, k, log))
            for row in log.rows[rows:] if log else ():
                row["episode"] = k
        ends = {name: np.concatenate([each[name] for each in after]) for name in self.seen}
        return ends, log.rows if log else []

    def _episode(
        self, learner: Learner, builder: Builder, steps: Steps, k: int, log: RowLog | None
    ) -> Weights:
        for name, learned in builder.learned.items():
            learned.estimator.w[:] = self.seen[name][self.begins[k]]
        play(learner, Replay([steps], builder.counters), builder, 1, log)
        return {name: learned.estimator.w.copy() for name, learned in builder.learned.items()}

    def _unseen_action(self, learner: Learner, builder: Builder, steps: Steps, k: int) -> int:
        """The action chosen where an episode stopped is never taken. It is the one that fits."""
        misses = []
        for steps.actions[-1] in range(self._actions):
            misses.append(np.abs(self._tried(learner, builder, steps, k)).sum())
        return int(np.argmin(np.nan_to_num(misses, nan=np.inf)))

    def _unseen_actions_near(
        self, changes: Changes, decay: Decay, values: Values
    ) -> dict[int, int]:
        """By episode. Most of a fit's replays only nudge a setting, to find a slope."""
        last = self._unseen.get((changes, decay))
        if not (
            last and all(math.isclose(x, last[0][k], rel_tol=NUDGE) for k, x in values.items())
        ):
            last = self._unseen[changes, decay] = values, {}
        return last[1]

    def _epsilon_in(self, learner: Learner, context: ReplayContext, k: int) -> float:
        """It may have fallen to nothing, but not in the first episodes, or this is Q-learning."""

        def misses(numbers: list[float]) -> Floats:
            context.notes["epsilon"] = numbers[0]
            return self._tried(learner, context.builder, context.episodes[k], k)

        return best_fit(misses, [Unknown(0.5, UNKNOWNS["epsilon"].low * (k < 4), 1.0)])[1][0]

    def _tried(self, learner: Learner, builder: Builder, steps: Steps, k: int) -> Floats:
        """How far one episode ends from the code's weights. It leaves no trace."""
        kept = [(x, x.copy()) for x in [*builder.memory, builder.counters.counts]]
        w = self._episode(learner, builder, steps, k, None)["weights"]
        for memory, copy in kept:
            memory[:] = copy
        return np.asarray(w - self.answer["weights"].reshape(-1, len(w))[k])

    def _assembled(self, method: Method, power: float) -> tuple[Builder, Learner]:
        builder = OwnBuilder(method, self.features, self._actions, power)
        return builder, method.algorithm.build(builder)
