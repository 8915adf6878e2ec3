"""The policy that a method's weights stand for, once learning is over."""

import numpy as np
import scipy

from tilewalk_core.base.arrays import Floats
from tilewalk_core.learning.algorithm import Algorithm, PolicyGradient
from tilewalk_core.policies.epsilon_greedy import epsilon_greedy, highest


def learned_policy(algorithm: Algorithm, outputs: Floats) -> Floats:
    """π(a | s) on the last axis: softmax in preferences, or greedy in action values."""
    if isinstance(algorithm, PolicyGradient):
        return np.asarray(scipy.special.softmax(outputs, axis=-1))
    return epsilon_greedy(highest(outputs), 0)
