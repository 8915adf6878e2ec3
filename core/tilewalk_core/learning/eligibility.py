"""The eligibility trace z (§12.2), at a cost in proportion to its live entries."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from tilewalk_core.approximators.base import Approximator, LinearApproximator
from tilewalk_core.approximators.encoder import Encoding
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.lanes import zeros_like
from tilewalk_core.jit.parts import part, unsigned
from tilewalk_core.jit.vectors import WIDTH, add_scaled, broadcast, load, store, where_positive
from tilewalk_core.learning.values import Features
from tilewalk_core.primitives.optimizers import NEGLIGIBLE

FADED = 2.0**-53
"""What has decayed by this factor is below the rounding error that it began with."""
FEW_WEIGHTS = 128
"""Up to this many, going over all of them is quicker than keeping a list."""


class Blocks(Protocol):
    """Which blocks of `WIDTH` entries of z may be non-zero."""

    def live_count(self) -> int: ...

    def live_start(self, k: int) -> int:
        """Where the k-th of them begins."""

    def revive(self, x: Any, a: int) -> None:
        """Output a's gradient at `x` is about to enter z."""

    def grow_older(self, z: Floats, factor: float) -> None:
        """z has just decayed by `factor`."""


@part
class AllBlocks(NamedTuple):
    blocks: int

    def live_count(self) -> int:
        return self.blocks

    def live_start(self, k: int) -> int:
        return k * WIDTH

    def revive(self, x: Any, a: int) -> None:
        pass

    def grow_older(self, z: Floats, factor: float) -> None:
        pass


@part
class LiveBlocks(NamedTuple):
    listed: Ints  # the numbers of the live blocks
    listed_count: Ints
    freshness: Floats  # by block: its decay since a gradient last entered it; 0 if not listed

    def live_count(self) -> int:
        return int(self.listed_count[0])

    def live_start(self, k: int) -> int:
        return int(self.listed[unsigned(k)]) * WIDTH

    def revive(self, x: Any, a: int) -> None:
        own = x.of_action(a)
        for k in range(own.entries()):
            block = unsigned(a * own.stride + own.entry(k)[0]) // unsigned(WIDTH)
            if self.freshness[block] == 0:
                self.listed[unsigned(self.listed_count[0])] = block
                self.listed_count[0] += 1
            self.freshness[block] = 1.0

    def grow_older(self, z: Floats, factor: float) -> None:
        kept = 0
        for k in range(self.live_count()):
            block = self.listed[unsigned(k)]
            self.freshness[unsigned(block)] *= factor
            if self.freshness[unsigned(block)] < FADED:
                self.freshness[unsigned(block)] = 0.0
                store(z, block * WIDTH, broadcast(0.0))
            else:
                self.listed[unsigned(kept)] = block
                kept += 1
        self.listed_count[0] = kept


@part
class Eligibility(NamedTuple):
    """One entry for each of the weights of `of`. It is cleared before its first use in a run."""

    of: Estimator
    z: Floats
    live: Blocks

    def clear(self) -> None:
        """z ← 0"""
        for k in range(self.live.live_count()):
            store(self.z, self.live.live_start(k), broadcast(0.0))
        self.live.grow_older(self.z, 0.0)

    def flush(self) -> None:
        """The episode is over. Only a lazy trace has anything left to do."""

    def decay(self, gamma: float, lambda_: float) -> None:
        """z ← γλz, with zeros in place of what would soon be subnormal."""
        factor = gamma * lambda_
        for k in range(self.live.live_count()):
            at = self.live.live_start(k)
            z = factor * load(self.z, at)
            store(self.z, at, where_positive(z * z - NEGLIGIBLE * NEGLIGIBLE, z))
        self.live.grow_older(self.z, factor)

    def accumulate(self, x: Features, scale: float) -> Self:
        """z ← z + scale · ∇v̂(s, w)"""
        self.live.revive(x[0], x[1])
        x[0].add_gradient(self.of.w, x[1], scale, self.z)
        return self

    def accumulate_dutch(self, x: Features, alpha: float) -> Self:
        """z ← z + (1 − α zᵀx) x (12.11), where features are linear. With αᵢ, it is Σ αᵢzᵢxᵢ."""
        overlap = x[0].output(self.of.stepper.per_alpha(self.z), x[1])
        return self.accumulate(x, 1.0 - alpha * overlap)

    def accumulate_all(self, x: Encoding, shares: Floats, scale: float) -> Self:
        """z ← z + scale · Σₐ sharesₐ ∇outputₐ"""
        for a in range(len(shares)):
            self.live.revive(x, a)
        x.add_gradients(self.of.w, shares, scale, self.z)
        return self

    def set_active(self, x: Any, a: int, level: float) -> Self:
        """zᵢ ← level for each of output a's features that is on, where features are binary."""
        if level != 0:
            self.live.revive(x, a)
        own = x.of_action(a)
        for k in range(own.entries()):
            place, value = own.entry(k)
            if value != 0:
                self.z[unsigned(a * own.stride + place)] = level
        return self

    def move_weights(self, alpha: float, error: float) -> None:
        """w ← w + α · error · z"""
        into, scale = self.of.stepper.gradient_buffer(self.of.w, alpha)
        for k in range(self.live.live_count()):
            at = self.live.live_start(k)
            add_scaled(into, at, scale * error, self.z, at, 1)
        self.of.finish_update(alpha, scale * error)

    def entries(self) -> Floats:
        return self.z


@part
class Accumulating(NamedTuple):
    unused: bool = False

    def enter(self, z: Any, x: Features) -> Any:
        """z ← z + ∇v̂(S, w) (12.5)"""
        return z.accumulate(x, 1.0)


@part
class Replacing(NamedTuple):
    cleared_actions: int

    def enter(self, z: Any, x: Features) -> Any:
        """zᵢ ← 1 where xᵢ = 1 (12.12)"""
        for other in range(self.cleared_actions):
            z.set_active(x[0], other, 0.0)
        return z.set_active(x[0], x[1], 1.0)


def new_eligibility(approximator: Approximator, estimator: Estimator) -> Eligibility:
    size = len(estimator.w)
    blocks = size // WIDTH
    live: Blocks = AllBlocks(blocks)
    if isinstance(approximator, LinearApproximator) and size > FEW_WEIGHTS:
        live = LiveBlocks(np.zeros(blocks, np.int64), np.zeros(1, np.int64), np.zeros(blocks))
    return Eligibility(estimator, zeros_like(estimator.w), live)
