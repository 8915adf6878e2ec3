"""Finding rows of numbers that are the same but for rounding, without comparing every pair."""

import numpy as np
import scipy
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tilewalk_core.base.arrays import Floats, Ints

MOST_DIGITS = 6
"""What 32-bit floats and `%g` keep."""
SEARCHED_COLUMNS, NEIGHBOURS = 12, 4


def rounding_of(rows: Floats) -> Floats:
    """For each row, the most by which saving them all in one format can have moved a number."""
    sizes = 10.0 ** np.floor(np.log10(np.maximum(np.abs(rows), 1e-30)))

    def unit(numbers: Floats) -> float:
        units = (10.0**-decimals for decimals in range(MOST_DIGITS))
        fitting = (x for x in units if np.allclose(numbers, (numbers / x).round() * x, 2e-7, 0))
        return next(fitting, 0.0)

    in_digits = max(unit(rows / sizes), 10.0 ** (1 - MOST_DIGITS)) * sizes.max(axis=1)
    # Over half a unit, since they may have been rounded twice.
    return np.asarray(0.56 * np.maximum(unit(rows), in_digits))


def spread_over(rows: Floats, most: int) -> Floats:
    """At most so many columns, from the first to the last."""
    return rows[:, np.unique(np.linspace(0, rows.shape[1] - 1, most).round().astype(int))]


def matches(rows: Floats, rounding: Floats) -> Ints:
    """A label for each row, shared by rows of which one may be the other, rounded."""
    _, firsts, kinds = np.unique(rows, return_index=True, return_inverse=True, axis=0)
    rows, rounding, own = rows[firsts], rounding[firsts], np.arange(len(firsts))
    # Among many columns that are constant, a few that vary could be missed by an even choice.
    sketch = spread_over(
        rows[:, (rows != rows[0]).any(axis=0) | (len(rows) == 1)], SEARCHED_COLUMNS
    )
    tree, links = scipy.spatial.KDTree(sketch), []
    for reach in np.unique(rounding):
        asking = own[rounding == reach]
        found = tree.query(sketch[asking], NEIGHBOURS, p=np.inf, distance_upper_bound=reach)[1]
        for others in found.T:
            others = np.where(others < len(rows), others, asking)
            near = np.abs(rows[asking] - rows[others]).max(axis=1) <= reach
            links.append(np.stack([asking[near], others[near]]))
    ends = np.concatenate(links, axis=1)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(rows),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][kinds.ravel()])
