"""Solving v = r + Pv without subtraction (Grassmann, Taksar and Heyman, 1985).

A plain solve forms 1 − P(s, s) by subtracting, which for a nearly deterministic policy loses every
digit and can turn the worst J into the best. Here it is the sum of the other ways out of s.
"""

from tilewalk_core.base.arrays import Floats
from tilewalk_core.jit.parts import step


@step
def eliminate(chain: Floats, leaks: Floats, values: Floats) -> None:
    """Turn each of the first two rows of `values` from an r into its v.

    Each row of `chain` and its leak sum to 1; both are used up. A state that can never be left is
    worth ±infinity, or 0 if it earns nothing.
    """
    size = len(leaks)
    for k in range(size - 1, -1, -1):
        leaving = leaks[k]
        for j in range(k):
            leaving += chain[k, j]
        for row in range(2):
            if values[row, k] != 0:
                values[row, k] /= leaving
        leak = 1.0
        if leaving > 0:
            leak = leaks[k] / leaving
            for j in range(k):
                chain[k, j] /= leaving
        for i in range(k):
            if chain[i, k] > 0:
                for row in range(2):
                    values[row, i] += chain[i, k] * values[row, k]
                leaks[i] += chain[i, k] * leak
                for j in range(k):
                    chain[i, j] += chain[i, k] * chain[k, j]
    for k in range(size):
        for j in range(k):
            if chain[k, j] > 0:
                for row in range(2):
                    values[row, k] += chain[k, j] * values[row, j]
