"""J against the probability of one action, taken alike in every state (Example 13.1)."""

from typing import Annotated, Any

import numpy as np
import scipy
from pydantic import Field

from tilewalk_core.base.errors import InvalidSpec, within
from tilewalk_core.base.spec import Index, Probability, Spec, Text
from tilewalk_core.environments.base import Environment, model_of
from tilewalk_core.exact.capped import performance_within
from tilewalk_core.limits import Limits
from tilewalk_core.markov.process import Process
from tilewalk_core.markov.solvers import Unsolved

SEARCH_STEPS = 40


class PerformanceCurve(Spec):
    """Take `action` with the same probability in every state, and the others evenly."""

    action: Index | Text = 1
    """By name or by index."""
    points: Annotated[int, Field(ge=3, le=999)] = 99
    """How many probabilities, evenly spaced strictly between 0 and 1."""
    epsilon: Probability = 0.1
    """The ε of the two ε-greedy policies that are marked."""

    def draw(
        self, environment: Environment, gamma: float, cap: int | None, limits: Limits
    ) -> dict[str, Any]:
        actions, model = environment.action_space(), model_of(environment)
        if actions.size < 2:
            raise InvalidSpec("", "needs an environment with at least two actions")
        if environment.available_actions() is not None:
            raise InvalidSpec("", "needs an environment in which every state has every action")
        with within("action"):
            chosen = np.arange(actions.size) == actions.read(self.action)
        limits.require("curve_states", (self.points + SEARCH_STEPS) * len(model.start), "points")

        def performance(p: float) -> float:
            row = np.where(chosen, p, (1 - p) / (actions.size - 1))
            try:
                process = Process(model, np.tile(row, (len(model.start), 1)))
                return performance_within(process, gamma, cap)
            except Unsolved:
                return np.nan

        grid = np.arange(self.points + 2) / (self.points + 1)
        heights = np.array([performance(p) for p in grid])
        top = int(np.argmax(np.nan_to_num(heights, nan=-np.inf)))
        around = grid[max(top - 1, 0)], grid[min(top + 1, self.points + 1)]
        options = {"xatol": 1e-9, "maxiter": SEARCH_STEPS}
        peak = scipy.optimize.minimize_scalar(
            lambda p: -performance(p), bounds=around, options=options
        )
        marks = {"optimum": float(peak.x if -peak.fun > heights[top] else grid[top])}
        name, explored = actions.show(np.argmax(chosen)), self.epsilon / actions.size
        marks[f"ε-greedy {name}"] = 1 - self.epsilon + explored
        if actions.size == 2:
            marks[f"ε-greedy {actions.show(np.argmin(chosen))}"] = explored
        return {
            "action": name,
            "probabilities": grid[1:-1],
            "performance": heights[1:-1],
            "marks": [
                {"name": label, "probability": p, "performance": performance(p)}
                for label, p in marks.items()
            ],
        }
