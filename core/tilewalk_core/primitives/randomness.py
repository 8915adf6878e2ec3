"""Random numbers. A run's streams depend on the seed and the run's number alone."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.base.arrays import Floats
from tilewalk_core.jit.parts import high_product, part, rarely, unsigned

INCREMENT = np.uint64(0x9E3779B97F4A7C15)
FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MIX = np.uint64(0x94D049BB133111EB)
FEW_DRAWS = 8
"""For uncompiled code: enough to spread the cost of a refill, and few go to waste."""


@part
class Stream(NamedTuple):
    """SplitMix64 (Steele, Lea and Flood, 2014). Uncompiled, it needs NumPy's warnings off.

    Its numbers do not depend on each other, so vector instructions make many of them at a time.
    """

    counter: NDArray[np.uint64]  # and after it that of the `second_stream`
    ready: NDArray[np.uint64]  # how many are left, and then those, the next one last

    def restart(self, seed: np.uint64) -> None:
        self.counter[0], self.counter[1], self.ready[0] = seed, seed ^ FIRST_MIX, 0

    def bits(self) -> np.uint64:
        left = np.int64(self.ready[0])
        if rarely(left == 0):
            left = self.refill()
        self.ready[0] = left - 1
        return np.uint64(self.ready[unsigned(left)])

    def refill(self) -> np.int64:
        count = np.int64(len(self.ready) - 1)
        z = self.counter[0] = self.counter[0] + np.uint64(count) * INCREMENT
        for i in range(count):
            mixed = (z ^ (z >> np.uint64(30))) * FIRST_MIX
            mixed = (mixed ^ (mixed >> np.uint64(27))) * SECOND_MIX
            self.ready[unsigned(i + 1)] = mixed ^ (mixed >> np.uint64(31))
            z -= INCREMENT
        return count

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return float(np.int64(self.bits() >> np.uint64(11))) * 2.0**-53

    def around_zero(self, reach: float) -> float:
        """A number in [−reach, reach)."""
        return reach * (2 * self.uniform() - 1)

    def normal(self) -> float:
        """With mean 0 and standard deviation 1, by Box and Muller's method."""
        radius = math.sqrt(-2 * math.log(1 - self.uniform()))
        return radius * math.cos(2 * math.pi * self.uniform())

    def below(self, count: int) -> int:
        """A whole number in [0, count)."""
        return high_product(self.bits(), count)

    def pick(self, cumulative: Floats, first: int, last: int) -> int:
        """An index in [first, last], given running sums of their probabilities."""
        if first < last:
            u = self.uniform()
            while first < last:
                middle = (first + last) >> 1
                if u < cumulative[unsigned(middle)]:
                    last = middle
                else:
                    first = middle + 1
        return first


def new_stream(at_a_time: int = FEW_DRAWS) -> Stream:
    """It gives the same numbers however many it makes at a time."""
    return Stream(np.zeros(2, np.uint64), np.zeros(1 + at_a_time, np.uint64))


def second_stream(first: Stream, ready: NDArray[np.uint64]) -> Stream:
    """One with other numbers, which restarts with `first` if `ready` is cleared then."""
    return Stream(first.counter[1:], ready)


def running_sums(probabilities: Floats) -> Floats:
    """Rows for `Stream.pick`. Each ends in exactly 1, so rounding picks nothing impossible."""
    sums = np.cumsum(probabilities, axis=-1)
    return np.asarray(sums / sums[..., -1:])


@functools.lru_cache(maxsize=4096)
def stream_seed(seed: int, run: int) -> np.uint64:
    """Where a run's `Stream` starts."""
    sequence = np.random.SeedSequence(seed, spawn_key=(run,))
    return np.uint64(sequence.generate_state(1, np.uint64)[0])


def weights_generator(seed: int, run: int, estimator: int) -> np.random.Generator:
    """For initial weights: apart from the run's stream, so every setting sees the same episodes."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run, estimator)))
