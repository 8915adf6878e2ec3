"""Testing a student's runs against reference runs, with no assumption of normality.

A run is reduced to its means over a few log-spaced windows, and each mean to its normal score among
the reference runs, so that a heavy tail counts for its rank and no more. Two statistics follow: how
far the runs' centre is from the reference's (Hotelling's), and how much the runs differ from each
other. A third counts runs that repeat each other. Their limits are quantiles over samples drawn
from the reference itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.memo import memoize
from tilewalk_core.experiments.batch import Batch
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.shards import NUMBERS_PER_SHARD
from tilewalk_core.grading.repeats import Repeats, digests_of

SEED = 0x5EED_0F_7113_3A1C
"""Of the grader's own runs: fixed, so that a regrade repeats them, and nobody's default."""
WINDOWS = 6
CENTRE_SHARE, SPREAD_SHARE, REPEAT_SHARE = 0.5, 0.05, 0.25
"""Of the false-fail rate. The rest is held back, since the limits are themselves estimates."""
HELD_OUT_SHARE = 0.25
"""In place of the centre's, for runs that the fit has not seen."""
DRAWS_PAST_LIMIT = 100
NARROWEST_TIE, WIDEST_TIE = 1e-4, 1e-3
"""Enough for curves that were saved with four decimals."""
FEWEST_DECIMALS = 3
"""An answer with no more is compared with reference runs that are rounded alike."""
RIDGE = 0.02
"""Keeps windows that move together from making much of a tiny difference between them."""
OUTLYING = 2.0
"""A normal score."""
OUT_OF_SIGHT = 1000


class Verdict(NamedTuple):
    differs: bool
    too_alike: bool
    points: range
    """The window in which the runs are furthest from the reference."""
    above: bool
    repeated: tuple[int, int] | None
    """Two runs that are the same, if more are than chance allows."""


@dataclass(frozen=True, eq=False)
class Reference:
    edges: Ints
    """Window k is the points from `edges[k]` up to `edges[k + 1]`."""
    ranked: Floats
    """windows × runs, each row sorted. A diverged run is infinite."""
    centre: Floats
    whitener: Floats
    usual: Floats
    """The variance of each whitened score."""
    centre_limit: float
    spread_limit: float
    repeats: Repeats

    @property
    def ever_diverges(self) -> bool:
        return bool(np.isinf(self.ranked).any())

    def ceiling(self) -> float:
        """For errors, which have no bound: far above every run, and further if the tail is long."""
        typical = self.ranked[:, self.ranked.shape[1] // 2].max()
        top = float(self.ranked.max())
        if not (typical > 0 and np.isfinite(top)):
            return np.inf
        return OUT_OF_SIGHT * top * (top / float(typical))

    def judge(self, curves: Floats) -> Verdict:
        own = _window_means(curves, self.edges)
        scores = _scores(self.ranked, own) - self.centre
        offset, spread = _statistics(scores @ self.whitener, self.usual)
        k = int(np.argmax(np.abs(means := scores.mean(axis=0))))
        window = range(self.edges[k], self.edges[k + 1])
        too_alike = bool(spread < self.spread_limit)
        # Runs beyond all the reference's share one rank, which says nothing of their spread.
        astray = abs(means[k]) > OUTLYING
        differs = bool(offset > self.centre_limit) or too_alike
        repeated = self.repeats.too_many(curves, own)
        return Verdict(differs, too_alike and not astray, window, means[k] > 0, repeated)


def runs_of(config: Config, count: int) -> list[range]:
    """`count` runs, in batches of bounded memory."""
    size = max(1, NUMBERS_PER_SHARD // config.numbers_per_run())
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def curves_of(config: Config, runs: range) -> Floats:
    """runs × points, of the config's one metric."""
    assert config.metrics
    batch = Batch(config.replace(seed=SEED), runs, plain_traces=True)
    batch.compile()
    batch.run()
    return np.asarray(batch.results().curves[config.metrics[0]])


def is_rounded(curves: Floats) -> bool:
    return bool(np.allclose(curves, curves.round(FEWEST_DECIMALS), 1e-7, 0, equal_nan=True))


@memoize
def _sample(config: Config, reference_runs: int) -> tuple[Ints, Floats, Ints]:
    """The windows' edges, and the runs' means and digests: as they are, and once rounded."""
    assert config.metrics
    points = len(config.times_of(config.metrics[0]))
    edges = np.unique([0, *np.geomspace(1, points, WINDOWS + 1)[1:].round().astype(int)])
    means, digests = [], []
    for runs in runs_of(config, reference_runs):
        both = (curves := curves_of(config, runs)), curves.round(FEWEST_DECIMALS)
        means.append([_window_means(each, edges) for each in both])
        digests.append([digests_of(each) for each in both])
    return edges, np.concatenate(means, axis=1), np.concatenate(digests, axis=1)


@memoize
def reference(
    config: Config, reference_runs: int, false_fail_rate: float, rounded: bool, pilot: bool = False
) -> Reference:
    """For answers with `config.runs` runs. It is worked out once, whoever asks meanwhile.

    A `pilot` stands in for a larger reference, so makes less allowance for being small.
    """
    edges, both_means, both_digests = _sample(config, reference_runs)
    means, digests = both_means[int(rounded)], both_digests[int(rounded)]
    ranked, centre, whitener = _fitted(means)
    scores = (_scores(ranked, means) - centre) @ whitener
    offsets, spreads = _resampled(scores, config.runs, false_fail_rate)
    # The reference's own centre is uncertain too, which resampling from it cannot see.
    widening = 1 + config.runs / reference_runs
    furthest = np.quantile(offsets, 1 - CENTRE_SHARE * false_fail_rate)
    if not pilot:
        # Where nearly all runs tie, the few others look less odd to a fit that has seen them.
        unseen = _resampled(_held_out(means), config.runs, false_fail_rate)[0]
        furthest = max(furthest, np.quantile(unseen, 1 - HELD_OUT_SHARE * false_fail_rate))
    centre_limit = widening * furthest + 1e-9
    spread_limit = np.quantile(spreads, SPREAD_SHARE * false_fail_rate) / widening - 1e-9
    limits = float(centre_limit), float(spread_limit)
    repeats = Repeats.among(digests, means, config.runs, REPEAT_SHARE * false_fail_rate)
    return Reference(edges, ranked, centre, whitener, scores.var(axis=0), *limits, repeats)


def _fitted(means: Floats) -> tuple[Floats, Floats, Floats]:
    """A `Reference`'s `ranked`, `centre` and `whitener`."""
    ranked = np.sort(means.T)
    scores = _scores(ranked, means)
    centre = scores.mean(axis=0)
    scores -= centre
    covariance = scores.T @ scores / len(scores) + RIDGE * np.eye(len(centre))
    return ranked, centre, np.linalg.cholesky(np.linalg.inv(covariance))


def _held_out(means: Floats) -> Floats:
    """The whitened scores of each half of the runs, by a fit to the other half."""
    halves, scores = np.array_split(means, 2), []
    for own, other in (halves, halves[::-1]):
        ranked, centre, whitener = _fitted(other)
        scores.append((_scores(ranked, own) - centre) @ whitener)
    return np.concatenate(scores)


def _window_means(curves: Floats, edges: Ints) -> Floats:
    means = np.add.reduceat(curves, edges[:-1], axis=1) / np.diff(edges)
    return np.where(np.isfinite(means), means, np.inf)


def _tie(ranked: Floats) -> float:
    """How near two of a window's means count as equal. Wider than their spread, it would blind."""
    low, middle, high = np.nan_to_num(ranked[len(ranked) * np.arange(1, 4) // 4], posinf=0.0)
    widest, spread = WIDEST_TIE * max(1.0, abs(middle)), abs(high - low)
    return float(np.clip(spread / 2, NARROWEST_TIE, widest) if spread else widest)


def _scores(ranked: Floats, means: Floats) -> Floats:
    """runs × windows: the normal score of each mean's middle rank."""
    ranks = [
        np.searchsorted(row, own - tie, "left") + np.searchsorted(row, own + tie, "right")
        for row, own, tie in zip(ranked, means.T, map(_tie, ranked), strict=True)
    ]
    return np.asarray(ndtri((np.transpose(ranks) / 2 + 0.5) / (ranked.shape[1] + 1)))


def _statistics(scores: Floats, usual: Floats) -> tuple[Floats, Floats]:
    """For runs × … × windows: the squared distance of the centre from 0, and the variance.

    Each window counts for at most its usual variance, or jitter in one would hide copies.
    """
    squares = np.square(scores.mean(axis=0))
    variances = np.square(scores).mean(axis=0) - squares
    return squares.sum(axis=-1), np.minimum(variances, usual).sum(axis=-1)


def _resampled(scores: Floats, runs: int, false_fail_rate: float) -> Floats:
    # Unlike a `Generator`'s, this stream is promised to stay the same in every NumPy release.
    stream, size = np.random.RandomState(0), max(1, 100_000 // runs)
    rounds = int(DRAWS_PAST_LIMIT / false_fail_rate / size) + 1
    picks = (stream.randint(len(scores), size=(size, runs)) for _ in range(rounds))
    samples = (scores.take(each.T, axis=0) for each in picks)  # so that means add whole rows
    usual = scores.var(axis=0)
    return np.concatenate([_statistics(sample, usual) for sample in samples], axis=1)
