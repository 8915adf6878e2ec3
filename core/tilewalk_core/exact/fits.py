"""The best that linear features can do (9.1), and where TD(0) settles with them (9.12).

Where features are dependent, many weights give the same values; those of least norm are chosen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from numpy.polynomial import Polynomial as Powers
from scipy import sparse
from scipy.sparse import linalg

from tilewalk_core.approximators.aggregation import Grouping
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.series import Polynomial
from tilewalk_core.approximators.tables import feature_table
from tilewalk_core.approximators.tiles import Tiles
from tilewalk_core.arrays import Floats, Ints
from tilewalk_core.environments.base import Environment
from tilewalk_core.exact.chain import pooling
from tilewalk_core.exact.evaluation import Evaluation, evaluate, process_of
from tilewalk_core.exact.process import Process
from tilewalk_core.exact.repeatable import repeatable
from tilewalk_core.exact.solvers import Solver
from tilewalk_core.memo import remembered
from tilewalk_core.policies.base import Policy
from tilewalk_core.spaces import Finite

CHUNK_ENTRIES = 2_000_000
DEPENDENT = 1e-13
"""Singular values below this share of the largest are rounding."""
HIGHEST_CHEBYSHEV_ORDER = 100


class Fit(NamedTuple):
    weights: Floats
    values: Floats
    rmsve: float


@dataclass(frozen=True, eq=False)
class Fits:
    best: Fit
    td: Fit


def fit_operations(approximator: LinearApproximator, space: Finite) -> float:
    """Roughly, counted as the multiplications that a matrix product does in the same time."""
    size = approximator.feature_count(space)
    if _cell_count(approximator, space):
        cost = approximator.cost(space)
        return 2000.0 * (space.size + min(size, space.size) * cost * (10 + cost / 20))
    return float(space.size) * size * (3 * size + 300) + 20.0 * size * min(size, space.size) ** 2


@remembered
@repeatable()
def fits(
    environment: Environment, policy: Policy, gamma: float, approximator: LinearApproximator
) -> Fits:
    """For a policy that has values."""
    space = Finite(environment.finite_space().size)
    truth, process = evaluate(environment, policy, gamma), process_of(environment, policy)
    if count := _cell_count(approximator, space):
        cells = np.unique(np.arange(space.size) * count // space.size, return_inverse=True)[1]
        solutions = _among_cells(approximator, cells, truth, process, gamma)
    else:
        solutions = _in_a_basis(approximator, space, truth, process, gamma)
    return Fits(*(Fit(w, values, truth.rmsve(values)) for w, values in solutions))


def _cell_count(approximator: LinearApproximator, space: Finite) -> int:
    """Into how many equal runs the features cut the states, if each run can take any value."""
    if isinstance(approximator, Grouping):
        return approximator.feature_count(space)
    if isinstance(approximator, Tiles) and approximator.displacements(space) == [1]:
        [cells], tiles = approximator.cells(space), int(np.ravel(approximator.tiles)[0])
        return tiles * approximator.tilings if cells > tiles else 0
    return 0


def _among_cells(
    approximator: LinearApproximator, cells: Ints, truth: Evaluation, process: Process, gamma: float
) -> list[tuple[Floats, Floats]]:
    """The best value of a cell is its mean, and TD solves the chain among the cells."""
    recurring = process.reached if truth.long_run is None else process.reached & process.trapped
    weights = np.maximum(truth.distribution, 1e-280) * recurring  # a visit, however rare, counts
    pool, _ = pooling(cells, weights)
    best = td = pool @ truth.values
    if len(best) < len(cells):
        pooled = process.chain.pooled(cells, weights).damped(gamma, np.zeros(len(best), bool))
        td = Solver(pooled).values(pool @ process.rewards)
    firsts, seen = np.flatnonzero(np.diff(cells, prepend=-1)), np.bincount(cells, weights) > 0
    rows = approximator.features_at(Finite(len(cells)), firsts)
    known = rows[np.flatnonzero(seen)]
    overlaps = linalg.splu((known @ known.T).tocsc(), permc_spec="NATURAL")

    def attaining(values: Floats) -> tuple[Floats, Floats]:
        w = known.T @ overlaps.solve(values[seen])
        w += known.T @ overlaps.solve(values[seen] - known @ w)
        return w, (rows @ w)[cells]

    return [attaining(best), attaining(td)]


def _in_a_basis(
    approximator: LinearApproximator,
    space: Finite,
    truth: Evaluation,
    process: Process,
    gamma: float,
) -> list[tuple[Floats, Floats]]:
    """Work in features that are orthonormal under μ: XᵀDX itself would lose twice the digits."""
    features, as_weights = _features(approximator, space, truth)
    shares = truth.distribution
    height = max(CHUNK_ENTRIES // features.shape[1], 2 * features.shape[1])
    r = np.zeros((0, features.shape[1]))
    for first in range(0, space.size, height):
        rows = slice(first, first + height)
        stacked = np.vstack([r, np.sqrt(shares[rows, None]) * features[rows]])
        r = np.asarray(np.linalg.qr(stacked, mode="r"))
    _, sizes, directions = np.linalg.svd(r, full_matrices=False)
    kept = sizes > DEPENDENT * sizes[0]
    basis = directions[kept].T / sizes[kept]
    units, (gram, a) = features @ basis, np.zeros((2, basis.shape[1], basis.shape[1]))
    width = max(1, CHUNK_ENTRIES // space.size)
    for first in range(0, len(a), width):
        some = units[:, first : first + width]
        differences = some - gamma * (process.chain.steps @ some)
        gram[:, first : first + width] = units.T @ (shares[:, None] * some)
        a[:, first : first + width] = units.T @ (shares[:, None] * differences)
    solutions = []
    for matrix, target in ((gram, truth.values), (a, process.rewards)):
        z = np.linalg.lstsq(matrix, units.T @ (shares * target), rcond=1e-15)[0]
        solutions.append((as_weights(basis @ z), units @ z))
    return solutions


def _features(
    approximator: LinearApproximator, space: Finite, truth: Evaluation
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """states × features that span what the approximator does, and the way back to its weights."""
    visited = int(np.count_nonzero(truth.distribution))
    if isinstance(approximator, Polynomial) and (
        (order := approximator.order) < min(visited, HIGHEST_CHEBYSHEV_ORDER + 1)
    ):
        # High powers are so alike that rounding them loses what tells them apart.
        def as_powers(coefficients: Floats) -> Floats:
            powers = Chebyshev(coefficients, domain=[0, 1]).convert(kind=Powers).coef
            return np.pad(powers, (0, order + 1 - len(powers)))

        series = chebyshev.chebvander(np.linspace(-1, 1, space.size), order)
        return np.asarray(series, float), as_powers
    table = feature_table(approximator, space)
    rows: sparse.csr_array = table.rows
    return rows.toarray().repeat(np.diff(table.firsts, append=space.size), axis=0), lambda w: w
