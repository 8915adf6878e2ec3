"""The four assignments of the University of Alberta's Coursera course 3."""

from tilewalk_core.presets.base import Preset

SHORTER_WALK = {"kind": "random_walk", "states": 500}
PENDULUM_TILES = {"kind": "tiles", "tilings": 32, "tiles": 8, "wrap": [True, False]}

PRESETS = (
    Preset(
        "coursera-aggregation",
        "TD(0) with state aggregation on the 500-state walk. The course's own answer key is 2% "
        "low, because its μ sums to 0.959.",
        {
            "name": "Coursera: state aggregation",
            "environment": SHORTER_WALK,
            "approximator": {"kind": "aggregation", "groups": 10},
            "algorithm": {"kind": "td", "alpha": 0.01},
            "episodes": 2000,
            "runs": 50,
            "record_every": 10,
            "metrics": ["rmsve"],
            "sweep": {"algorithm.alpha": [0.01, 0.05, 0.1]},
        },
    ),
    Preset(
        "coursera-network",
        "TD(0) with a network of 100 ReLU units and Adam on the 500-state walk.",
        {
            "name": "Coursera: neural network",
            "environment": SHORTER_WALK,
            "approximator": {
                "kind": "mlp",
                "hidden": [100],
                "input": "one_hot",
                "initial_weights": {"kind": "he"},
            },
            "algorithm": {
                "kind": "td",
                "alpha": 0.001,
                "optimizer": {"kind": "adam", "epsilon": 1e-4},
            },
            "episodes": 1000,
            "runs": 20,
            "record_every": 10,
            "metrics": ["rmsve"],
        },
    ),
    Preset(
        "coursera-mountain-car",
        "Sarsa on Mountain Car with three tile codings of about the same size.",
        {
            "name": "Coursera: Mountain Car",
            "environment": {"kind": "mountain_car", "goal_reward": 0},
            "approximator": {"kind": "tiles"},
            "algorithm": {"kind": "sarsa", "alpha": "0.5/8", "epsilon": 0},
            "episodes": 100,
            "runs": 20,
            "max_steps": 15_000,
            "metrics": ["steps"],
            "sweep": [
                {
                    "approximator.tilings": tilings,
                    "approximator.tiles": tiles,
                    "algorithm.alpha": f"0.5/{tilings}",
                }
                for tilings, tiles in ((2, 16), (32, 4), (8, 8))
            ],
        },
    ),
    Preset(
        "coursera-pendulum",
        "Average-reward actor–critic with a softmax policy swings the pendulum up and holds it.",
        {
            "name": "Coursera: pendulum",
            "environment": {"kind": "pendulum"},
            "approximator": PENDULUM_TILES,
            "algorithm": {
                "kind": "actor_critic",
                "alpha": "0.25/32",
                "critic": {"approximator": PENDULUM_TILES, "alpha": "2/32"},
                "beta": "2^-6",
            },
            "steps": 20_000,
            "runs": 50,
        },
    ),
)
