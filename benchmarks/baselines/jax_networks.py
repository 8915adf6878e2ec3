"""One-step methods with a network and Adam, in JAX. `jax_common` says how they are run and timed.

Beyond what is said there, these make them fast:

* A step makes the two forward passes that it needs and no more. Acting reuses one of them.
* The gradient is written by hand, so XLA fuses each outer product into Adam's pass.
* Adam's two corrections are folded into scalars, which leaves one root and one division a weight.
* XLA is asked for the widest vectors, which gains up to a fifth.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from benchmarks.baselines.jax_common import (
    Tree,
    Workload,
    draw_jumps,
    get,
    main,
    rounded,
    scan_steps,
    uniforms,
)

STEPS = 16_384
ALPHA, BETA1, BETA2, GAMMA, EPSILON = 1e-3, 0.9, 0.999, 0.99, 0.1

# ---- A network, and Adam ----


class Learner(NamedTuple):
    layers: list[tuple[Array, Array]]  # inputs × units, and biases
    m: Tree
    v: Tree
    powers: Array  # β₁ᵗ and β₂ᵗ


def fan_in_uniform(key: Array, shape: tuple[int, ...], inputs: int) -> Array:
    return jax.random.uniform(key, shape, minval=-1.0) / math.sqrt(inputs)


def he(key: Array, shape: tuple[int, ...], inputs: int) -> Array:
    return jax.random.normal(key, shape) * math.sqrt(2 / inputs)


def new_learner(key: Array, sizes: list[int], draw: Callable = fan_in_uniform) -> Learner:
    keys = jax.random.split(key, (len(sizes) - 1, 2))
    layers = [
        (draw(own[0], (inputs, units), inputs), draw(own[1], (units,), inputs))
        for own, (inputs, units) in zip(keys, pairwise(sizes), strict=True)
    ]
    zeros = jax.tree.map(jnp.zeros_like, layers)
    return Learner(layers, zeros, zeros, jnp.ones(2))


def forward(net: Learner, x: Array, tanh: bool) -> list[Array]:
    """The input of every layer, and then the outputs. A whole number stands for a one-hot input."""
    units = [x]
    for matrix, biases in net.layers:
        sums = biases + (get(matrix, x) if units[-1].ndim == 0 else units[-1] @ matrix)
        hidden = len(units) < len(net.layers)
        units.append((jnp.tanh(sums) if tanh else jnp.maximum(sums, 0.0)) if hidden else sums)
    return units


def ascend(
    net: Learner, units: list[Array], deltas: Array, tanh: bool, epsilon: float = 1e-8
) -> Learner:
    """One step of Adam along Σₐ deltasₐ ∇outputₐ."""
    gradient = []
    for (matrix, _), x in reversed(list(zip(net.layers, units, strict=False))):
        x = jax.nn.one_hot(x, len(matrix)) if x.ndim == 0 else x
        gradient.insert(0, (x[:, None] * deltas, deltas))
        deltas = (1 - x * x if tanh else x > 0) * (matrix @ deltas)
    powers = net.powers * jnp.array([BETA1, BETA2])
    unbias = jnp.sqrt(1 - powers[1])
    rate, floor = ALPHA * unbias / (1 - powers[0]), epsilon * unbias
    m = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, net.m, gradient)
    v = jax.tree.map(lambda v, g: BETA2 * v + (1 - BETA2) * (g * g), net.v, gradient)
    layers = jax.tree.map(lambda w, m, v: w + rate * m / (jnp.sqrt(v) + floor), net.layers, m, v)
    return Learner(layers, m, v, powers)


# ---- Environments ----


class Task(NamedTuple):
    low: tuple[float, ...]
    high: tuple[float, ...]
    actions: int
    cap: int
    start: Callable[[Array], Array]  # from four uniform numbers
    move: Callable[[Array, Array], tuple[Array, float, Array]]  # (S, A) -> (S′, R, terminated)

    def scaled(self, s: Array) -> Array:
        return (s - jnp.array(self.low)) / (jnp.array(self.high) - jnp.array(self.low))


def drive(s: Array, a: Array) -> tuple[Array, float, Array]:
    v = jnp.clip(s[1] + 0.001 * (a - 1) - 0.0025 * jnp.cos(3 * s[0]), -0.07, 0.07)
    x = jnp.clip(s[0] + v, -1.2, 0.5)
    return jnp.stack([x, jnp.where(x <= -1.2, 0.0, v)]), -1.0, x >= 0.5


def push(s: Array, a: Array) -> tuple[Array, float, Array]:
    _, v, theta, omega = s
    sin, cos = jnp.sin(theta), jnp.cos(theta)
    thrust = (10.0 * (2 * a - 1) + 0.05 * omega * omega * sin) / 1.1
    omega_rate = (9.8 * sin - cos * thrust) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
    s = s + 0.02 * jnp.stack([v, thrust - 0.05 * omega_rate * cos / 1.1, omega, omega_rate])
    return s, 1.0, (abs(s[0]) > 2.4) | (abs(s[2]) > FALLEN)


FALLEN = math.radians(12)
CAR = Task(
    (-1.2, -0.07), (0.5, 0.07), 3, 20_000, lambda u: jnp.stack([0.2 * u[0] - 0.6, 0.0]), drive
)
POLE = Task(
    (-2.4, -3, -FALLEN, -3.5), (2.4, 3, FALLEN, 3.5), 2, 500, lambda u: 0.1 * u - 0.05, push
)


def draw_rows(key: Array, count: int) -> Array:
    """For each step: two numbers to act by, and four to start an episode with."""
    return uniforms(key, 6 * count).reshape(count, 6)


def go_on(task: Task, s: Array, t: Array, terminated: Array, u: Array) -> tuple[Array, Array]:
    """The state and time of the next step, which may begin an episode."""
    ended = terminated | (t + 1 == task.cap)
    return jnp.where(ended, task.start(u[2:]), s), jnp.where(ended, 0, t + 1)


def workload(init: Callable, step: Callable, draw: Callable, value: Callable) -> Workload:
    """The budget is in steps, so each one counts as an episode."""
    advance = scan_steps(lambda *given: (*step(*given[:3]), True), draw)
    return Workload(1, STEPS, init, advance, lambda w: {"values": rounded(jax.vmap(value)(w))})


# ---- The methods ----


def one_hot_td(states: int, hidden: list[int]) -> Workload:
    """TD(0) on the walk, as in Coursera's assignment."""
    start = (states - 1) // 2

    def step(net: Learner, s: Array, jump: Array) -> tuple[Learner, Array]:
        ended = (s + jump < 0) | (s + jump >= states)
        s_next, units = jnp.where(ended, start, s + jump), forward(net, s, False)
        target = jnp.where(ended, jnp.sign(jump), forward(net, s_next, False)[-1])
        return ascend(net, units, target - units[-1], False, 1e-4), s_next

    def values(net: Learner) -> Array:
        return jnp.concatenate([forward(net, jnp.int64(s), False)[-1] for s in (49, 249, 449)])

    return workload(
        lambda key: (new_learner(key, [states, *hidden, 1], he), jnp.int64(start)),
        step,
        draw_jumps,
        values,
    )


def control(method: str, task: Task, hidden: list[int], tanh: bool) -> Workload:
    """Sarsa, expected Sarsa or Q-learning, all ε-greedy."""

    def choose(q: Array, u: Array) -> Array:
        return jnp.where(u[0] < EPSILON, (u[1] * task.actions).astype(jnp.int64), q.argmax())

    def step(net: Learner, env: Tree, u: Array) -> tuple[Learner, Tree]:
        s, t, a = env
        units = forward(net, task.scaled(s), tanh)
        if method == "sarsa":  # which chose already, unless this is an episode's first step
            a = jnp.where(t == 0, choose(units[-1], u[2:] * 1024 % 1), a)
        else:
            a = choose(units[-1], u)
        s_next, r, terminated = task.move(s, a)
        q = forward(net, task.scaled(s_next), tanh)[-1]
        a_next = choose(q, u)
        ahead = {
            "sarsa": get(q, a_next),
            "q_learning": q.max(),
            "expected_sarsa": (1 - EPSILON) * q.max() + EPSILON * q.mean(),
        }[method]
        errors = r + jnp.where(terminated, 0.0, GAMMA * ahead) - units[-1]
        net = ascend(net, units, jnp.where(jnp.arange(task.actions) == a, errors, 0.0), tanh)
        return net, (*go_on(task, s_next, t, terminated, u), a_next)

    def init(key: Array) -> tuple[Learner, Tree]:
        net = new_learner(key, [len(task.low), *hidden, task.actions])
        return net, (task.start(uniforms(key, 4)), jnp.int64(0), jnp.int64(0))

    def start_value(net: Learner) -> Array:
        return forward(net, task.scaled(task.start(jnp.full(4, 0.5))), tanh)[-1].max()

    return workload(init, step, draw_rows, start_value)


def actor_critic(task: Task, hidden: list[int], tanh: bool) -> Workload:
    """One-step, with a softmax policy and without the factor γᵗ."""

    def step(nets: Tree, env: Tree, u: Array) -> tuple[Tree, Tree]:
        (actor, critic), (s, t) = nets, env
        h, v = (forward(net, task.scaled(s), tanh) for net in nets)
        pi = jax.nn.softmax(h[-1])
        a = sum((u[0] >= pi[: b + 1].sum()).astype(jnp.int64) for b in range(task.actions - 1))
        s_next, r, terminated = task.move(s, a)
        ahead = GAMMA * forward(critic, task.scaled(s_next), tanh)[-1]
        delta = r + jnp.where(terminated, 0.0, ahead) - v[-1]
        actor = ascend(actor, h, delta * ((jnp.arange(task.actions) == a) - pi), tanh)
        return (actor, ascend(critic, v, delta, tanh)), go_on(task, s_next, t, terminated, u)

    def init(key: Array) -> tuple[Tree, Tree]:
        nets = tuple(
            new_learner(own, [len(task.low), *hidden, outputs])
            for own, outputs in zip(jax.random.split(key), (task.actions, 1), strict=True)
        )
        return nets, (task.start(uniforms(key, 4)), jnp.int64(0))

    def start_value(nets: Tree) -> Array:
        return forward(nets[1], task.scaled(task.start(jnp.full(4, 0.5))), tanh)[-1][0]

    return workload(init, step, draw_rows, start_value)


WORKLOADS = {
    "N1": lambda: one_hot_td(500, [100]),
    "N2": lambda: control("sarsa", CAR, [64, 64], tanh=False),
    "N3": lambda: control("q_learning", POLE, [128, 128], tanh=False),
    "N4": lambda: actor_critic(POLE, [64, 64], tanh=False),
    "N5": lambda: control("expected_sarsa", CAR, [32, 32, 32], tanh=True),
}

if __name__ == "__main__":
    os.environ["XLA_FLAGS"] = "--xla_cpu_prefer_vector_width=512"
    main(WORKLOADS)
