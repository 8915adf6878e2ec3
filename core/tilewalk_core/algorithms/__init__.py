"""The registry of algorithms."""

from typing import TYPE_CHECKING

from tilewalk_core.algorithms.base import Algorithm
from tilewalk_core.algorithms.gradient_mc import GradientMc, McControl
from tilewalk_core.algorithms.q_learning import ExpectedSarsa, QLearning
from tilewalk_core.algorithms.reinforce import Reinforce
from tilewalk_core.algorithms.supervised import Supervised
from tilewalk_core.algorithms.td import Sarsa, Td
from tilewalk_core.spec import one_of

ALGORITHMS: tuple[type[Algorithm], ...] = (
    Supervised,
    GradientMc,
    Td,
    McControl,
    Sarsa,
    ExpectedSarsa,
    QLearning,
    Reinforce,
)

if TYPE_CHECKING:
    AnyAlgorithm = Algorithm
else:
    AnyAlgorithm = one_of(ALGORITHMS)
