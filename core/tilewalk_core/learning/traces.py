"""The three forms of an eligibility trace, and which of them is quickest for given settings."""

import math
from typing import Any

import numpy as np

from tilewalk_core.approximators.encodings import Strip
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.approximators.rows import Rows
from tilewalk_core.base.spaces import Finite, Space
from tilewalk_core.jit.lanes import lanes_of
from tilewalk_core.jit.vectors import BYTES
from tilewalk_core.learning.eligibility import Eligibility
from tilewalk_core.learning.lazy_trace import SMALLEST_P, LazyTrace, new_lazy_trace
from tilewalk_core.learning.one_step_trace import OneStepTrace
from tilewalk_core.learning.setup import Role, Setup
from tilewalk_core.learning.support import ByEntry, ByRow, ByVector, Pieces
from tilewalk_core.primitives.optimizers import Zeros

Trace = Eligibility | LazyTrace | OneStepTrace
"""A method that adds to z returns the z that the weights are to move along."""

VECTORS_PER_LISTING = 1.5
"""A fold passes over about this many vectors in the time that it costs to list one piece."""
MOST_STEPS = 100
"""Episodes may be far shorter than is typical, and each ends in a fold."""


def has_quick_trace(role: Role, space: Space) -> bool:
    one_step_size = role.optimizer.kind == "sgd" and role.approximator.alpha_scales(space) is None
    return one_step_size and role.approximator.is_binary()


def quick_trace(setup: Setup, estimator: Estimator, lambda_: float, zeros: Zeros) -> Trace:
    decay = setup.discount * float(np.min(lambda_))  # of lanes, the one that folds most often
    if decay == 0:
        return OneStepTrace(estimator)
    steps = min(setup.typical_steps(), MOST_STEPS)  # from one fold to the next
    if decay < 1:
        steps = min(steps, math.ceil(math.log(SMALLEST_P) / math.log(decay)))
    space = setup.environment.state_space()
    sample: Any = estimator.features(0 if isinstance(space, Finite) else space.low)
    x = sample.of_action(0)
    in_vectors = isinstance(x, Strip) and lanes_of(estimator.w) == 1  # lanes fill the registers
    pieces: Pieces = ByVector() if in_vectors else ByEntry()
    if isinstance(x, Rows):
        pieces = ByRow(x.width)
    everywhere = estimator.w.nbytes / BYTES <= VECTORS_PER_LISTING * steps * pieces.count(x)
    return new_lazy_trace(estimator, pieces, everywhere, zeros)
