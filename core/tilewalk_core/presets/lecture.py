"""The figures of §9.0–9.5.4 and §13.0–13.3, and the tabular examples that lead up to them."""

import math

from tilewalk_core.presets.base import Preset

WALK = {"kind": "random_walk"}
TEN_GROUPS = {"kind": "aggregation", "groups": 10}
CORRIDOR = {"kind": "short_corridor"}
MOSTLY_LEFT = {
    "kind": "aggregation",
    "groups": 1,
    "initial_weights": [math.log(19) / 2, -math.log(19) / 2],  # Pr(right) = 0.05
}
TABULAR = {"kind": "tabular"}
STEP_SIZES = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0]
N_STEP_STUDY = {
    "algorithm": {"kind": "td", "alpha": 0.4},
    "episodes": 10,
    "runs": 100,
    "metrics": ["rmse"],
    "sweep": {"algorithm.n": [2**k for k in range(10)], "algorithm.alpha": STEP_SIZES},
}
LONG_MONTE_CARLO = {
    "environment": WALK,
    "algorithm": {"kind": "gradient_mc", "alpha": 1e-4},
    "episodes": 5000,
    "runs": 30,
    "metrics": ["rmsve"],
}


def _intervals(width: float, active: int) -> dict[str, object]:
    """Evenly spaced, and reaching past the ends so that every point lies in `active` of them."""
    spacing = width / active
    gaps = math.ceil(round((1 + width) / spacing, 9)) - 1
    return {
        "approximator.width": width,
        "approximator.fields": gaps + 1,
        "approximator.margin": round((gaps * spacing - 1) / 2, 12),
        "algorithm.alpha": f"0.2/{active}",
    }


PRESETS = (
    Preset(
        "example-6.2",
        "TD(0) learns the five-state walk faster than Monte Carlo.",
        {
            "name": "Example 6.2",
            "environment": WALK | {"states": 5, "max_jump": 1, "left_reward": 0},
            "approximator": TABULAR | {"initial_weights": 0.5},
            "algorithm": {"kind": "td", "alpha": 0.1},
            "episodes": 100,
            "runs": 100,
            "metrics": ["rmse"],
            "sweep": [
                {"algorithm.kind": kind, "algorithm.alpha": alpha}
                for kind, alphas in (
                    ("td", (0.05, 0.1, 0.15)),
                    ("gradient_mc", (0.01, 0.02, 0.03, 0.04)),
                )
                for alpha in alphas
            ],
        },
    ),
    Preset(
        "example-6.5",
        "Sarsa in the windy gridworld, where the shortest path has 15 steps. "
        "The book shows one run.",
        {
            "name": "Example 6.5",
            "environment": {"kind": "windy_gridworld"},
            "approximator": TABULAR,
            "algorithm": {"kind": "sarsa", "alpha": 0.5, "epsilon": 0.1},
            "episodes": 300,
            "runs": 30,
            "metrics": ["steps"],
        },
    ),
    Preset(
        "example-6.6",
        "On the cliff, Q-learning finds the best path and Sarsa earns more. The book gives no α.",
        {
            "name": "Example 6.6",
            "environment": {"kind": "cliff_walking"},
            "approximator": TABULAR,
            "algorithm": {"kind": "sarsa", "alpha": 0.5, "epsilon": 0.1},
            "episodes": 500,
            "runs": 100,
            "sweep": {"algorithm.kind": ["sarsa", "q_learning"]},
        },
    ),
    Preset(
        "figure-7.2",
        "Tabular n-step TD on the 19-state walk: an intermediate n is best.",
        {
            "name": "Figure 7.2",
            "environment": WALK | {"states": 19, "max_jump": 1},
            "approximator": TABULAR,
            **N_STEP_STUDY,
        },
    ),
    Preset(
        "figure-9.1",
        "Gradient Monte Carlo with state aggregation on the 1000-state walk.",
        {
            "name": "Figure 9.1",
            "environment": WALK,
            "approximator": TEN_GROUPS,
            "algorithm": {"kind": "gradient_mc", "alpha": 2e-5},
            "episodes": 100_000,
        },
    ),
    Preset(
        "figure-9.2-left",
        "Semi-gradient TD(0) settles further from the true values. The book gives no α.",
        {
            "name": "Figure 9.2 (left)",
            "environment": WALK,
            "approximator": TEN_GROUPS,
            "algorithm": {"kind": "td", "alpha": 2e-4},
            "episodes": 100_000,
        },
    ),
    Preset(
        "figure-9.2-right",
        "n-step TD with 20 groups on the 1000-state walk behaves like the tabular case.",
        {
            "name": "Figure 9.2 (right)",
            "environment": WALK,
            "approximator": {"kind": "aggregation", "groups": 20},
            **N_STEP_STUDY,
        },
    ),
    Preset(
        "figure-9.5",
        "The Fourier basis against polynomials, under gradient Monte Carlo.",
        {
            "name": "Figure 9.5",
            "approximator": {"kind": "polynomial", "order": 5},
            **LONG_MONTE_CARLO,
            "sweep": [
                {"approximator.kind": kind, "approximator.order": order, "algorithm.alpha": alpha}
                for kind, alpha in (("polynomial", 1e-4), ("fourier", 5e-5))
                for order in (5, 10, 20)
            ],
        },
    ),
    Preset(
        "figure-9.8",
        "The width of coarse features shapes early learning, and hardly the final fit. "
        "The book gives neither the widths nor where the wave rises and falls.",
        {
            "name": "Figure 9.8",
            "environment": {"kind": "square_wave"},
            "approximator": {"kind": "coarse"},
            "algorithm": {"kind": "supervised", "alpha": "0.2/8"},
            "episodes": 10_240,
            "snapshots": [10, 40, 160, 640, 2560, 10_240],
            "metrics": [],
            "sweep": [_intervals(0.08, 4), _intervals(0.2, 8), _intervals(0.57, 18)],
        },
    ),
    Preset(
        "figure-9.10",
        "Fifty tilings against one, each tile 200 states wide.",
        {
            "name": "Figure 9.10",
            "approximator": {"kind": "tiles", "tilings": 1, "tiles": 5},
            **LONG_MONTE_CARLO,
            "sweep": [
                {"approximator.tilings": 1, "algorithm.alpha": 1e-4},
                {"approximator.tilings": 50, "algorithm.alpha": "1e-4/50"},
            ],
        },
    ),
    Preset(
        "figure-13.1",
        "REINFORCE on the short corridor. The book gives neither the starting policy, "
        "Pr(right) = 0.05, nor the cap of 1000 steps.",
        {
            "name": "Figure 13.1",
            "environment": CORRIDOR,
            "approximator": MOSTLY_LEFT,
            "algorithm": {"kind": "reinforce", "alpha": "2^-13"},
            "episodes": 1000,
            "runs": 100,
            "snapshots": [5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 400, 600, 800],
            "sweep": {"algorithm.alpha": ["2^-12", "2^-13", "2^-14"]},
        },
    ),
)
