"""How long a run takes."""

from tilewalk_core.experiments.config import Config

SECONDS_PER_STEP = 8e-9
SECONDS_PER_WEIGHT = 5e-10
SECONDS_PER_RUN = 1e-5


def run_seconds(config: Config) -> float:
    """A rough estimate for one run. It decides scheduling, and never a run's numbers."""
    in_steps = config.steps or config.algorithm.sweeps()
    steps = config.length * (1 if in_steps else config.typical_steps())
    touched = config.algorithm.step_cost(config)
    return SECONDS_PER_RUN + steps * (SECONDS_PER_STEP + SECONDS_PER_WEIGHT * touched)
