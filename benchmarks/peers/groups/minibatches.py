"""DQN and PPO on the cart-pole, with a 64 × 64 network in 32-bit floats."""

import json

from benchmarks.peers.rows import Row, program

DQN = {
    "kind": "dqn",
    "epsilon": {"kind": "linear", "start": 1.0, "end": 0.05, "over": 10_000, "per": "step"},
    **{"memory": 100_000, "learning_starts": 1000, "batch_size": 64, "update_every": 4},
    **{"target_every": 100, "tau": 1, "double": False},
}
PPO = {"kind": "ppo", "rollout": 512, "epochs": 4, "batch_size": 128}
PPO |= {"clip": 0.2, "lambda": 0.95, "entropy": 0.01, "max_gradient_norm": 0.5}


def row(name, algorithm, alpha, activation, runs, steps, target):
    rate = {"alpha": {"kind": "linear", "start": alpha, "over": steps}}
    spec = {
        "environment": {"kind": "cart_pole"},
        "approximator": {"kind": "mlp", "hidden": [64, 64], "activation": activation},
        "algorithm": algorithm | rate | ({"critic": rate} if algorithm is PPO else {}),
    } | {"gamma": 0.99, "steps": steps, "runs": runs}
    title = (
        f"{algorithm['kind'].upper()}, {activation}, {'one run' if runs == 1 else 'eight seeds'}"
    )
    peer = program("benchmarks.baselines.rejax_baseline", json.dumps(spec))
    return Row(name, title, spec, peer, target)


PEER = "Rejax"
ROWS = [
    row("D1", DQN, 0.01, "relu", runs=1, steps=102_400, target=2),
    row("D8", DQN, 0.01, "relu", runs=8, steps=25_600, target=1.5),
    row("P1", PPO, 0.005, "tanh", runs=1, steps=204_800, target=2),
    row("P8", PPO, 0.005, "tanh", runs=8, steps=51_200, target=1.5),
]
