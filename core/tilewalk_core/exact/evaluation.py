"""The true values and the on-policy distribution of a policy."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from tilewalk_core.arrays import Floats
from tilewalk_core.environments.base import Environment
from tilewalk_core.errors import Refusal
from tilewalk_core.memo import remembered
from tilewalk_core.policies.base import Policy


@dataclass(frozen=True, eq=False)
class Evaluation:
    values: Floats
    distribution: Floats
    """μ (9.3): the share of time steps spent in each state, whatever γ is."""
    episode_length: float


@remembered
def evaluate(environment: Environment, policy: Policy, gamma: float) -> Evaluation:
    require_values(environment, policy, gamma)
    model, probabilities = environment.model(), policy.table(environment)
    chain = model.chain(probabilities)
    identity = sparse.eye_array(chain.shape[0])
    undiscounted = linalg.splu((identity - chain).tocsc())
    discounted = undiscounted if gamma == 1 else linalg.splu((identity - gamma * chain).tocsc())
    visits = np.maximum(undiscounted.solve(model.start, trans="T"), 0)
    values = discounted.solve((probabilities * model.rewards).sum(axis=1))
    return Evaluation(values, visits / visits.sum(), float(visits.sum()))


@remembered
def require_values(environment: Environment, policy: Policy, gamma: float) -> None:
    """Refuse, quickly, what `evaluate` has no answer for."""
    model, probabilities = environment.model(), policy.table(environment)
    ending = np.flatnonzero((probabilities * model.endings).sum(axis=1) > 0)
    backward = (model.chain(probabilities) > 0).T
    steps = csgraph.dijkstra(backward, indices=ending, unweighted=True, min_only=True)
    if (stuck := np.flatnonzero(np.isinf(steps))).size:
        state = environment.state_space().show(stuck[0])
        raise Refusal("policy", f"never terminates from state {state}")
