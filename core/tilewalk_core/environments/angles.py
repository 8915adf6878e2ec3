"""Angles, for the environments that swing."""

import math

from tilewalk_core.jit.parts import step


@step
def wrapped(angle: float) -> float:
    """The same angle in [−π, π]."""
    turned = angle + math.pi
    if not 0 <= turned < math.tau:  # the remainder is slow, and would change nothing
        turned %= math.tau
    return turned - math.pi
