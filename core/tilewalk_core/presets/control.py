"""The figures of chapters 10 and 11: control with approximation, and off-policy methods."""

from tilewalk_core.presets.baird import BAIRD_APPROXIMATOR, BAIRD_BEHAVIOUR, BAIRD_TARGET
from tilewalk_core.presets.base import Preset

MOUNTAIN_CAR = {
    "environment": {"kind": "mountain_car"},
    "approximator": {"kind": "tiles", "tilings": 8, "tiles": 8},
    "algorithm": {"kind": "sarsa", "alpha": "0.5/8", "epsilon": 0},
    "runs": 100,
    "metrics": ["steps"],
}
BAIRD = {
    "environment": {"kind": "baird"},
    "approximator": BAIRD_APPROXIMATOR,
    "policy": BAIRD_TARGET,
    "steps": 1000,
    "snapshots": list(range(0, 1001, 10)),
    "metrics": ["rmsve"],
}


def step_size_study(field: str, largest: dict[float, float]) -> list[dict[str, object]]:
    """For each value of the algorithm's `field`, 8α from 0.2 to its `largest`, by 0.2."""
    return [
        {f"algorithm.{field}": value, "algorithm.alpha": f"{k / 5:g}/8"}
        for value, last in largest.items()
        for k in range(1, round(5 * last) + 1)
    ]


PRESETS = (
    Preset(
        "figure-10.1",
        "One run of Sarsa on Mountain Car; the cost-to-go is the negative of its values at the "
        "snapshots. The book gives no α.",
        MOUNTAIN_CAR
        | {
            "name": "Figure 10.1",
            "algorithm": {"kind": "sarsa", "alpha": "0.3/8", "epsilon": 0},
            "episodes": 9000,
            "runs": 1,
            "snapshots": [1, 12, 104, 1000],
        },
    ),
    Preset(
        "figure-10.2",
        "Semi-gradient Sarsa on Mountain Car, with three step sizes.",
        MOUNTAIN_CAR
        | {
            "name": "Figure 10.2",
            "episodes": 500,
            "sweep": {"algorithm.alpha": ["0.1/8", "0.2/8", "0.5/8"]},
        },
    ),
    Preset(
        "figure-10.3",
        "On Mountain Car, 8-step Sarsa learns faster than one-step Sarsa, and ends better.",
        MOUNTAIN_CAR
        | {
            "name": "Figure 10.3",
            "episodes": 500,
            "sweep": [
                {"algorithm.n": 1, "algorithm.alpha": "0.5/8"},
                {"algorithm.n": 8, "algorithm.alpha": "0.3/8"},
            ],
        },
    ),
    Preset(
        "figure-10.4",
        "Early learning on Mountain Car by α and n: n = 4 is best. Each curve stops about where "
        "the book's does, and episodes are cut at 5000 steps, which the book does not give.",
        MOUNTAIN_CAR
        | {
            "name": "Figure 10.4",
            "episodes": 50,
            "max_steps": 5000,
            "sweep": step_size_study("n", {1: 1.6, 2: 1.6, 4: 1.4, 8: 1.0, 16: 0.6}),
        },
    ),
    Preset(
        "figure-10.5",
        "Differential Sarsa learns whom to serve in the access-control task. The best average "
        "reward is 2.75, or 2.65 with ε; the book's R̄ of 2.31 is one noisy estimate.",
        {
            "name": "Figure 10.5",
            "environment": {"kind": "access_control"},
            "approximator": {"kind": "tabular"},
            "algorithm": {"kind": "differential_sarsa", "alpha": 0.01, "beta": 0.01},
            "steps": 2_000_000,
        },
    ),
    Preset(
        "figure-11.2",
        "On Baird's counterexample the weights grow without bound, under off-policy TD and even "
        "under dynamic programming. The snapshots hold their course.",
        BAIRD
        | {
            "name": "Figure 11.2",
            "algorithm": {"kind": "td", "alpha": 0.01, "behaviour": BAIRD_BEHAVIOUR},
            "sweep": {"algorithm.kind": ["td", "semi_gradient_dp"]},
        },
    ),
    Preset(
        "figure-11.5",
        "TDC stays bounded on Baird's counterexample, with sampled and with expected updates.",
        BAIRD
        | {
            "name": "Figure 11.5",
            "algorithm": {
                "kind": "tdc",
                "alpha": 0.005,
                "beta": 0.05,
                "behaviour": BAIRD_BEHAVIOUR,
            },
            "sweep": {"algorithm.expected": [False, True]},
        },
    ),
)
