"""One-step actor–critic with tile coding and a softmax policy, in JAX. See `jax_common`.

The actor and the critic share their tiles, so one row holds a tile's three preferences and its
value, and a step reads each active row once for S and once for S′, and writes it once. Of the
forms tried, gathered reads with an unrolled loop of writes were quickest: a scatter, or `vmap` over
the runs, is four times as slow. The step budgets are whole blocks, so that no step is wasted.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from benchmarks.baselines.jax_common import Tree, Workload, get, main, put, scan_steps, uniforms

ACTIONS = CRITIC = 3
"""The critic's column follows the actions'."""


class Task(NamedTuple):
    low: tuple[float, float]
    high: tuple[float, float]
    wraps: tuple[bool, bool]
    start: Callable[[Array], Tree]  # a uniform number -> state
    move: Callable[[Tree, Array], tuple[Tree, Array, Array]]  # (S, A) -> (S′, R, terminated)


def swing(state: Tree, action: Array) -> tuple[Tree, Array, Array]:
    angle, speed = state
    speed += 0.05 * (action - 1 + 4.9 * jnp.sin(angle))
    angle += 0.05 * speed
    angle += math.tau * (jnp.where(angle < -math.pi, 1.0, 0.0) - (angle >= math.pi))
    too_fast = jnp.abs(speed) > math.tau
    angle, speed = jnp.where(too_fast, -math.pi, angle), jnp.where(too_fast, 0.0, speed)
    return (angle, speed), -jnp.abs(angle), jnp.bool_(False)


def drive(state: Tree, action: Array) -> tuple[Tree, Array, Array]:
    x, v = state
    v = jnp.clip(v + 0.001 * (action - 1) - 0.0025 * jnp.cos(3 * x), -0.07, 0.07)
    x = jnp.clip(x + v, -1.2, 0.5)
    return (x, jnp.where(x <= -1.2, 0.0, v)), jnp.float64(-1), x >= 0.5


PENDULUM = Task(
    (-math.pi, -math.tau),
    (math.pi, math.tau),
    (True, False),
    lambda u: (jnp.float64(-math.pi), jnp.float64(0)),
    swing,
)
MOUNTAIN_CAR = Task(
    (-1.2, -0.07), (0.5, 0.07), (False, False), lambda u: (-0.6 + 0.2 * u, jnp.float64(0)), drive
)


def actor_critic(
    task: Task, tilings: int, tiles: int, rates: tuple[float, float, float], runs: int, steps: int
) -> Workload:
    """`rates` are α and αʷ, both times the tilings, and β. Each step counts as an "episode"."""
    sides = [tiles + (not wraps) for wraps in task.wraps]
    alphas = np.array([rates[0]] * ACTIONS + [rates[1]]) / tilings

    def active(state: Tree) -> Array:
        k = row = np.arange(tilings, dtype=np.int32)
        for d, (x, low, high) in enumerate(zip(state, task.low, task.high, strict=True)):
            fine = ((x - low) * (tiles * tilings / (high - low))).astype(jnp.int32)
            cell = lax.div(fine + k * (2 * d + 1) % tilings, jnp.int32(tilings))
            if task.wraps[d]:
                cell = jnp.where(cell >= tiles, cell - tiles, cell)
            row = row * sides[d] + cell
        return lax.optimization_barrier(row.astype(jnp.uint32))

    def total(w: Array, index: Tree) -> Array:
        return w.at[index].get(mode="promise_in_bounds").sum(0)

    def step(w: Array, env: Tree, u: Array, live: Array) -> tuple[Array, Tree, Array]:
        state, rows, average, (last_rows, change) = env

        def add_change(k: Array, w: Array) -> Array:
            row = get(last_rows, k)
            return put(w, row, get(w, row) + change)

        # Written before anything is read, so that XLA updates the weights in place.
        w = lax.fori_loop(0, tilings, add_change, w, unroll=4)
        here = lax.optimization_barrier(total(w, rows))
        shares = jnp.exp(here[:ACTIONS] - jnp.maximum(jnp.maximum(here[0], here[1]), here[2]))
        shares = lax.optimization_barrier(shares)
        shares /= shares[0] + shares[1] + shares[2]
        action = (u >= shares[0]).astype(jnp.int64) + (u >= shares[0] + shares[1])
        after, reward, done = task.move(state, action)
        restart = task.start(u * 256 - jnp.floor(u * 256))
        after = tuple(jnp.where(done, a, b) for a, b in zip(restart, after, strict=True))
        after = lax.optimization_barrier(after)
        next_rows = active(after)
        ahead = jnp.where(done, 0.0, total(w, (next_rows, CRITIC)))
        delta = jnp.where(live, reward - average + ahead - here[CRITIC], 0.0)
        slopes = jnp.append((jnp.arange(ACTIONS) == action) - shares, 1.0)
        pending = rows, delta * alphas * slopes
        return w, (after, next_rows, average + rates[2] * delta, pending), jnp.bool_(True)

    def init(key: Array) -> tuple[Tree, Tree]:
        state = task.start(uniforms(key, 1)[0])
        env = state, active(state), jnp.float64(0), (active(state), jnp.zeros(ACTIONS + 1))
        return jnp.zeros((tilings * math.prod(sides), ACTIONS + 1)), env

    def sanity(weights: Array) -> dict[str, float]:
        start = active(task.start(jnp.float64(0.5)))
        return {"mean_start_value": float(weights[:, start, CRITIC].sum(1).mean())}

    return Workload(runs, steps, init, scan_steps(step, uniforms), sanity)


WORKLOADS = {
    "A1": lambda: actor_critic(PENDULUM, 32, 8, (0.25, 2, 2**-6), 50, 20_480),
    "A2": lambda: actor_critic(PENDULUM, 8, 12, (0.25, 1, 2**-6), 50, 20_480),
    "A3": lambda: actor_critic(MOUNTAIN_CAR, 32, 6, (0.02, 0.5, 0), 20, 51_200),
}

if __name__ == "__main__":
    main(WORKLOADS)
