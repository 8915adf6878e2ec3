"""One-step methods with a network and Adam, in 64-bit floats."""

from benchmarks.peers.rows import Row, program
from tilewalk_core.presets import PRESETS

STEPS = 16_384
ADAM = {"alpha": 0.001, "optimizer": {"kind": "adam"}}


def control(kind, environment, hidden, activation):
    network, algorithm = {"kind": "mlp", "hidden": hidden, "activation": activation}, ADAM
    if kind == "actor_critic":
        algorithm = ADAM | {"critic": ADAM | {"approximator": network}, "policy_discount": "none"}
    parts = {"approximator": network, "algorithm": {"kind": kind} | algorithm}
    return {"environment": {"kind": environment}, **parts, "gamma": 0.99, "steps": STEPS, "runs": 1}


COURSERA = {
    x: PRESETS["coursera-network"].spec[x] for x in ("environment", "approximator", "algorithm")
}
SPECS = {
    "N1 TD(0), coursera-network": COURSERA | {"steps": STEPS, "runs": 1, "metrics": ["steps"]},
    "N2 Sarsa, 64 × 64": control("sarsa", "mountain_car", [64, 64], "relu"),
    "N3 Q-learning, 128 × 128": control("q_learning", "cart_pole", [128, 128], "relu"),
    "N4 actor–critic, 64 × 64": control("actor_critic", "cart_pole", [64, 64], "relu"),
    "N5 expected Sarsa, 32 × 32 × 32, tanh": control(
        "expected_sarsa", "mountain_car", [32, 32, 32], "tanh"
    ),
}

PEER = "JAX"
ROWS = [
    Row(
        name,
        title,
        spec,
        program("benchmarks.baselines.jax_networks", name, "--repeats=1"),
        target=2,
    )
    for (name, title), spec in ((x.split(" ", 1), spec) for x, spec in SPECS.items())
]
