"""Features against their definitions, by way of the gradient that a traced update shows."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.support.core import traced
from tilewalk_core.approximators.recent import new_recent
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spaces import Box
from tilewalk_core.jit import vectors

WALK = {"kind": "random_walk"}
CAR = {"kind": "mountain_car"}
seeded = settings(derandomize=True, max_examples=40, deadline=None)


def look(environment, approximator, state):
    spec = {"environment": environment, "approximator": approximator}
    spec |= {"algorithm": {"kind": "td", "alpha": 0}}
    return traced(spec | {"episodes": [{"states": [state], "rewards": [0]}]})["updates"][0]


def features(environment, approximator, state):
    return np.array(look(environment, approximator, state)["gradient"])


def active(environment, approximator, state):
    return np.flatnonzero(features(environment, approximator, state)).tolist()


@pytest.mark.parametrize(("state", "group"), [(1, 0), (100, 0), (101, 1), (1000, 9)])
def test_group_edges(state, group):
    groups = {"kind": "aggregation", "groups": 10}
    assert active(WALK, groups, state) == [group]
    assert active(WALK | {"first_state": 0}, groups, state - 1) == [group]


@pytest.mark.parametrize(
    ("offsets", "cells"),
    [("odd", [(0, 0), (0, 1), (0, 1), (1, 0)]), ("uniform", [(0, 0), (0, 0), (0, 1), (1, 1)])],
)
def test_tile_offsets(offsets, cells):
    tiles = {"kind": "tiles", "tilings": 4, "tiles": 1, "low": 0, "high": 1, "offsets": offsets}
    assert active(CAR, tiles, [0.3, 0.6]) == [4 * k + 2 * i + j for k, (i, j) in enumerate(cells)]


@seeded
@given(
    tilings=st.integers(1, 20),
    tiles=st.lists(st.integers(1, 6), min_size=2, max_size=2),
    wrap=st.lists(st.booleans(), min_size=2, max_size=2),
    point=st.lists(st.sampled_from([0.0, 1.0]) | st.floats(0, 1), min_size=2, max_size=2),
)
def test_tiles_on_points_follow_their_definition(tilings, tiles, wrap, point):
    shape = [count + (not wraps) for count, wraps in zip(tiles, wrap, strict=True)]
    expected = []
    for k in range(tilings):
        q = [math.floor(tiles[d] * tilings * point[d]) for d in range(2)]
        cell = [(q[d] + k * (2 * d + 1) % tilings) // tilings for d in range(2)]
        cell = [c % tiles[d] if wrap[d] else c for d, c in enumerate(cell)]
        expected.append(np.ravel_multi_index([k, *cell], [tilings, *shape]))
    spec = {"kind": "tiles", "tilings": tilings, "tiles": tiles, "wrap": wrap, "low": 0, "high": 1}
    assert active(CAR, spec, point) == expected


@seeded
@given(st.integers(1, 60), st.integers(1, 12), st.booleans(), st.integers(1, 1000))
def test_tiles_on_finite_states_follow_their_definition(tilings, tiles, wrap, state):
    q, cells = (state - 1) * tiles * tilings // 1000, tiles + (not wrap)
    expected = [k * cells + (q + k) // tilings % cells for k in range(tilings)]
    spec = {"kind": "tiles", "tilings": tilings, "tiles": tiles, "wrap": wrap}
    assert active(WALK, spec, state) == expected


@pytest.mark.parametrize("tilings", [16, 23, 40, 57])
@pytest.mark.parametrize("state", [1, 333, 1000])
def test_the_value_of_many_tilings_is_the_sum_of_their_active_weights(tilings, state):
    tiles = {"kind": "tiles", "tilings": tilings, "tiles": 4}
    fine = (state - 1) * 4 * tilings // 1000
    expected = [5 * k + (fine + k) // tilings for k in range(tilings)]
    update = look(WALK, tiles | {"initial_weights": list(range(5 * tilings))}, state)
    assert np.flatnonzero(update["gradient"]).tolist() == expected
    assert update["estimate"] == sum(expected)


def test_a_point_beyond_the_range_has_the_tiles_of_the_edge():
    tiles = {"kind": "tiles"}
    assert active(CAR, tiles, [1e300, -1e300]) == active(CAR, tiles, [0.5, -0.07])


@pytest.mark.parametrize("high", [0, -1, math.inf, math.nan])
def test_tile_bounds_must_make_a_range(high):
    with pytest.raises(InvalidSpec, match=r"approximator\.high"):
        look(CAR, {"kind": "tiles", "low": 0, "high": high}, [0, 0])


def test_series_take_every_combination_with_the_last_dimension_fastest():
    u, point = (0.25, 0.75), [-1.2 + 0.25 * 1.7, -0.07 + 0.75 * 0.14]
    orders = list(itertools.product(range(3), repeat=2))
    powers = [u[0] ** i * u[1] ** j for i, j in orders]
    cosines = [math.cos(math.pi * (i * u[0] + j * u[1])) for i, j in orders]
    assert features(CAR, {"kind": "polynomial", "order": 2}, point) == approx(powers)
    assert features(CAR, {"kind": "fourier", "order": 2}, point) == approx(cosines, abs=1e-12)
    assert features(WALK, {"kind": "polynomial", "order": 2}, 334) == approx([1, 1 / 3, 1 / 9])
    assert features(WALK, {"kind": "fourier", "order": 2}, 1000) == approx([1, -1, 1])


@pytest.mark.parametrize(
    ("width", "inside"), [(0.5, [4]), (1.2, [1, 3, 4, 5, 7]), ([0.5, 1.2], [3, 4, 5])]
)
def test_coarse_fields_are_narrow_broad_or_asymmetric(width, inside):
    assert active(CAR, {"kind": "coarse", "fields": 3, "width": width}, [-0.35, 0]) == inside


def test_radial_basis_functions():
    expected = [1, math.exp(-0.5), math.exp(-2)]
    assert features(WALK, {"kind": "rbf", "fields": 3, "sigma": 0.5}, 1) == approx(expected)


def forward(weights, sizes, inputs, activation):
    """A network as its documented order of weights describes it."""
    units, rest = np.array(inputs, float), np.array(weights)
    for depth, (n, m) in enumerate(itertools.pairwise(sizes)):
        matrix, biases, rest = rest[: m * n].reshape(m, n), rest[m * n :][:m], rest[m * n + m :]
        units = matrix @ (activation(units) if depth else units) + biases
    return units


def finite_differences(function, weights):
    nudges = 1e-6 * np.eye(len(weights))
    return [(function(weights + h) - function(weights - h)) / 2e-6 for h in nudges]


@settings(seeded, max_examples=15)
@given(
    hidden=st.lists(st.integers(1, 10), min_size=1, max_size=3),
    name=st.sampled_from(["relu", "tanh"]),
    one_hot=st.booleans(),
    seed=st.integers(0, 99),
)
def test_network_gradients_equal_finite_differences(hidden, name, one_hot, seed):
    inputs, activation = [0, 1, 0] if one_hot else [0.5], {"relu": lambda x: x * (x > 0)}
    activation = activation.get(name, np.tanh)
    network = {"kind": "mlp", "hidden": hidden, "activation": name}
    spec = {
        "environment": {"kind": "short_corridor"},
        "approximator": network | {"input": "one_hot" if one_hot else "scaled"},
        "episodes": [{"states": [1], "actions": [1], "rewards": [2]}],
        "seed": seed,
    }

    def q(w):
        return forward(w, [len(inputs), *hidden, 2], inputs, activation)

    objectives = {
        "td": lambda w: forward(w, [len(inputs), *hidden, 1], inputs, activation)[0],
        "sarsa": lambda w: q(w)[1],
        "reinforce": lambda w: q(w)[1] - np.log(np.exp(q(w)).sum()),
    }
    for kind, objective in objectives.items():
        trace = traced(spec | {"algorithm": {"kind": kind, "alpha": 0.5}})
        [update], w = trace["updates"], np.array(trace["initial_weights"])
        gradient = np.array(finite_differences(objective, w))
        error = 2 if kind == "reinforce" else 2 - objective(w)
        assert update["gradient"] == approx(gradient, abs=1e-7)
        assert trace["weights"] == approx(w + 0.5 * error * gradient, abs=1e-6)


def test_tanh_in_lanes_is_the_librarys_to_rounding():
    x = np.concatenate([np.linspace(-25, 25, 100_001), np.geomspace(1e-300, 1e300, 999)])
    x = np.append(x, [np.inf, -np.inf, np.nan, 0, 0, 0, 0, 0])
    ours = np.concatenate([vectors.tanh(block) for block in x.reshape(-1, vectors.WIDTH)[::7]])
    exact = np.tanh(x.reshape(-1, vectors.WIDTH)[::7].ravel())
    np.testing.assert_allclose(ours, exact, rtol=1e-15)
    np.testing.assert_allclose(vectors.tanh(x[-8:]), [1, -1, np.nan, 0, 0, 0, 0, 0], rtol=1e-15)


def test_long_vectors_in_a_trace_add_up_row_by_row():
    spec = {"environment": CAR, "approximator": {"kind": "tiles"}, "max_steps": 50}
    trace = traced(spec | {"algorithm": {"kind": "sarsa", "alpha": 0.1}})
    w = np.zeros(3 * 8 * 81)
    for update in trace["updates"]:
        assert sum(update["gradient"]) == 8
        w += 0.1 * update["error"] * np.array(update["gradient"])
        assert update["weights"] == w.tolist()


def test_asking_for_the_next_state_first_works_out_each_state_once():
    recent = new_recent(Box(("x",), (0.0,), (9.0,)))
    asked = [(float(s),) for t in range(8) for s in (t + 1, t)]
    assert sum(recent.find_slot(s)[1] for s in asked) == 9
