"""The three forms of an eligibility trace, and which of them is quickest for given settings."""

import math
from typing import Any

import numpy as np

from tilewalk_core.approximators.encodings import Strip
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.spaces import Finite
from tilewalk_core.jit.vectors import BYTES
from tilewalk_core.learning.eligibility import Eligibility, new_eligibility
from tilewalk_core.learning.lazy_trace import SMALLEST_P, LazyTrace, new_lazy_trace
from tilewalk_core.learning.one_step_trace import OneStepTrace
from tilewalk_core.learning.setup import Role, Setup
from tilewalk_core.learning.support import ByEntry, ByVector
from tilewalk_core.primitives.optimizers import PlainSteps, Zeros

Trace = Eligibility | LazyTrace | OneStepTrace
"""A method that adds to z returns the z that the weights are to move along."""

VECTORS_PER_LISTING = 1.5
"""A fold passes over about this many vectors in the time that it costs to list one piece."""


def quickest_trace(
    setup: Setup, role: Role, estimator: Estimator, lambda_: float, zeros: Zeros
) -> Trace:
    if not (role.approximator.is_binary() and isinstance(estimator.stepper, PlainSteps)):
        return new_eligibility(role.approximator, estimator)
    decay = setup.discount * float(np.min(lambda_))  # of lanes, the one that folds most often
    if decay == 0:
        return OneStepTrace(estimator)
    steps = setup.typical_steps()  # from one fold to the next
    if decay < 1:
        steps = min(steps, math.ceil(math.log(SMALLEST_P) / math.log(decay)))
    space = setup.environment.state_space()
    sample: Any = estimator.features(0 if isinstance(space, Finite) else space.low)
    x = sample.of_action(0)
    pieces = ByVector() if isinstance(x, Strip) else ByEntry()
    everywhere = estimator.w.nbytes / BYTES <= VECTORS_PER_LISTING * steps * pieces.count(x)
    return new_lazy_trace(estimator, pieces, everywhere, zeros)
