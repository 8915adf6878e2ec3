"""Where the expected update of a linear prediction method is 0."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import linalg

from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.memo import memoize
from tilewalk_core.base.spaces import Finite
from tilewalk_core.environments.base import Environment
from tilewalk_core.exact.capped import occupancies
from tilewalk_core.exact.evaluation import Evaluation, process_of
from tilewalk_core.exact.fits import Fit, fits, orthonormal_features
from tilewalk_core.markov.process import Process
from tilewalk_core.markov.repeatable import repeatable
from tilewalk_core.markov.solvers import Unsolved
from tilewalk_core.policies.base import Policy

FADED = 1e-10
KRYLOV_STEPS = 60
MOST_ENTRIES, SMALLEST_STEP = 30_000_000, 2000
"""States times features times steps looked ahead, where a step counts as at least that many."""


class Target(NamedTuple):
    """What a method moves v̂(Sₜ) toward: its error is Σₖ (γλ)ᵏ δₜ₊ₖ over k < n, as in (12.6)."""

    name: str
    """Of its fixed point."""
    n: float = math.inf
    lambda_: float = 1.0
    bootstraps: bool = True
    """Whether the rest of an episode that was cut off is estimated, or else left out."""
    evenly: bool = False
    """Whether all states are updated alike, whatever μ is."""


ONE_STEP = Target("TD fixed point", n=1)
RETURN = Target("Monte Carlo fixed point", bootstraps=False)
TRUE_VALUE = Target("Best fit of the features", n=0)


def n_step_target(n: int) -> Target:
    return ONE_STEP if n == 1 else Target(f"{n}-step TD fixed point", n=n)


def lambda_target(lambda_: float) -> Target:
    return Target(f"TD({lambda_:g}) fixed point", lambda_=lambda_) if lambda_ else ONE_STEP


@memoize
@repeatable()
def fixed_point(
    target: Target,
    approximator: LinearApproximator,
    truth: Evaluation,
    environment: Environment,
    policy: Policy,
    behaviour: Policy,
    gamma: float,
) -> Fit | None:
    """None if finding it would take too long."""
    found = fits(approximator, truth, environment, policy, gamma)
    whole_return = target.n == math.inf and target.lambda_ == 1 and truth.cap is None
    if target == TRUE_VALUE or whole_return:
        return found.best
    if target.evenly:
        even = replace(truth, distribution=np.full(len(truth.values), 1 / len(truth.values)))
        return _judged(fits(approximator, even, environment, policy, gamma).td, truth)
    # Features that can hold the true values have them as the fixed point of every bootstrap.
    if target.n == 1 or (
        target.bootstraps and found.td.rmsve <= 1e-12 * np.abs(truth.values).max()
    ):
        return found.td
    process = process_of(environment, policy)
    try:
        shares = _shares_with_steps_left(truth, process_of(environment, behaviour))
        if target.bootstraps:
            return _solved(
                target, approximator, environment.finite_space(), truth, process, gamma, shares
            )
        seen = sum(_terms(target, process.rewards[:, np.newaxis], process, gamma, shares))
        means = np.ravel(seen) / np.where(truth.distribution > 0, truth.distribution, 1)
    except Unsolved:
        return None
    seen_fits = fits(approximator, replace(truth, values=means), environment, policy, gamma)
    return _judged(seen_fits.best, truth)


def _judged(fit: Fit, truth: Evaluation) -> Fit:
    return fit._replace(rmsve=truth.rmsve(fit.values))


def _shares_with_steps_left(truth: Evaluation, followed: Process) -> Iterator[Floats]:
    """For k = 0, 1, …: the part of μ from which the cap allows more than k further steps."""
    if truth.cap is None:
        return (truth.distribution for _ in count())
    so_far = np.cumsum(occupancies(followed, truth.cap), axis=0) / truth.episode_length
    return (so_far[min(t, len(so_far) - 1)] for t in range(truth.cap - 1, -1, -1))


def _terms(
    target: Target,
    amounts: Floats,
    process: Process,
    gamma: float,
    shares: Iterator[Floats],
    sizes: Floats | None = None,
) -> Iterator[Floats]:
    """Dₖ (γλP)ᵏ amounts, for each k that the target looks ahead, until small beside `sizes`."""
    least = FADED * (np.abs(amounts).max(axis=0) if sizes is None else sizes)
    for k, share in enumerate(shares, 1):
        yield share[:, np.newaxis] * amounts
        if k >= target.n or (np.abs(amounts).max(axis=0) <= least).all():
            return
        if k * max(amounts.size, SMALLEST_STEP) > MOST_ENTRIES:
            raise Unsolved("algorithm", "looks too far ahead")
        amounts = gamma * target.lambda_ * (process.chain.steps @ amounts)


def _solved(
    target: Target,
    approximator: LinearApproximator,
    space: Finite,
    truth: Evaluation,
    process: Process,
    gamma: float,
    shares: Iterator[Floats],
) -> Fit:
    """Aw = b as in (9.12), where each TD error is δ = r − (x − γx′)ᵀw."""
    units, as_weights = orthonormal_features(approximator, space, truth)
    parts = np.column_stack([units - gamma * (process.chain.steps @ units), process.rewards])
    sizes, ahead = np.abs(parts).max(axis=0), np.zeros_like(parts)
    decay, endless = gamma * target.lambda_, truth.cap is None and target.n == math.inf
    if endless and decay**KRYLOV_STEPS > FADED and parts.size * KRYLOV_STEPS < MOST_ENTRIES:
        ahead = _rough_sum(parts, process, decay)
        parts = parts - (ahead - decay * (process.chain.steps @ ahead))  # what that leaves out
    terms = _terms(target, parts, process, gamma, shares, sizes)
    both = units.T @ np.asarray(sum(terms, truth.distribution[:, np.newaxis] * ahead))
    z = np.linalg.lstsq(both[:, :-1], both[:, -1], rcond=1e-15)[0].astype(float)
    return Fit(as_weights(z), units @ z, truth.rmsve(units @ z))


def _rough_sum(amounts: Floats, process: Process, decay: float) -> Floats:
    """Σₖ (decay · P)ᵏ amounts. GMRES often takes tens of steps where the sum takes a thousand."""
    sizes = np.abs(amounts).max(axis=0)
    sizes[sizes == 0] = 1

    def left_side(flat: Floats) -> Floats:
        x = flat.reshape(amounts.shape)
        return np.ravel(x - decay * (process.chain.steps @ x))

    operator = linalg.LinearOperator((amounts.size,) * 2, left_side, dtype=np.float64)
    right = np.ravel(amounts / sizes)
    x, _ = linalg.gmres(operator, right, rtol=0, atol=FADED / 10, restart=KRYLOV_STEPS, maxiter=1)
    return np.asarray(x.reshape(amounts.shape) * sizes)
