"""Students' features, from the formulas in the docs. Nothing here imports Tilewalk."""

import math

import numpy as np

SIZES = {"short_corridor": 3, "baird": 7, "access_control": 44}
RANGES = {"mountain_car": [(-1.2, 0.5), (-0.07, 0.07)]}
ACTIONS = {
    "mountain_car": ["reverse", "coast", "forward"],
    "random_walk": ["left", "right"],
    "short_corridor": ["left", "right"],
}


def position(environment, state, bug=None):
    """Among how many."""
    size = environment.get("states") or SIZES[environment["kind"]]
    if bug == "group_off_by_one":
        return min(state, size - 1), size
    return state - environment.get("first_state", 0), size


def tile_coordinates(environment, tiles, state, bug=None):
    """For each tiling, its number and the state's cell in each dimension."""
    count, fine = tiles["tilings"], tiles["tiles"] * tiles["tilings"]
    if isinstance(state, list):
        ranges = RANGES[environment["kind"]]
        q = [math.floor(fine * (x - a) / (b - a)) for x, (a, b) in zip(state, ranges, strict=True)]
    else:
        p, size = position(environment, state, bug)
        q = [p * fine // size]
    if bug == "unscaled_input":
        q = [math.floor(x * 1e9) * count for x in np.ravel(state)]
    spacing = {"wrong_tile_offsets": (0, 1), "tilings_not_offset": (0, 0)}.get(bug, (2, 1))
    return [
        (k, *((x + k * (spacing[0] * d + spacing[1]) % count) // count for d, x in enumerate(q)))
        for k in range(count)
    ]


def vector(environment, approximator, state, bug=None):
    if approximator["kind"] == "aggregation":
        p, size = position(environment, state, bug)
        return np.eye(approximator["groups"])[p * approximator["groups"] // size]
    cells = tile_coordinates(environment, approximator, state, bug)
    x = np.zeros((approximator["tilings"], *[approximator["tiles"] + 1] * (len(cells[0]) - 1)))
    for cell in cells:
        x[cell] = 1 / len(cells) if bug == "averaged_tiles" else 1
    return x.ravel()


def first_use_indices(case, bug=None):
    """As tiles3 numbers tiles: in the order in which they are met."""
    table, environment, tiles = {}, case["environment"], case["approximator"]
    return [
        [table.setdefault(c, len(table)) for c in tile_coordinates(environment, tiles, s, bug)]
        for s in case["states"]
    ]
