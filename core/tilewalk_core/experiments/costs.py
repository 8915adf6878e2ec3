"""How long a run takes, and how many are best done at once."""

from tilewalk_core.experiments.config import Config
from tilewalk_core.spaces import Finite

SECONDS_PER_STEP = 8e-9
SECONDS_PER_WEIGHT = 5e-10
SECONDS_PER_RUN = 1e-5

MOST_RUNNERS = 4
SECONDS_PER_RUNNER = 2e-3
"""The work that repays building another set of parts."""
SMALL_MODEL, SHORT_EPISODE = 10_000, 1_000_000
"""Each runner has its own weights, tables and episode, so larger ones are not multiplied."""


def run_seconds(config: Config) -> float:
    """A rough estimate for one run. It decides scheduling, and never a run's numbers."""
    in_steps = config.steps or config.algorithm.sweeps()
    steps = config.length * (1 if in_steps else config.typical_steps())
    touched = config.algorithm.step_cost(config)
    return SECONDS_PER_RUN + steps * (SECONDS_PER_STEP + SECONDS_PER_WEIGHT * touched)


def runners_for(config: Config, runs: int) -> int:
    """How many of these runs should take turns. It never changes a run's numbers."""
    if not config.algorithm.takes_turns or config.step_cap > SHORT_EPISODE:
        return 1
    space = config.environment.state_space()
    if max(config.weight_count(), space.size if isinstance(space, Finite) else 0) > SMALL_MODEL:
        return 1
    return max(1, min(MOST_RUNNERS, runs, int(runs * run_seconds(config) / SECONDS_PER_RUNNER)))
