"""Mistakes with the average reward R̄."""

from tilewalk_core.algorithms.actor_critic import ActorAndCritic
from tilewalk_core.algorithms.differential_sarsa import DifferentialNStep
from tilewalk_core.grading.mistakes.base import Mistake, Override
from tilewalk_core.method import Method

LEARNERS = (DifferentialNStep, ActorAndCritic)


class NotSubtracted(Override):
    applies_to = LEARNERS

    def less_average(self, rewards: float, n: int) -> float:
        return rewards


class SubtractedOnce(Override):
    applies_to = LEARNERS

    def less_average(self, rewards: float, n: int) -> float:
        return super().less_average(rewards, 1)


class MeanOfRewards(Override):
    applies_to = LEARNERS

    def update_average(self, r: float, delta: float) -> None:
        super().update_average(r, r - self.average.now())


def _averages(method: Method) -> bool:
    return method.algorithm.averages_reward()


NOT_SUBTRACTED = Mistake(
    "average_reward_not_subtracted",
    "does not subtract R̄ from the rewards",
    "Each reward in a target counts less R̄, the estimate of the average reward.",
    parts=(NotSubtracted,),
    when=_averages,
)

MISTAKES = (
    NOT_SUBTRACTED,
    NOT_SUBTRACTED.form("subtracts R̄ once, not from each of n rewards", parts=(SubtractedOnce,)),
    Mistake(
        "average_from_rewards",
        "moves R̄ toward the reward",
        "R̄ moves by the TD error: R̄ ← R̄ + βδ.",
        parts=(MeanOfRewards,),
        when=_averages,
    ),
)
