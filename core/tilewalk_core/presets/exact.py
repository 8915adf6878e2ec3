"""The figures that are solved, not learned."""

from tilewalk_core.presets.base import Preset

PRESETS = (
    Preset(
        "example-13.1",
        "The short corridor's J against Pr(right). Both ε-greedy policies fall far short of the "
        "best stochastic one.",
        {
            "name": "Example 13.1",
            "environment": {"kind": "short_corridor"},
            "curve": {"action": "right", "epsilon": 0.1},
        },
        "analysis",
    ),
)
