"""The exact level that a learning curve heads for, or cannot pass."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tilewalk_api.charts.labels import signed
from tilewalk_core.algorithms.base import PolicyGradient
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.environments.base import Environment, model_of
from tilewalk_core.errors import Refusal
from tilewalk_core.exact.fits import Fit, fit_operations, fits, require_fit
from tilewalk_core.exact.optimal import best_in
from tilewalk_core.exact.performance_curve import PerformanceCurve
from tilewalk_core.experiments.config import VALUE_ERRORS, Config
from tilewalk_core.limits import Limits
from tilewalk_core.memo import remembered
from tilewalk_core.spaces import Actions, Finite

# A picture should not wait long for one line.
MOST_STATES, MOST_BLIND_STATES, MOST_OPERATIONS = 10_000, 50, 3e9
BEST_FIT, TD_FIXED_POINT = "Best fit of the features", "TD fixed point"


class Reference(NamedTuple):
    name: str
    level: float


def reference(config: Config, metric: str) -> Reference | None:
    space = config.environment.state_space()
    if not isinstance(space, Finite) or space.size > MOST_STATES:
        return None
    with suppress(Refusal):
        found = _error(config, metric) if metric in VALUE_ERRORS else _optimum(config, metric)
        return found if found and np.isfinite(found.level) else None
    return None


def describe(references: Iterable[Reference | None]) -> list[str]:
    """A note on the dashed lines."""
    levels: dict[str, list[float]] = {}
    for each in filter(None, dict.fromkeys(references)):
        levels.setdefault(each.name, []).append(each.level)
    parts = [
        f"{name} (exactly {' to '.join(map(signed, sorted({min(each), max(each)})))})"
        for name, each in levels.items()
    ]
    return [f"Dashed: {'; '.join(parts)}."] * bool(parts)


def limiting_fit(config: Config) -> tuple[str, Fit] | None:
    """For linear prediction: where TD(0) settles, or else the best fit there is."""
    approximator, algorithm = config.approximator.without_weights(), config.algorithm
    if not isinstance(approximator, LinearApproximator) or approximator.kind == "tabular":
        return None
    space = config.environment.finite_space()
    if space.size > MOST_STATES or fit_operations(approximator, space) > MOST_OPERATIONS:
        return None
    try:
        require_fit(approximator, space, Limits())
        config.require_truth()
    except Refusal:
        return None
    found = fits(approximator, config.truth(), config.environment, config.policy, config.discount)
    settings = algorithm.model_dump()
    one_step = settings.get("n", 1) == 1 and settings.get("lambda", 0) == 0
    bootstraps = algorithm.bootstraps and algorithm.kind != "supervised"
    return (TD_FIXED_POINT, found.td) if one_step and bootstraps else (BEST_FIT, found.best)


def _error(config: Config, metric: str) -> Reference | None:
    if not (limit := limiting_fit(config)):
        return None
    name, fit = limit
    if metric == "rmsve":
        return Reference(name, fit.rmsve)
    truth = config.truth()
    return Reference(name, truth.rmse(fit.values))


def _optimum(config: Config, metric: str) -> Reference | None:
    environment = config.environment
    if config.algorithm.predicts or metric == "steps":
        return None
    if metric == "return" and environment.continuing():
        return None
    gamma = config.discount if metric == "performance" else 1.0
    if acts_alike_everywhere(config):
        best = performance_curve(environment, gamma)["marks"][0]
        return Reference("Best stochastic policy", best["performance"])
    best_level = best_in(environment, gamma).from_start(model_of(environment))
    return Reference("Optimal policy", best_level)


@remembered
def performance_curve(environment: Environment, gamma: float) -> dict[str, Any]:
    return PerformanceCurve().draw(environment, gamma, Limits())


def acts_alike_everywhere(config: Config) -> bool:
    """Whether it learns one probability for two actions, unable to tell states apart."""
    space, actions = config.environment.state_space(), config.environment.action_space()
    if not (
        isinstance(config.algorithm, PolicyGradient)
        and isinstance(config.approximator, LinearApproximator)
        and isinstance(space, Finite)
        and isinstance(actions, Actions)
        and actions.size == 2
        and space.size <= MOST_BLIND_STATES
        and not config.environment.continuing()
    ):
        return False
    features = config.approximator.features_at(space, np.arange(space.size))
    return not (features[1:] != features[:-1]).nnz
