"""R̄, the estimate of the average reward r(π) that takes the place of discounting (§10.3)."""

from typing import NamedTuple

from tilewalk_core.arrays import Floats
from tilewalk_core.compiled.parts import part
from tilewalk_core.running.assembly import Assembly
from tilewalk_core.schedules import AnyRate, Rate

DEFAULT_BETA = 0.01


@part
class AverageReward(NamedTuple):
    R_bar: Floats
    beta: Rate

    def now(self) -> float:
        return float(self.R_bar[0])

    def correct_by(self, error: float) -> None:
        """R̄ ← R̄ + β · error"""
        self.R_bar[0] += self.beta.now() * error


def new_average_reward(assembly: Assembly, beta: AnyRate) -> AverageReward:
    return AverageReward(assembly.average_reward, assembly.rate(beta))
