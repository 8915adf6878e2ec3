"""How long a run takes, and how many are best done at once."""

from tilewalk_core.base.spaces import Finite
from tilewalk_core.experiments.config import Config
from tilewalk_core.runtime.costs import step_cost
from tilewalk_core.runtime.interleaving import interleaves

SECONDS_PER_STEP = 8e-9
SECONDS_PER_WEIGHT = 5e-10
SECONDS_PER_RUN = 1e-5
LANE_SHARE = 0.6
"""What a weight costs in one lane, beside a weight of a run alone."""

MOST_RUNNERS = 4
SECONDS_PER_RUNNER = 2e-3
"""The work that repays building another set of parts."""
SECONDS_PER_HUGE_PAGE = 0.02
"""The work that is worth the memory of one."""
SMALL_MODEL, SMALL_TABLE, SHORT_EPISODE = 10_000, 2_000_000, 1_000_000


def run_seconds(config: Config, lanes: int = 1) -> float:
    """A rough estimate for one run. It decides scheduling, and never a run's numbers."""
    touched = step_cost(config)
    if lanes > 1:
        features = config.approximator.cost(config.environment.state_space())
        touched += (LANE_SHARE * lanes - 1) * features
    return SECONDS_PER_RUN + run_steps(config) * (SECONDS_PER_STEP + SECONDS_PER_WEIGHT * touched)


def run_steps(config: Config) -> float:
    in_steps = config.steps or config.algorithm.uses_model()
    return config.length * (1 if in_steps else config.typical_steps())


def runners_for(config: Config, runs: int, lanes: int = 1) -> int:
    """How many of these runs should be interleaved. It never changes a run's numbers."""
    if lanes > 1 or not (interleaves(config.algorithm) and _is_small(config)):
        return 1
    return max(1, min(MOST_RUNNERS, runs, int(runs * run_seconds(config) / SECONDS_PER_RUNNER)))


def _is_small(config: Config) -> bool:
    """Each runner may have its own weights, tables, given policy and episode."""
    space = config.environment.state_space()
    states = space.size if isinstance(space, Finite) else 0
    return (
        max(config.weight_count(), states) <= SMALL_MODEL
        and states * step_cost(config) <= SMALL_TABLE
        and config.step_cap <= SHORT_EPISODE
        and getattr(config.policy, "approximator", None) is None
    )
