"""Rough sizes of an algorithm's work. They set limits and size shards, and change no result."""

import math

from tilewalk_core.algorithms.actor_critic import ActorCritic
from tilewalk_core.algorithms.dqn import Dqn
from tilewalk_core.algorithms.lambda_return import LambdaReturn
from tilewalk_core.algorithms.lstd import Lstd
from tilewalk_core.algorithms.ppo import Ppo
from tilewalk_core.algorithms.tdc import Tdc
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.mlp import Mlp
from tilewalk_core.environments.base import model_of
from tilewalk_core.jit.vectors import WIDTH
from tilewalk_core.learning.eligibility import FADED
from tilewalk_core.learning.n_step import NStepMethod
from tilewalk_core.learning.setup import Role
from tilewalk_core.method import Method

LONGEST_TRACED_LOOK = 2000
"""Steps. Charging a trace this much for each step keeps it short enough for any n or λ."""


def step_cost(method: Method) -> float:
    """How many numbers one step touches."""
    algorithm, roles = method.algorithm, list(method.roles().values())
    cost = sum(_update_cost(method, role) for role in roles)
    if algorithm.uses_model():
        model = model_of(method.environment)
        return len(roles) * float(len(model.start) * (8 + 2 * cost) + model.move_count())
    match algorithm:
        case Dqn() | Ppo():
            return _minibatch_cost(method, algorithm)
        case Lstd():
            return method.weight_count() * (method.weight_count() + 2 * cost)
        case NStepMethod():
            return cost + min(algorithm.n - 1, method.typical_steps())
        case LambdaReturn():
            return (cost + 1) * _look_ahead(method, algorithm, method.typical_steps())
        case ActorCritic():
            pairs = zip(roles, algorithm.lambdas(), strict=True)
            return cost + sum(_eligibility_cost(method, x, each, x.outputs) for x, each in pairs)
    lambda_ = getattr(algorithm, "lambda_", None)
    return cost if lambda_ is None else cost + _eligibility_cost(method, roles[0], lambda_, 1)


def traced_numbers(method: Method) -> float:
    """How many numbers a trace shows, or works out, for one step."""
    algorithm, shown = method.algorithm, 3 * method.weight_count()
    if algorithm.uses_model() or isinstance(algorithm, Tdc | Dqn | Ppo):
        return shown + step_cost(method)
    match algorithm:
        case Lstd():
            return shown + method.weight_count() ** 2
        case NStepMethod():
            return shown + min(algorithm.n - 1, LONGEST_TRACED_LOOK)
        case LambdaReturn():
            reads = method.approximator.cost(method.environment.state_space())
            return shown + reads * _look_ahead(method, algorithm, LONGEST_TRACED_LOOK)
    return shown


def _minibatch_cost(method: Method, algorithm: Dqn | Ppo) -> float:
    """Products of matrices touch a number many times faster than the other loops do."""
    space, cost = method.environment.state_space(), 0.0
    if isinstance(algorithm, Dqn):
        updates = 1 / algorithm.update_every
        replayed = updates * min(algorithm.batch_size, algorithm.memory)
    else:
        replayed = algorithm.epochs
        updates = replayed / min(algorithm.batch_size, algorithm.rollout)
    for role in method.roles().values():
        one = role.approximator.cost(space)
        dense = isinstance(role.approximator, Mlp) and role.approximator.input == "scaled"
        each = one / 8 if dense else 3 * role.outputs * one
        weights = role.approximator.weight_count(space, role.outputs)
        cost += one + replayed * (each + 40) + 2 * updates * weights
    return cost


def _update_cost(method: Method, role: Role) -> float:
    space = method.environment.state_space()
    if role.optimizer.kind == "sgd":
        return role.outputs * role.approximator.cost(space)
    return role.approximator.weight_count(space, role.outputs)


def _eligibility_cost(method: Method, role: Role, lambda_: float, gradients: int) -> float:
    """With this many gradients entering z on each step. Whole vectors make entries cheap.

    It is that of the plain trace, which grading uses. The quick ones cost less.
    """
    space = method.environment.state_space()
    entries = float(role.approximator.weight_count(space, role.outputs))
    if isinstance(role.approximator, LinearApproximator):
        live = gradients * _lifetime(method.discount * lambda_, method.typical_steps())
        entries = min(entries, WIDTH * role.approximator.cost(space) * live)
    return entries / 4


def _look_ahead(method: Method, algorithm: LambdaReturn, steps: float) -> float:
    return 1 if algorithm.lambda_ == 1 else _lifetime(method.discount * algorithm.lambda_, steps)


def _lifetime(decay: float, steps: float) -> float:
    """For how many steps something counts that decays by this factor on each of `steps`."""
    if decay in (0, 1):
        return steps if decay else 1
    return min(steps, 1 + math.log(FADED) / math.log(decay))
