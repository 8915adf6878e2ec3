"""Returns, from the rewards on a path."""

from tilewalk_core.arrays import Floats
from tilewalk_core.compiled.parts import step, unsigned
from tilewalk_core.running.path import Path


@step
def fill_returns(path: Path, T: int, gamma: float, returns: Floats) -> Floats:
    """Gₜ = Rₜ₊₁ + γGₜ₊₁ (3.9) for t < T. A truncated episode has only the rewards seen."""
    G = 0.0
    if gamma == 1:  # spares a multiplication that each step would wait for
        for t in range(T - 1, -1, -1):
            G = returns[unsigned(t)] = path.reward(t + 1) + G
    else:
        for t in range(T - 1, -1, -1):
            G = returns[unsigned(t)] = path.reward(t + 1) + gamma * G
    return returns


@step
def discounted_rewards(path: Path, t: int, n: int, gamma: float) -> tuple[float, float]:
    """Rₜ₊₁ + γRₜ₊₂ + … + γⁿ⁻¹Rₜ₊ₙ, and γⁿ, for n ≥ 1."""
    total, discount = path.reward(t + 1), gamma
    for k in range(2, n + 1):
        total += discount * path.reward(t + k)
        discount *= gamma
    return total, discount
