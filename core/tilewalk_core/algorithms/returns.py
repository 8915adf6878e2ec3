"""Returns, from the rewards on a path."""

from tilewalk_core.arrays import Floats
from tilewalk_core.compiled.parts import step, unsigned
from tilewalk_core.running.path import Path

LONGEST_TRACED_LOOK = 2000
"""Steps. Charging a trace this much for each step keeps it short enough for any n or λ."""

SHORT_WINDOW = 8
LAST_START, SPLIT, END = range(3)


@step
def fill_returns(path: Path, T: int, gamma: float, returns: Floats) -> None:
    """Gₜ = Rₜ₊₁ + γGₜ₊₁ (3.9) for t < T. A truncated episode has only the rewards seen."""
    G = 0.0
    if gamma == 1:  # spares a multiplication that each step would wait for
        for t in range(T - 1, -1, -1):
            G = returns[unsigned(t)] = path.reward(t + 1) + G
    else:
        for t in range(T - 1, -1, -1):
            G = returns[unsigned(t)] = path.reward(t + 1) + gamma * G


@step
def discounted_rewards(path: Path, t: int, n: int, gamma: float) -> tuple[float, float]:
    """Rₜ₊₁ + γRₜ₊₂ + … + γⁿ⁻¹Rₜ₊ₙ, and γⁿ, for n ≥ 1."""
    if n > SHORT_WINDOW:
        return _sliding_sum(path, t, t + n, gamma)
    total, discount = path.reward(t + 1), gamma
    for k in range(2, n + 1):
        total += discount * path.reward(t + k)
        discount *= gamma
    return total, discount


@step
def _sliding_sum(path: Path, t: int, end: int, gamma: float) -> tuple[float, float]:
    """The same at a constant cost per step, as t advances by one from call to call.

    The rewards up to a split are summed backward once, for every t, and those after it forward as
    they arrive. Nothing is subtracted, so no rounding builds up.
    """
    tails, times = path.tails, path.window
    ahead = len(tails) - 1
    if t != times[LAST_START] + 1 or t >= times[SPLIT]:
        total, discount = 0.0, 1.0
        for k in range(end - 1, t - 1, -1):
            total, discount = path.reward(k + 1) + gamma * total, gamma * discount
            tails[path.slot(k), 0], tails[path.slot(k), 1] = total, discount
        times[SPLIT], times[END], tails[ahead, 0], tails[ahead, 1] = end, end, 0.0, 1.0
    for k in range(times[END], end):
        tails[ahead, 0] += tails[ahead, 1] * path.reward(k + 1)
        tails[ahead, 1] *= gamma
    times[LAST_START], times[END] = t, end
    total, discount = tails[path.slot(t), 0], tails[path.slot(t), 1]
    return total + discount * tails[ahead, 0], discount * tails[ahead, 1]
