"""Toy-text environments as `mdp` specs, against value iteration on Gymnasium's own tables."""

import gymnasium
import numpy as np
import pytest
from pytest import approx

from tilewalk import gym
from tilewalk.errors import InvalidInput

GAMMA = 0.9


def value_iteration(table):
    values, change = [0.0] * len(table), 1
    while change > 1e-11:
        before = list(values)
        for s, actions in table.items():
            values[s] = max(
                sum(p * (r + (0 if end else GAMMA * values[s_next])) for p, s_next, r, end in each)
                for each in actions.values()
            )
        change = np.abs(np.subtract(values, before)).max()
    return values


@pytest.mark.parametrize(
    ("id", "options"),
    [
        ("FrozenLake-v1", {}),
        ("FrozenLake-v1", {"map_name": "8x8"}),
        ("FrozenLake-v1", {"desc": ["SFH", "SFG"], "is_slippery": False}),
        ("CliffWalking-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True}),
    ],
)
def test_has_the_optimal_values_and_starts_of_the_original(api, id, options):
    original, spec = gymnasium.make(id, **options).unwrapped, gym.to_mdp(id, **options)
    analysis = api.post("/analyses", json={"environment": spec, "gamma": GAMMA}).json()
    assert analysis["optimal_values"] == approx(value_iteration(original.P), abs=1e-8)
    ours = gym.make(spec)
    ours.reset(seed=0), original.reset(seed=0)
    assert {ours.reset()[0] for _ in range(4000)} == {original.reset()[0] for _ in range(4000)}


def test_frozen_lake_is_crossed_14_times_in_17_at_best(api):
    spec = gym.to_mdp(gymnasium.make("FrozenLake-v1"))
    analysis = api.post("/analyses", json={"environment": spec}).json()
    assert analysis["optimal_values"][0] == approx(14 / 17)


def doubled(id):
    return gymnasium.wrappers.TransformReward(gymnasium.make(id), lambda r: 2 * r)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: gym.to_mdp("Blackjack-v1"), "publishes no table"),
        (lambda: gym.to_mdp("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (lambda: gym.to_mdp(doubled("FrozenLake-v1")), "TransformReward"),
        (lambda: gym.to_mdp(gymnasium.make("FrozenLake-v1"), map_name="8x8"), "already made"),
    ],
)
def test_refuses_what_the_table_does_not_describe(mistake, message):
    with pytest.raises(InvalidInput, match=message):
        mistake()
