"""Prediction sweeps, beside JAX programs that share each episode among the configs.

The peers record no curves, so these specs ask for a point only at the end of a run.
"""

import numpy as np

from benchmarks.peers.rows import Row, program

LAMBDAS = [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]
NS = [2, 4, 8, 16]
TD = {"kind": "td"}


def sweep(approximator, algorithm, runs, alphas, largest, **more):
    values = {f"algorithm.{name}": each for name, each in more.items()}
    values["algorithm.alpha"] = np.geomspace(largest / 100, largest, alphas).tolist()
    parts = {"approximator": approximator, "algorithm": algorithm, "sweep": values}
    length = {"runs": runs, "episodes": 1000, "record_every": 1000}
    return {"environment": {"kind": "random_walk"}} | parts | length


def groups(count):
    return {"kind": "aggregation", "groups": count}


SWEEPS = {
    "S1": sweep(groups(10), TD, 100, 64, 0.05),
    "S2": sweep(groups(10), {"kind": "td_lambda"}, 50, 8, 0.005, **{"lambda": LAMBDAS}),
    "S3": sweep(groups(20), TD, 100, 16, 0.05, n=NS),
    "S4": sweep({"kind": "fourier", "order": 5}, TD, 100, 32, 0.005),
    "S5": sweep({"kind": "tiles", "tilings": 5, "tiles": 5}, TD, 100, 32, 0.01),
}
TITLES = {
    "S1": "TD(0), 10 groups, 64 α",
    "S2": "TD(λ), 10 groups, 8 λ × 8 α",
    "S3": "n-step TD, 20 groups, 4 n × 16 α",
    "S4": "TD(0), Fourier order 5, 32 α",
    "S5": "TD(0), 5 tilings, 32 α",
}

PEER = "JAX"
ROWS = [
    Row(name, TITLES[name], spec, program("benchmarks.baselines.jax_sweeps", name), target=2)
    for name, spec in SWEEPS.items()
]
