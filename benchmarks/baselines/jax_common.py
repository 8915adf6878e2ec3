"""What the JAX peers share: loops over runs and blocks, the 1000-state walk, and the timing.

Written for JAX 0.10.2. A peer is a module that calls `main` with its workloads:

    python -m benchmarks.baselines.jax_workloads W2 [--mode map|vmap] [--runs N] [--episodes N]

It prints one JSON line. Everything is float64, runs are independent, and the weights are updated
once for every step, as in the book's pseudocode. ``seconds`` is the median process CPU time of the
compiled program and includes drawing random numbers; ``compile_seconds`` (tracing, lowering and
compiling) is reported separately. Pin the process to one core (``taskset -c 1``) for comparable
figures. No learning curve is computed: the figures cover simulation and learning only.

What makes it fast on a CPU:

* Random numbers are drawn a block at a time, outside the step loop.
* XLA normally dispatches each operation of a loop body separately. It compiles
  a loop into one native function only if the loop is "small" and holds no
  scatter, so the size threshold is raised (``--stock-xla`` leaves it alone)
  and sparse updates use ``dynamic_update_slice``.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

jax.config.update("jax_enable_x64", True)

# XLA reads its flags when the backend starts, so no array is built at import time.
WHOLE_LOOP_FLAG = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"

TD_BLOCK = 2048  # steps simulated per block of random numbers
MC_BLOCK = 32768  # random numbers per block for the Monte Carlo methods
MAX_EPISODE = 4096  # a Monte Carlo run that overflows this is stopped and counted

Tree = Any  # an arbitrary pytree of arrays


class Run(NamedTuple):
    """Everything one independent run carries from block to block."""

    weights: Tree
    env: Tree
    episodes: Array
    steps: Array
    truncated: Array


@dataclass(frozen=True)
class Workload:
    runs: int
    episodes: int
    init: Callable[[Array], tuple[Tree, Tree]]  # key -> (weights, env)
    advance: Callable[[Run, Array, int], Run]  # (run, key, episode budget) -> run
    sanity: Callable[[Tree], dict[str, Any]]  # final weights of all runs -> figures
    configs: int = 1  # how many configs of a sweep learn from each step


def unfinished(run: Run, budget: int) -> Array:
    return (run.episodes < budget) & (run.truncated == 0)


def get(array: Array, index: Array) -> Array:
    """``array[index]`` for a non-negative scalar index."""
    return lax.dynamic_index_in_dim(array, index, keepdims=False, allow_negative_indices=False)


def put(array: Array, index: Array, value: Array) -> Array:
    """``array.at[index].set(value)`` without a scatter."""
    return lax.dynamic_update_index_in_dim(array, value, index, 0, allow_negative_indices=False)


def uniforms(key: Array, count: int) -> Array:
    """Uniform float64 numbers in [0, 1) with 32 random bits each."""
    return jax.random.bits(key, (count,), jnp.uint32) * 2.0**-32


def lane_sum(values: Array, width: int) -> Array:
    """Sum in ``width`` parallel lanes, which is faster than one long chain of additions."""
    first, *rest = (values[i : i + width] for i in range(0, len(values), width))
    return sum(rest, first).sum()


def rounded(values: Any) -> Any:
    return np.round(np.asarray(values), 5).tolist()


def scan_steps(
    step: Callable[[Tree, Tree, Array, Array], tuple[Tree, Tree, Array]],
    draw: Callable[[Array, int], Array],
) -> Callable[[Run, Array, int], Run]:
    """Scan an auto-resetting step over one block; a finished run stops learning."""

    def advance(run: Run, key: Array, budget: int) -> Run:
        def body(run: Run, noise: Array) -> tuple[Run, None]:
            live = run.episodes < budget
            weights, env, done = step(run.weights, run.env, noise, live)
            episodes, steps = run.episodes + (done & live), run.steps + live
            return Run(weights, env, episodes, steps, run.truncated), None

        return lax.scan(body, run, draw(key, TD_BLOCK))[0]

    return advance


def loop_episodes(
    episode: Callable[[Tree, Array, Array, Array], tuple[Tree, Array, Array, Array]],
    draw: Callable[[Array, int], Array],
) -> Callable[[Run, Array, int], Run]:
    """Play whole episodes while the block can still supply the longest allowed one."""

    def advance(run: Run, key: Array, budget: int) -> Run:
        noise = draw(key, MC_BLOCK)

        def more(run_: Run) -> Array:
            has_room = run_.steps - run.steps + MAX_EPISODE <= MC_BLOCK
            return unfinished(run_, budget) & has_room

        def body(run_: Run) -> Run:
            cursor = run_.steps - run.steps
            weights, buffer, length, ended = episode(run_.weights, run_.env, noise, cursor)
            return Run(
                weights, buffer, run_.episodes + 1, run_.steps + length, run_.truncated + ~ended
            )

        return lax.while_loop(more, body, run)

    return advance


# ---- The 1000-state random walk (Example 9.1); states are 0..999 here ----

N_STATES = 1000
START = 499


def draw_jumps(key: Array, count: int) -> Array:
    """Jumps uniform on -100..-1 and 1..100."""
    jump = (uniforms(key, count) * 200).astype(jnp.int64) - 100
    return jump + (jump >= 0)


def walk_ended(state: Array) -> Array:
    return (state < 0) | (state >= N_STATES)


def walk_reward(final_state: Array) -> Array:
    return jnp.where(final_state < 0, -1.0, 1.0)


# ---- Running and timing ----


def experiment(workload: Workload, episodes: int, mode: str) -> Callable[[Array], Run]:
    """Build the function that maps one key per run to the finished runs."""

    def one_run(key: Array) -> Run:
        def block(carry: tuple[Run, Array]) -> tuple[Run, Array]:
            run, index = carry
            return workload.advance(run, jax.random.fold_in(key, index), episodes), index + 1

        zero = jnp.int64(0)
        run = Run(*workload.init(jax.random.fold_in(key, 0)), zero, zero, zero)
        return lax.while_loop(lambda c: unfinished(c[0], episodes), block, (run, jnp.int32(1)))[0]

    return jax.vmap(one_run) if mode == "vmap" else lambda keys: lax.map(one_run, keys)


def main(workloads: Mapping[str, Callable[[], Workload]]) -> None:
    parser = argparse.ArgumentParser(description="Time one workload and print a JSON line.")
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("--mode", choices=("map", "vmap"), default="map")
    parser.add_argument("--runs", type=int)
    parser.add_argument("--episodes", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--prng", default="philox2x32")
    parser.add_argument("--stock-xla", action="store_true", help="keep XLA's default flags")
    args = parser.parse_args()
    if not args.stock_xla:
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {WHOLE_LOOP_FLAG}".strip()

    workload = workloads[args.workload]()
    runs, episodes = args.runs or workload.runs, args.episodes or workload.episodes
    keys = jax.random.split(jax.random.key(args.seed, impl=args.prng), runs)

    started = time.process_time()
    compiled = jax.jit(experiment(workload, episodes, args.mode)).lower(keys).compile()
    compile_seconds = time.process_time() - started

    timings = []
    for _ in range(args.repeats):
        started = time.process_time()
        result = jax.block_until_ready(compiled(keys))
        timings.append(time.process_time() - started)

    steps, seconds = int(result.steps.sum()) * workload.configs, statistics.median(timings)
    report = {
        "workload": args.workload,
        "mode": args.mode,
        "runs": runs,
        "episodes": episodes,
        "steps": steps,
        "seconds": round(seconds, 4),
        "steps_per_second": round(steps / seconds),
        "compile_seconds": round(compile_seconds, 3),
        "stopped_runs": int(result.truncated.sum()),
        "sanity": workload.sanity(result.weights),
        "jax": jax.__version__,
    }
    print(json.dumps(report))
