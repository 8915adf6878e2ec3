"""The quick forms of an eligibility trace against the dense one of the book's boxes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import boxes
from tests.support.core import planned, run_one, traced
from tilewalk_core.learning import traces
from tilewalk_core.learning.builder import Builder
from tilewalk_core.limits import Limits
from tilewalk_core.traces.trace import TraceSpec, trace

rng = np.random.default_rng(7)
STATES = 40
FEATURES = {
    "one_hot": np.eye(STATES),
    "strip": (abs(np.arange(STATES)[:, np.newaxis] - np.arange(STATES)) < 4) * 1.0,
    "scattered": np.array([rng.permutation(200) < 3 for _ in range(STATES)]) * 1.0,
}
TRACES = [
    ("accumulating", False),
    ("replacing", False),
    ("replacing", True),
    ("true_online", False),
]
WALK = {"kind": "random_walk", "states": STATES, "first_state": 0}


def episode(length, **end):
    states, actions = rng.integers(STATES, size=length), rng.integers(2, size=length)
    rewards = rng.normal(size=length)
    return {"states": states.tolist(), "actions": actions.tolist(), "rewards": list(rewards)} | end


EPISODES = [episode(120, terminated=False, last_state=3, last_action=1), episode(1), episode(9)]


def replay(X, w, algorithm, gamma):
    table = {"kind": "table", "features": X.tolist(), "initial_weights": w.tolist()}
    method = {"environment": WALK, "approximator": table, "algorithm": algorithm}
    return method | {"gamma": gamma, "episodes": EPISODES}


def same(ours, theirs):
    assert_allclose(ours, theirs, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("gamma", "lam"), [(1, 0), (1, 1e-5), (0.9, 0.1), (1, 0.9), (1, 1)])
@pytest.mark.parametrize(("kind", "clear"), TRACES)
@pytest.mark.parametrize("X", FEATURES.values(), ids=FEATURES)
def test_sarsa_lambda_learns_what_the_dense_box_does(X, kind, clear, gamma, lam):
    w = np.cos(np.arange(2 * X.shape[1])) / 4
    algorithm = {"kind": "sarsa_lambda", "alpha": 0.01, "lambda": lam, "trace": kind}
    ours = traced(replay(X, w, algorithm | {"clear_traces": clear}, gamma))["weights"]
    same(ours, boxes.backward_view(boxes.of_pairs(X), w, EPISODES, 0.01, gamma, lam, kind, clear))


@pytest.mark.parametrize(("kind", "clear"), TRACES)
def test_actions_that_share_their_weights(kind, clear):
    X, w = (rng.random((STATES, 2, 11)) < 0.3) * 1.0, np.cos(np.arange(11))
    algorithm = {"kind": "sarsa_lambda", "alpha": 0.01, "lambda": 0.4, "trace": kind}
    ours = traced(replay(X, w, algorithm | {"clear_traces": clear}, 1))["weights"]

    def x(s, a):
        return 0 * w if s is None else X[s, a]

    same(ours, boxes.backward_view(x, w, EPISODES, 0.01, 1, 0.4, kind, clear))


@pytest.mark.parametrize("lambdas", [(0, 0), (0.2, 0.8), (0, 0.5), (1, 0)])
@pytest.mark.parametrize("X", FEATURES.values(), ids=FEATURES)
def test_every_row_of_actor_critic_shows_z_and_w(X, lambdas):
    critic = {"approximator": {"kind": "tabular"}, "alpha": 0.05}
    algorithm = {"kind": "actor_critic", "alpha": 0.02, "critic": critic, "entropy": 0.1}
    algorithm |= dict(zip(("lambda", "critic_lambda"), lambdas, strict=True))
    spec = TraceSpec.parse(replay(X, np.sin(np.arange(2 * X.shape[1])), algorithm, 0.95))
    rows, plain = (trace(spec, Limits(), plain)["updates"] for plain in (False, True))
    for name in ("trace", "critic_trace", "weights", "critic_weights", "estimate"):
        same([row[name] for row in rows], [row[name] for row in plain])


@pytest.mark.parametrize("X", FEATURES.values(), ids=FEATURES)
def test_keeping_a_list_changes_no_bit(X, monkeypatch):
    algorithm = {"kind": "td_lambda", "alpha": 0.02, "lambda": 0.3}
    method, both = replay(X, np.ones(X.shape[1]), algorithm, 1), []
    for threshold in (0, np.inf):
        monkeypatch.setattr(traces, "VECTORS_PER_LISTING", threshold)
        both.append(traced(method))
    assert both[0] == both[1]


def test_a_fold_passes_over_only_what_has_not_faded():
    algorithm = {"kind": "td_lambda", "alpha": 0.1, "lambda": 0.5}
    method = {"environment": WALK | {"states": 10_000}, "approximator": {"kind": "tabular"}}
    [config] = planned(method | {"algorithm": algorithm, "episodes": 1}).configs
    learner = config.algorithm.build(Builder(config))
    learner.z.clear()
    for s in range(0, 10_000, 50):
        learner.z.decay(1.0, 0.5)
        learner.z.accumulate(learner.q.features(s), 1.0)
    assert 44 <= learner.z.support.size() == np.count_nonzero(learner.z.y) <= 44 + 13


@pytest.mark.parametrize("lam", [0.2, 0.99])
def test_looking_in_the_middle_of_an_episode_sees_w_and_changes_nothing(lam):
    algorithm = {"kind": "td_lambda", "alpha": 0.1, "lambda": lam, "trace": "true_online"}
    walk = {"kind": "random_walk", "states": 300, "max_jump": 30}
    method = {"environment": walk, "approximator": {"kind": "tabular"}, "algorithm": algorithm}
    method |= {"steps": 400}
    watched = run_one(method | {"record_every": 1, "snapshots": [333], "metrics": ["rmse"]})
    unwatched, ours = run_one(method | {"record_every": 400, "metrics": ["rmse"]}), traced(method)
    assert watched.weights["weights"][0].tolist() == ours["weights"]
    assert unwatched.weights["weights"][0].tolist() == ours["weights"]
    then = run_one(method | {"steps": 333, "record_every": 333, "metrics": ["rmse"]})
    assert (watched.weights["weights_snapshots"][0, 0] == then.weights["weights"][0]).all()
    assert watched.curves["rmse"][0, 333] == then.curves["rmse"][0, -1]


def pendulum(torque, lam):
    tiles = {"kind": "tiles", "tilings": 6, "tiles": 5, "wrap": [True, False]}
    algorithm = {"kind": "actor_critic", "alpha": 0.002, "lambda": lam, "entropy": 0.1}
    algorithm["critic"] = {"approximator": tiles | {"initial_weights": -1}, "alpha": 0.02}
    environment = {"kind": "pendulum", "torque": torque}
    return {"environment": environment, "approximator": tiles, "algorithm": algorithm, "steps": 60}


@pytest.mark.parametrize("lam", [0, 0.05, 0.9])
@pytest.mark.parametrize("torque", ["discrete", "continuous"])
def test_an_actor_in_rows_learns_what_a_plain_one_does(torque, lam):
    spec = TraceSpec.parse(pendulum(torque, lam))
    rows, plain = (trace(spec, Limits(), plain)["updates"] for plain in (False, True))
    for name in ("gradient", "trace", "critic_trace", "weights", "critic_weights"):
        same([row[name] for row in rows], [row[name] for row in plain])


def test_compiled_rows_give_the_bits_of_the_trace():
    method = pendulum("discrete", 0.05)
    results, ours = run_one(method | {"snapshots": [31]}), traced(method)
    then = traced(method | {"steps": 31})
    for name in ("weights", "critic_weights"):
        assert results.weights[name][0].tolist() == ours[name]
        assert results.weights[f"{name}_snapshots"][0, 0].tolist() == then[name]
