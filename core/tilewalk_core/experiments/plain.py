"""Which jobs plain Python finishes before the compiler would, with the same numbers."""

from collections.abc import Sequence

from tilewalk_core.algorithms.dqn import Dqn
from tilewalk_core.algorithms.ppo import Ppo
from tilewalk_core.approximators.formulas import FormulaApproximator
from tilewalk_core.base.spaces import Box
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.costs import run_steps
from tilewalk_core.jit import plain
from tilewalk_core.learning.algorithm import PolicyGradient
from tilewalk_core.runtime.costs import step_cost

SECONDS_PER_STEP, SECONDS_PER_WEIGHT, SECONDS_PER_RUN = 25e-6, 5e-7, 1e-3


def suits_plain_python(configs: Sequence[Config]) -> bool:
    seconds = sum(config.runs * _seconds(config) for config in configs)
    return seconds < plain.MOST_SECONDS and not any(map(_may_round_differently, configs))


def _seconds(config: Config) -> float:
    """A rough estimate for one run."""
    step = SECONDS_PER_STEP + SECONDS_PER_WEIGHT * step_cost(config)
    return SECONDS_PER_RUN + SECONDS_PER_WEIGHT * config.weight_count() + run_steps(config) * step


def _may_round_differently(config: Config) -> bool:
    """Machine code has its own whole powers, exponentials and fused multiply-adds."""
    algorithm = config.algorithm
    discounts = isinstance(algorithm, PolicyGradient) and algorithm.policy_discount == "gamma_t"
    if isinstance(algorithm, Dqn | Ppo) or (discounts and config.discount < 1):
        return True
    users = (*config.roles().values(), config.policy, getattr(algorithm, "behaviour", None))
    formulas = any(isinstance(getattr(x, "approximator", None), FormulaApproximator) for x in users)
    return formulas and isinstance(config.environment.state_space(), Box)
