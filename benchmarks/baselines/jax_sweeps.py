"""Prediction sweeps on the 1000-state walk, in which all the configs learn from one episode.

The configs lie along the last axis of the weights, so each update is a few whole vectors.
"""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from benchmarks.baselines.jax_common import (
    MAX_EPISODE,
    N_STATES,
    START,
    Tree,
    Workload,
    draw_jumps,
    get,
    loop_episodes,
    main,
    put,
    rounded,
    scan_steps,
    walk_ended,
    walk_reward,
)
from benchmarks.peers.groups.sweeps import LAMBDAS, NS, SWEEPS


def settings(name: str) -> tuple[int, int, np.ndarray]:
    spec = SWEEPS[name]
    return spec["runs"], spec["episodes"], np.array(spec["sweep"]["algorithm.alpha"])


def group(state: Array, groups: int = 10) -> Array:
    return lax.div(state, jnp.int64(N_STATES // groups))


def last_config(w: Array) -> dict:
    return {"mean_weights_of_last_config": rounded(w.mean(0)[..., -1])}


def one_step(name: str, size: int, value: Callable, update: Callable, late: bool) -> Workload:
    """TD(0). `update(w, state, change)` adds the change of each config along the features.

    If `late`, that is done at the start of the next step, which is quicker for sparse features.
    """
    runs, episodes, alpha = settings(name)

    def step(w: Array, env: Tree, jump: Array, live: Array) -> tuple[Array, Tree, Array]:
        state, last, change = env
        w = update(w, last, change) if late else w
        after = state + jump
        done = walk_ended(after)
        after_or_start = jnp.where(done, START, after)
        target = jnp.where(done, walk_reward(after), value(w, after_or_start))
        change = jnp.where(live, 1.0, 0.0) * alpha * (target - value(w, state))
        if late:
            return w, (after_or_start, state, change), done
        return update(w, state, change), (after_or_start, *env[1:]), done

    def init(key: Array) -> tuple[Tree, Tree]:
        start = jnp.int64(START)
        return jnp.zeros((size, len(alpha))), (start, start, jnp.zeros(len(alpha)))

    return Workload(runs, episodes, init, scan_steps(step, draw_jumps), last_config, len(alpha))


def groups() -> Workload:
    def value(w: Array, state: Array) -> Array:
        return get(w, group(state))

    def update(w: Array, state: Array, change: Array) -> Array:
        return put(w, group(state), value(w, state) + change)

    return one_step("S1", 10, value, update, late=True)


def fourier() -> Workload:
    scaled = np.arange(1, N_STATES + 1) / N_STATES
    table = jnp.asarray(np.cos(np.pi * np.outer(scaled, np.arange(6))))

    def value(w: Array, state: Array) -> Array:
        x = get(table, state)
        first, *rest = (x[i] * w[i] for i in range(6))
        return sum(rest, first)

    def update(w: Array, state: Array, change: Array) -> Array:
        return w + get(table, state)[:, None] * change

    return one_step("S4", 6, value, update, late=False)


def tiles() -> Workload:
    """Five tilings of width 200, offset by 40. The active tiles are one slice of the weights."""

    def active(w: Array, state: Array) -> Array:
        return lax.dynamic_slice_in_dim(w, group(state, 25), 5, allow_negative_indices=False)

    def value(w: Array, state: Array) -> Array:
        first, *rest = (get(w, group(state, 25) + k) for k in range(5))
        return sum(rest, first)

    def update(w: Array, state: Array, change: Array) -> Array:
        moved, first = active(w, state) + change, group(state, 25)
        return lax.dynamic_update_slice_in_dim(w, moved, first, 0, allow_negative_indices=False)

    return one_step("S5", 29, value, update, late=True)


def traces() -> Workload:
    """TD(λ) with accumulating traces."""
    runs, episodes, alphas = settings("S2")
    alpha, lambda_ = np.tile(alphas, len(LAMBDAS)), np.repeat(LAMBDAS, len(alphas))

    def step(w: Array, env: Tree, jump: Array, live: Array) -> tuple[Array, Tree, Array]:
        state, z, decay = env
        after = state + jump
        done = walk_ended(after)
        after_or_start = jnp.where(done, START, after)
        ahead = jnp.where(done, 0.0, 1.0) * get(w, group(after_or_start))
        target = jnp.where(done, walk_reward(after), 0.0) + ahead
        change = jnp.where(live, 1.0, 0.0) * alpha * (target - get(w, group(state)))
        z = decay * lambda_ * z + (jnp.arange(10) == group(state))[:, None]
        change, z = lax.optimization_barrier((change, z))
        return w + change * z, (after_or_start, z, jnp.where(done, 0.0, 1.0)), done

    def init(key: Array) -> tuple[Tree, Tree]:
        zeros = jnp.zeros((10, len(alpha)))
        return zeros, (jnp.int64(START), zeros, jnp.float64(0))

    return Workload(runs, episodes, init, scan_steps(step, draw_jumps), last_config, len(alpha))


def n_steps() -> Workload:
    """n-step TD. The episode is played once, and then each n goes through it with all its α."""
    runs, episodes, alpha = settings("S3")

    def episode(ws: Tree, visited: Array, jumps: Array, cursor: Array) -> tuple:
        def move(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            t, state, visited = carry
            return t + 1, state + get(jumps, cursor + t), put(visited, t, group(state, 20))

        length, final, visited = lax.while_loop(
            lambda c: ~walk_ended(c[1]) & (c[0] < MAX_EPISODE),
            move,
            (jnp.int64(0), jnp.int64(START), visited),
        )

        def through(w: Array, n: int) -> Array:
            def learn(t: Array, w: Array) -> Array:
                here, ahead = get(visited, t), get(visited, t + n)
                target = jnp.where(t + n < length, get(w, ahead), walk_reward(final))
                return put(w, here, get(w, here) + alpha * (target - get(w, here)))

            return lax.fori_loop(0, length, learn, w)

        return tuple(map(through, ws, NS)), visited, length, walk_ended(final)

    def init(key: Array) -> tuple[Tree, Tree]:
        return (jnp.zeros((20, len(alpha))),) * len(NS), jnp.zeros(MAX_EPISODE, jnp.int64)

    advance, configs = loop_episodes(episode, draw_jumps), len(NS) * len(alpha)
    return Workload(runs, episodes, init, advance, lambda ws: last_config(ws[-1]), configs)


if __name__ == "__main__":
    main({"S1": groups, "S2": traces, "S3": n_steps, "S4": fourier, "S5": tiles})
