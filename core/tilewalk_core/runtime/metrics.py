"""Exact measures of how good the weights are, taken inside the kernel at each curve point.

A metric has encoders of its own, so measuring disturbs nothing that an algorithm holds.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from tilewalk_core.approximators.base import Approximator, LinearApproximator
from tilewalk_core.approximators.encoder import Encoder
from tilewalk_core.approximators.tables import FeatureTable, feature_table, suited_to, table_encoder
from tilewalk_core.base.arrays import Floats, Ints, aligned_zeros
from tilewalk_core.base.cancelling import checkpoint
from tilewalk_core.base.memo import memoize
from tilewalk_core.base.spaces import Finite
from tilewalk_core.exact.evaluation import Evaluation
from tilewalk_core.jit.lanes import overflowed, where, zeros_like
from tilewalk_core.jit.parts import part
from tilewalk_core.jit.vectors import WIDTH, add_up, broadcast, load, padded
from tilewalk_core.learning.builder import Learned

SHRINK = 2.0**-540
"""Scales errors whose squares would overflow."""


class Metric(Protocol):
    def measure(self) -> tuple[float, float]: ...


@part
class NoMetric(NamedTuple):
    unused: bool = False

    def measure(self) -> tuple[float, float]:
        return math.nan, math.nan


@part
class Reading(NamedTuple):
    """A number that the algorithm itself keeps."""

    number: Floats

    def measure(self) -> tuple[float, float]:
        return self.number[0], math.nan


@part
class ValueErrors(NamedTuple):
    """√VE (9.1) under μ, and under the uniform distribution.

    Each is √(floor + Σᵢ shareᵢ (v̂(probeᵢ) − targetᵢ)²), over as few probes as will do.
    """

    encoder: Encoder
    w: Floats
    probes: Ints
    terms: Floats  # 2 measures × (shares, targets) × probes, padded
    floors: tuple[float, float]
    estimates: Floats

    def measure(self) -> tuple[float, float]:
        for i in range(len(self.probes)):
            self.estimates[i] = self.encoder.encode(self.probes[i], self.w).output(self.w, 0)
        return self.error(0), self.error(1)

    def error(self, measure: int) -> float:
        shares, targets = self.terms[measure, 0], self.terms[measure, 1]
        error, scale = math.inf, 1.0
        while True:
            squares = broadcast(0.0)
            for i in range(0, len(shares), WIDTH):
                gaps = scale * (load(self.estimates, i) - load(targets, i))
                squares = squares + load(shares, i) * (gaps * gaps)
            total = self.floors[measure] * scale * scale + add_up(squares)
            error = where(overflowed(error), math.sqrt(total) / scale, error)
            if overflowed(error) and scale != SHRINK:
                scale = SHRINK
            else:
                return error


def value_errors(
    approximator: Approximator, space: Finite, w: Floats, truth: Evaluation
) -> ValueErrors:
    if isinstance(approximator, LinearApproximator):
        encoder, probes, terms, floors = _linear_probes(
            approximator.without_weights(), space, truth
        )
    else:
        encoder, probes = approximator.build(space, 1).encoder, np.arange(space.size)
        terms, floors = _pooled(probes, truth)
    return _errors(encoder, w, probes, terms, floors)


def distance(learned: Learned, rows: Floats, targets: Floats) -> ValueErrors:
    """‖rows · w − targets‖, with the rows as the features of stand-in states."""
    probes = np.arange(len(rows))
    table = FeatureTable(sparse.csr_array(rows), probes, len(rows), learned.layout)
    terms = np.zeros((len(rows), 2, 2))
    terms[:, 0] = np.column_stack([np.ones(len(rows)), targets])
    return _errors(table_encoder(table), learned.estimator.w, probes, terms, (0.0, 0.0))


def _errors(
    encoder: Encoder, w: Floats, probes: Ints, terms: Floats, floors: tuple[float, float]
) -> ValueErrors:
    aligned = aligned_zeros(2, 2, padded(len(probes)))
    aligned[..., : len(probes)] = terms.transpose(1, 2, 0)
    estimates = zeros_like(w, padded(len(probes)))
    return ValueErrors(suited_to(w, encoder), w, probes, aligned, floors, estimates)


@memoize
def _linear_probes(
    approximator: LinearApproximator, space: Finite, truth: Evaluation
) -> tuple[Encoder, Ints, Floats, tuple[float, float]]:
    table = feature_table(approximator, space)
    checkpoint()
    terms, floors = _pooled(table.firsts, truth)
    count, size = table.rows.shape
    if 4 * size > count or table.rows.nnz < count * size / 2:
        return table_encoder(table), table.firsts, terms, floors

    # Few dense features: with √share·[X, target] = QR, the rows of R serve as the probes.
    features = table.rows.toarray()
    rows, reduced = np.zeros((2, size + 1, size)), np.zeros((2, size + 1, 2, 2))
    for measure in range(2):
        checkpoint()
        share, target = terms[:, measure].T
        weighted = np.sqrt(share)[:, np.newaxis] * np.column_stack([features, target])
        r = np.asarray(np.linalg.qr(weighted, mode="r"))
        rows[measure] = r[:, :size]
        reduced[measure, :, measure] = np.column_stack([np.ones(size + 1), r[:, size]])
    probes = np.arange(2 * (size + 1))
    stand_ins = sparse.csr_array(rows.reshape(-1, size))
    encoder = table_encoder(FeatureTable(stand_ins, probes, len(probes), table.places))
    return encoder, probes, reduced.reshape(-1, 2, 2), floors


def _pooled(firsts: Ints, truth: Evaluation) -> tuple[Floats, tuple[float, float]]:
    """Terms (probes × measures × 2) and floors, given the first of each run of equal states."""
    values = truth.values
    lengths = np.diff(firsts, append=len(values))
    terms, floors = np.zeros((len(firsts), 2, 2)), []
    for measure, shares in enumerate((truth.distribution, truth.even_shares())):
        total = np.add.reduceat(shares, firsts)
        mean = np.add.reduceat(shares * values, firsts) / np.where(total > 0, total, 1)
        terms[:, measure] = np.column_stack([total, mean])
        floors.append(float(np.sum(shares * (values - np.repeat(mean, lengths)) ** 2)))
    return terms, (floors[0], floors[1])
