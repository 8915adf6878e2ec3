"""Agents with weights that were set by hand, or learned on problems with known answers."""

import math
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest

import tilewalk

CLIFF = {
    "environment": {"kind": "cliff_walking"},
    "approximator": {"kind": "tabular"},
    "algorithm": {"kind": "q_learning", "alpha": 1, "epsilon": 0.2},
    "episodes": 400,
    "snapshots": [2],
}
START = 36
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def cliff():
    return tilewalk.run(CLIFF)


def test_the_greedy_agent_takes_the_13_steps_along_the_cliff(cliff):
    agent = cliff.agent()
    assert (agent.act(START), agent.value(np.int64(START))) == (0, -13)
    assert agent.action_values(START).tolist() == [-13, -113, -14, -14]
    np.testing.assert_allclose(agent.probabilities(START), [0.85, 0.05, 0.05, 0.05])
    assert agent.evaluate(episodes=3).tolist() == [-13] * 3
    assert agent.evaluate(greedy=False).mean() < -40
    assert agent.evaluate(2, max_steps=5).tolist() == [-5, -5]
    assert agent.evaluate(2, environment=gymnasium.make("CliffWalking-v1")).tolist() == [-13, -13]
    assert not cliff.agent(snapshot=0).weights.any()


def test_the_goal_is_worth_nothing_although_it_shares_its_weights():
    shared = {"kind": "aggregation", "groups": 1, "initial_weights": 5}
    changes = {"approximator": shared, "algorithm.alpha": 0, "max_steps": 5}
    agent = tilewalk.run(CLIFF | {"episodes": 2}, changes).agent()
    assert (agent.value(START), agent.value(47)) == (5, 0)
    assert agent.action_values(47).tolist() == [0] * 4


def test_an_environment_with_other_dimensions_is_refused_by_their_number():
    spec = CLIFF | {"environment": {"kind": "mountain_car"}, "approximator": {"kind": "tiles"}}
    agent = tilewalk.run(spec | {"episodes": 2, "max_steps": 5}).agent()
    assert agent.evaluate(1, max_steps=5, environment=gymnasium.make("MountainCar-v0")) == [-5]
    with pytest.raises(tilewalk.InvalidInput, match="learned on states of 2 numbers"):
        agent.evaluate(1, environment=gymnasium.make("CartPole-v1"))


def test_a_saved_agent_goes_on_from_its_weights(cliff, tmp_path):
    cliff.agent(snapshot=2).save(tmp_path / "agent")
    loaded = tilewalk.load_agent(tmp_path / "agent")
    np.testing.assert_array_equal(loaded.weights, cliff.configs[0].snapshots[0]["weights"][0])
    idle = loaded.learn(1, changes={"algorithm.alpha": 0, "max_steps": 5})
    np.testing.assert_array_equal(idle.weights[0], loaded.weights)
    assert loaded.learn(400).agent().value(START) == -13


def test_a_softmax_is_evaluated_at_the_corridors_known_value():
    gap = math.log(0.6 / 0.4)
    spec = {
        "environment": {"kind": "short_corridor"},
        "approximator": {"kind": "aggregation", "groups": 1, "initial_weights": [0, gap]},
        "algorithm": {"kind": "reinforce", "alpha": 0},
    }
    agent = tilewalk.run(spec | {"episodes": 1}).agent()
    np.testing.assert_allclose(agent.probabilities(0), [0.4, 0.6])
    returns = agent.evaluate(20_000, greedy=False)
    assert returns.mean() == pytest.approx(2 * (0.6 - 2) / (0.6 * 0.4), abs=0.25)  # Exercise 13.1


def test_the_animation_follows_the_episode(cliff):
    picture = ElementTree.fromstring(cliff.watch().svg)
    captions = [text.text for text in picture.iter(f"{SVG}text")]
    assert captions[::2] == ["Before learning", "After 2 episodes", "After 400 episodes"]
    assert captions[-1] == "Return −13 in 13 steps"
    places = list(picture.iter(f"{SVG}animateTransform"))[-1].get("values").split(";")
    cells = [tuple(int(float(x) / (260 / 12)) for x in place.split()) for place in places]
    assert cells[:14] == [(0, 3), *((x, 2) for x in range(12)), (11, 3)]


@pytest.mark.parametrize("greedy", [True, False])
def test_a_network_plays_in_the_animation_as_it_does_in_an_evaluation(greedy):
    network = {"environment": {"kind": "cart_pole"}, "approximator": {"kind": "mlp"}}
    result = tilewalk.run(network | {"algorithm": {"kind": "sarsa", "alpha": 0.01}, "episodes": 30})
    for seed in range(3):
        [steps] = result.agent().evaluate(1, greedy=greedy, seed=seed)
        picture = ElementTree.fromstring(result.watch(greedy=greedy, seed=seed).svg)
        assert f" in {steps:.0f} steps" in list(picture.iter(f"{SVG}text"))[-1].text


def test_a_grid_that_is_too_large_to_draw_says_so():
    grid = {"kind": "gridworld", "map": ["S" + "." * 2499 + "G"]}
    result = tilewalk.run(CLIFF | {"environment": grid, "episodes": 2, "max_steps": 5})
    with pytest.raises(tilewalk.InvalidInput, match="2,501 cells; an animation can show 2,500"):
        result.watch()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda result: result.agent(run=1), "run: must be the number of a run, 0 to 0"),
        (lambda result: result.agent(config=-1), "config: must be the number of a config"),
        (lambda result: result.agent(snapshot=3), "snapshot: must be one of .* 0, 2"),
        (lambda result: result.agent().act(48), "state: a state is a whole number from 0 to 47"),
        (lambda result: result.agent().evaluate(0), "episodes: must be greater"),
        (lambda x: x.agent().evaluate(environment={"kind": "baird"}), "must have the states and"),
        (lambda result: tilewalk.load_agent(__file__), "is not a saved agent"),
    ],
)
def test_a_bad_request_names_its_cause(cliff, mistake, message):
    with pytest.raises(tilewalk.InvalidInput, match=message):
        mistake(cliff)
