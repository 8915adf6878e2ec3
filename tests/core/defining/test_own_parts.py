"""Users' own environments, features and rules, against independent code and hand-worked cases."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import tilewalk
from tests.support.plugins import PLUGIN, installed
from tests.test_docs import runnable_blocks
from tilewalk import define
from tilewalk_core.base.errors import PartError
from tilewalk_core.environments import ENVIRONMENT_KINDS
from tilewalk_core.environments.base import Environment
from tilewalk_core.grading import Assignment
from tilewalk_core.grading.questions.trace import TraceQuestion
from tilewalk_core.limits import Limits
from tilewalk_core.presets.baird import BAIRD_APPROXIMATOR

ROOT = Path(__file__).parents[3]
X = np.array(BAIRD_APPROXIMATOR["features"], float)
BAIRD = tilewalk.load_spec("figure-11.2", {"algorithm.kind": "td", "snapshots": None, "steps": 60})
TABULAR = {"approximator": {"kind": "tabular"}, "algorithm": {"kind": "td", "alpha": 1}}


@pytest.fixture(scope="module", autouse=True)
def examples():
    runpy.run_path(str(PLUGIN / "tilewalk_emphatic.py"))
    for page in ("new-environment.md", "new-algorithm.md"):
        exec(runnable_blocks((ROOT / "docs" / page).read_text())[0].code, {"__name__": "notebook"})


def steps_on_baird(trace):
    """(x, ρ, x′) for each. No step has a reward."""
    [episode], first = trace.json["episodes"], min(trace.json["episodes"][0]["states"] + [1])
    states = np.array([*episode["states"], episode["last_state"]]) - first
    ratios = [7.0 * (action == "solid") for action in episode["actions"]]
    return zip(X[states[:-1]], ratios, X[states[1:]], strict=True)


def emphatic(steps, w, alpha, gamma, lambda_):
    z, F, rho_before = 0 * w, 0.0, 0.0
    for x, rho, x_next in steps:
        F = rho_before * gamma * F + 1
        z = rho * (gamma * lambda_ * z + (lambda_ + (1 - lambda_) * F) * x)
        w, rho_before = w + alpha * (gamma * w @ x_next - w @ x) * z, rho
    return w


def tdrc(steps, w, alpha, gamma, beta):
    h = 0 * w
    for x, rho, x_next in steps:
        delta = gamma * w @ x_next - w @ x
        w = w + alpha * rho * (delta * x - gamma * (h @ x) * x_next)
        h = h + alpha * (rho * delta - h @ x) * x - alpha * beta * h
    return w


@pytest.mark.parametrize(
    ("kind", "setting", "independent"),
    [("emphatic_td", "lambda", emphatic), ("tdrc", "beta", tdrc)],
)
def test_a_rule_agrees_with_independent_code_traced_and_compiled(kind, setting, independent):
    changes = {"algorithm.kind": kind, f"algorithm.{setting}": 0.4}
    trace, start = tilewalk.trace(BAIRD, changes), np.array(BAIRD_APPROXIMATOR["initial_weights"])
    expected = independent(steps_on_baird(trace), start * 1.0, 0.01, 0.99, 0.4)
    assert np.abs(expected - start).max() > 0.1
    np.testing.assert_allclose(trace.weights, expected, rtol=1e-10)
    np.testing.assert_allclose(tilewalk.run(BAIRD, changes).weights[0], expected, rtol=1e-10)


def test_a_new_rule_inherits_the_mistakes_of_td():
    def detected(kind):
        walk = {"environment": {"kind": "random_walk"}, "algorithm": {"kind": kind, "alpha": 0.1}}
        groups = {"id": "q", "approximator": {"kind": "aggregation", "groups": 10}}
        return set(TraceQuestion.parse(walk | groups).detects())

    of_td = detected("td") - {"n_off_by_one"}  # the rule has no n
    assert len(of_td) >= 10
    assert of_td <= detected("emphatic_td")


def test_the_projected_bellman_error_is_that_of_the_projection_matrix():
    features = [[1, 0], [1, 1], [0, 1], [2, 1], [1, 3]]
    result = tilewalk.run(
        {
            "environment": {"kind": "random_walk", "states": 5, "max_jump": 1},
            "approximator": {"kind": "table", "features": features, "initial_weights": [1, -2]},
            "algorithm": {"kind": "td", "alpha": 0.01},
            "gamma": 0.9,
            "episodes": 3,
            "metrics": ["rmspbe", "rmsve"],
        }
    )
    x, D = np.array(features), np.diag([1, 2, 3, 2, 1]) / 9
    P, r = (np.eye(5, k=1) + np.eye(5, k=-1)) / 2, np.array([-0.5, 0, 0, 0, 0.5])
    projection = x @ np.linalg.inv(x.T @ D @ x) @ x.T @ D
    errors = [projection @ (r + 0.9 * P @ x @ w - x @ w) for w in ([1, -2], result.weights[0])]
    expected = [np.sqrt(error @ D @ error) for error in errors]
    np.testing.assert_allclose(result.curves["rmspbe"].mean[[0, -1]], expected)


def test_puddle_world_charges_for_the_depth_of_a_puddle():
    spec = {
        "environment": {"kind": "puddle_world", "noise": 0},
        "approximator": {"kind": "tiles", "tilings": 1, "tiles": 2},
        "algorithm": {"kind": "sarsa", "alpha": 0, "epsilon": 1},
    }
    episodes = tilewalk.trace(spec | {"episodes": 8, "max_steps": 50}).json["episodes"]
    points = np.concatenate([episode["states"][1:] for episode in episodes])
    rewards = np.concatenate([episode["rewards"][:-1] for episode in episodes])
    axes = [
        np.linspace(*ends, 4001)
        for ends in (((0.1, 0.75), (0.45, 0.75)), ((0.45, 0.4), (0.45, 0.8)))
    ]
    distances = np.linalg.norm(points[:, np.newaxis] - np.concatenate(axes), axis=2).min(axis=1)
    assert rewards.min() < -10
    np.testing.assert_allclose(rewards, -1 - 400 * np.maximum(0, 0.1 - distances), atol=0.03)


def test_listed_outcomes_give_exact_answers():
    @define.environment(states=2, actions=["stay", "go"], gamma=0.5)
    class TwoRooms:
        def outcomes(self, s, a):
            return [(1, s, 1)] if a == 0 else [(0.5, 1, 0), (0.5, None, 8 * s)]

    # v(1) = 4 + v(1)/4 by going; from state 0, staying for ever earns 2, and going earns v(1)/4.
    values = tilewalk.analyse({"environment": TwoRooms()}).optimal_values
    np.testing.assert_allclose(values, [2, 16 / 3])


REWARD = 1.0


def test_editing_the_code_changes_the_next_run(monkeypatch):
    @define.environment(states=2, actions=1)
    class OneStep:
        def start_state(self, rng):
            return 1

        def transition(self, s, a, rng):
            return s, REWARD, True

    @define.features(size=1)
    class Level:
        def fill(self, s, x):
            x[0] = s / REWARD

    spec = TABULAR | {"environment": OneStep, "approximator": Level, "episodes": 1}
    result = tilewalk.run(spec)
    assert result.weights.tolist() == [[1]]
    assert result.values().configs[0]["values"].tolist() == [0, 1]
    monkeypatch.setitem(globals(), "REWARD", 4.0)
    assert tilewalk.run(spec).weights.tolist() == [[4 * 0.25]]
    assert tilewalk.run(spec).values().configs[0]["values"].tolist() == [0, 0.25]
    with pytest.raises(tilewalk.InvalidInput, match="does not list its outcomes"):
        tilewalk.analyse({"environment": OneStep})


def test_own_features_of_continuous_states_are_those_of_the_formula():
    @define.features(size=4)
    class Products:
        def fill(self, s, x):
            u, w = (s[0] + 1.2) / 1.7, (s[1] + 0.07) / 0.14
            x[0], x[1], x[2], x[3] = 1.0, w, u, u * w

    spec = {"environment": {"kind": "mountain_car"}, "algorithm": {"kind": "sarsa", "alpha": 0.01}}
    spec |= {"episodes": 1, "max_steps": 50}
    own = tilewalk.run(spec | {"approximator": {"kind": "products"}}).weights[0]
    known = tilewalk.trace(spec | {"approximator": {"kind": "polynomial", "order": 1}}).weights
    np.testing.assert_allclose(own, known, rtol=1e-9)


SLIPS = {
    "def lern(self, t, step, terminated, log): pass": "needs a method learn.*is it called 'lern'",
    "def learn(self, step): pass": r"line 3, in Mine.learn: must be learn\(self, t, step",
    "alpha: float = 1\n def learn(self, t, step, terminated, log): pass": "has a 'alpha' already",
    "def __init__(self): pass": "write each setting as a field",
    "def learn(self, t, step, terminated, log): pass": "reports no update",
    "def learn(self, t, step, terminated, log): self.v.valu(0)": "line 3.*did you mean 'value'",
}


@pytest.mark.parametrize(("body", "message"), SLIPS.items())
def test_a_slip_names_its_place(tmp_path, body, message):
    (tmp_path / "mine.py").write_text(f"@define.prediction(rule='')\nclass Mine:\n {body}")

    def define_and_trace():
        runpy.run_path(str(tmp_path / "mine.py"), {"define": define})
        tilewalk.trace(BAIRD, {"algorithm.kind": "mine"})

    with pytest.raises(tilewalk.InvalidInput, match=message) as raised:
        define_and_trace()
    assert "mine.py" in str(raised.value)


LISTED = "class Mine:\n def outcomes(self, s, a):\n  return "
FILLED = "class Mine:\n def fill(self, s, x):\n  "
SLIPS_IN_PYTHON = {
    f"environment(states=lambda self: self.n, actions=1)\n{LISTED}[]": "line 1.*no attribute 'n'",
    f"environment(states=lambda: 2, actions=1)\n{LISTED}[]": "line 2.*function of the settings",
    f"environment(states=2, actions=1)\n{LISTED}[(1, mx(s), 0)]": "line 4.*'mx' is not defined",
    f"environment(states=2, actions=1)\n{LISTED}1, None, 0": r"returns \[1, None, 0\]; it must be",
    f"environment(states=2, actions=1)\n{LISTED}[(1, 0, None)]": "line 3.*next state, reward",
    f"environment\n{LISTED}[]": r"line 1.*write @define.environment\(states=…, actions=…\)",
    f"features(size=lambda self: 1 // 0)\n{FILLED}x[0] = 1": "line 1.*ZeroDivisionError",
    f"features(size=2.5)\n{FILLED}x[0] = 1": "line 2.*whole number above 0, not 2.5",
    f"features(size=2)\n{FILLED}x = [1, s]": "line 4.*leaves every feature 0",
    f"features(size=2)\n{FILLED}y, x = s; x[0] = y": "line 4.*leaves every feature 0",
    f"features(size=2)\n{FILLED}return 1, s": "line 3.*leaves every feature 0",
}


@pytest.mark.parametrize(("source", "message"), SLIPS_IN_PYTHON.items())
def test_a_slip_in_uncompiled_code_names_its_place(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(f"@define.{source}")
    field = "approximator" if source.startswith("features") else "environment"
    spec = TABULAR | {"environment": {"kind": "random_walk"}, field: {"kind": "mine"}}

    def define_and_trace():
        runpy.run_path(str(tmp_path / "mine.py"), {"define": define})
        tilewalk.trace(spec | {"episodes": 1})

    with pytest.raises(tilewalk.InvalidInput, match=f"mine.py.*{message}"):
        define_and_trace()


def test_an_incomplete_spec_cannot_be_added():
    class Unfinished(Environment):
        kind: Literal["unfinished"] = "unfinished"

    with pytest.raises(PartError, match=r"in Unfinished: must define .*build\(\)"):
        ENVIRONMENT_KINDS.add(Unfinished)
    assert ENVIRONMENT_KINDS.get("unfinished") is None


def test_a_rule_may_mask_the_value_of_a_terminal_state_that_lies_anywhere():
    @define.environment(states=2, actions=1, gamma=0.5)
    class FarEnd:
        def start_state(self, rng):
            return 0

        def transition(self, s, a, rng):
            return (1, 2.0, False) if s == 0 else (10**12, 4.0, True)

    @define.prediction(rule="")
    class MaskedTD:
        def learn(self, t, step, terminated, log):
            S, _, R, S_next = step
            target = R + (1 - terminated) * self.v.bootstrap(self.gamma, self.v.features(S_next))
            x = self.v.features(S)
            if log is not None:
                log.td_update(t, x, target, 1.0)
            self.v.update(x, 1.0, self.v.error(target, x))

    spec = TABULAR | {"environment": FarEnd, "episodes": 2}
    spec["algorithm"] = {"kind": "masked_td", "alpha": 1}
    result = tilewalk.run(spec)
    assert result.weights[0].tolist() == tilewalk.trace(spec).weights.tolist() == [2 + 4 / 2, 4]
    assert "Masked TD" in str(result)


def test_a_discount_that_is_missing_only_from_the_target_is_named():
    question = {"id": "q", "kind": "trace", "environment": {"kind": "random_walk"}, "gamma": 0.5}
    question["approximator"] = {"kind": "aggregation", "groups": 2, "initial_weights": [1, 2]}
    question["algorithm"] = {"kind": "emphatic_td", "alpha": 0.5, "lambda": 0}
    question["cases"] = [{"episodes": [{"states": [500, 501], "rewards": [3, -1]}]}]
    homework = Assignment.parse({"title": "t", "questions": [question]})
    homework = homework.with_secret().checked(Limits())
    answer = {"weights": [1 + 0.5 * (3 + 2 - 1), 2 + 0.5 * 1.5 * (-1 - 2)]}  # M is 1, then 1.5
    [marked] = homework.grade(homework.deal("student-1"), {"q": [answer]}).questions
    assert "missing_discount" in marked.mistakes


def test_an_installed_package_adds_its_parts_to_the_catalog(tmp_path):
    program = (
        "from tilewalk_core.catalog import catalog; print(catalog()['algorithms'][-1]['kind'])"
    )
    environment = os.environ | installed(tmp_path, "b = absent")
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert done.stdout.split() == [b"emphatic_td"]
    assert b"could not load absent" in done.stderr
