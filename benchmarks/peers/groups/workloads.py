"""The seven workloads that the JAX and C baselines also implement."""

import math

from benchmarks.peers.rows import Row, c_program, program

WALK = {"kind": "random_walk"}
GROUPS = {"kind": "aggregation", "groups": 10}
HALF_GAP = math.log(19) / 2  # Pr(right) = 0.05


def workload(environment, approximator, algorithm, runs, episodes):
    parts = {"environment": environment, "approximator": approximator, "algorithm": algorithm}
    return parts | {"runs": runs, "episodes": episodes}


WORKLOADS = {
    "W1": workload(WALK, GROUPS, {"kind": "gradient_mc", "alpha": 2e-5}, 1, 100_000),
    "W2": workload(WALK, GROUPS, {"kind": "td", "alpha": 2e-4}, 100, 1000),
    "W3": workload(
        WALK,
        {"kind": "tiles", "tilings": 50, "tiles": 5},
        {"kind": "gradient_mc", "alpha": "1e-4/50"},
        30,
        5000,
    ),
    "W4": workload(
        WALK, {"kind": "fourier", "order": 10}, {"kind": "gradient_mc", "alpha": 5e-5}, 30, 5000
    ),
    "W5": workload(
        {"kind": "short_corridor"},
        {"kind": "aggregation", "groups": 1, "initial_weights": [HALF_GAP, -HALF_GAP]},
        {"kind": "reinforce", "alpha": "2^-13"},
        100,
        1000,
    ),
    "W6": workload(
        {"kind": "mountain_car"},
        {"kind": "tiles", "tilings": 8, "tiles": 8},
        {"kind": "sarsa", "alpha": "0.5/8", "epsilon": 0},
        100,
        500,
    ),
    "W7": workload(WALK, {"kind": "mlp", "hidden": [100]}, {"kind": "td", "alpha": 1e-3}, 10, 1000),
}
TITLES = {
    "W1": "gradient MC, 10 groups",
    "W2": "TD(0), 10 groups",
    "W3": "gradient MC, 50 tilings",
    "W4": "gradient MC, Fourier order 10",
    "W5": "REINFORCE, corridor",
    "W6": "Sarsa, Mountain Car, 8 tilings",
    "W7": "TD(0), 1-100-1 network",
}

PEER = "JAX"
MEAN_TARGET = 2
ROWS = [
    Row(
        name,
        TITLES[name],
        spec,
        program("benchmarks.baselines.jax_workloads", name),
        target=1.5,
        through_http=True,
        others={"C": c_program("limit.c", name)},
    )
    for name, spec in WORKLOADS.items()
]
