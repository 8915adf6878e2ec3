"""Random numbers. A run's streams depend on the seed and the run's number alone."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.arrays import Floats
from tilewalk_core.compiled.parts import high_product, part, unsigned

INCREMENT = np.uint64(0x9E3779B97F4A7C15)
FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MIX = np.uint64(0x94D049BB133111EB)


@part
class Stream(NamedTuple):
    """SplitMix64 (Steele, Lea and Flood, 2014). Uncompiled, it needs NumPy's warnings off."""

    word: NDArray[np.uint64]

    def bits(self) -> np.uint64:
        z = self.word[0] + INCREMENT
        self.word[0] = z
        z = (z ^ (z >> np.uint64(30))) * FIRST_MIX
        z = (z ^ (z >> np.uint64(27))) * SECOND_MIX
        return np.uint64(z ^ (z >> np.uint64(31)))

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return float(np.int64(self.bits() >> np.uint64(11))) * 2.0**-53

    def around_zero(self, reach: float) -> float:
        """A number in [−reach, reach)."""
        return reach * (2 * self.uniform() - 1)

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
