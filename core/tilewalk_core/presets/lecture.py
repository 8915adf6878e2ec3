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

PRESETS = (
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
            "sweep": {"algorithm.alpha": ["2^-12", "2^-13", "2^-14"]},
        },
    ),
)
