"""DQN, PPO and the entropy bonus, against PyTorch's autograd and their own compiled runs."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from tests.support.core import planned, run_config, run_one, traced
from tests.support.handing_in import python_with_torch
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.traces.table import trace_table

POLE, PENDULUM = {"kind": "cart_pole"}, {"kind": "pendulum", "torque": "continuous"}
DQN = {"kind": "dqn", "alpha": 0.01, "memory": 30, "batch_size": 7, "learning_starts": 4}
DQN |= {"update_every": 2, "target_every": 7, "tau": 1, "double": False, "loss": "squared"}
PPO = {"kind": "ppo", "alpha": 0.02, "rollout": 27, "batch_size": 11, "clip": 0.05, "entropy": 0.1}
DOUBLE = {"precision": "float64"}
CRITIC = {"critic": {"approximator": {"kind": "tiles"}, "alpha": 0.01}, "policy_discount": "none"}
BONUS = {"alpha": 0.01, "entropy": 0.5}


def spec(algorithm, environment=POLE, hidden=(70, 9), activation="relu", **more):
    network = {"kind": "mlp", "hidden": list(hidden), "activation": activation}
    parts = {"environment": environment, "approximator": network, "algorithm": algorithm}
    return parts | {"steps": 60, "max_steps": 17} | more


SPECS = {
    "dqn": spec(DQN),
    "double dqn": spec(DQN | DOUBLE | {"double": True, "loss": "huber", "tau": 0.3}),
    "ppo": spec(PPO, activation="tanh"),
    "ppo in 64 bits": spec(PPO | DOUBLE),
    "gaussian ppo": spec(PPO | DOUBLE, PENDULUM, [5], "tanh"),
    "reinforce": spec({"kind": "reinforce"} | BONUS, hidden=[5], gamma=0.9),
    "actor_critic": spec({"kind": "actor_critic"} | BONUS | CRITIC, hidden=[5], gamma=0.9),
}


@pytest.fixture(scope="module")
def traces():
    return {name: traced(each) for name, each in SPECS.items()}


def test_updates_agree_with_autograd(traces):
    spaces = [planned(x).configs[0].environment.state_space() for x in SPECS.values()]
    specs = [
        x | {"low": s.low, "high": s.high} for x, s in zip(SPECS.values(), spaces, strict=True)
    ]
    command = [python_with_torch(), Path(__file__).with_name("autograd.py")]
    asked = json.dumps(list(zip(specs, traces.values(), strict=True)))
    printed = subprocess.run(command, input=asked, text=True, stdout=subprocess.PIPE, check=True)
    for (name, trace), ends in zip(traces.items(), json.loads(printed.stdout), strict=True):
        allowed = 2e-5 if name in ("dqn", "ppo") else 1e-10
        for role, w in zip(("weights", "critic_weights"), ends, strict=False):
            assert trace[role] == approx(w, abs=allowed), (name, role)
            assert np.abs(np.subtract(w, trace[f"initial_{role}"])).max() > 100 * allowed
    ratios = np.concatenate([row["ratios"] for row in traces["ppo"]["updates"]])
    assert ratios.min() < 0.95 < 1.05 < ratios.max()
    assert {x["terminated"] for x in traces["dqn"]["episodes"]} == {True, False}


@pytest.mark.parametrize("name", ["dqn", "ppo", "double dqn", "actor_critic"])
def test_a_run_ends_where_its_trace_does(traces, name):
    trace, config = traces[name], planned(SPECS[name] | {"runs": 2}).configs[0]
    results = run_config(config)
    assert results.weights["weights"][0].tolist() == trace["weights"]
    assert results.weights[1] == run_config(config, range(1, 2)).weights[0]
    assert traced(SPECS[name] | {"episodes": trace["episodes"]})["weights"] == trace["weights"]
    assert "final weights" in trace_table(trace)


def test_a_network_has_64_bits_beside_another_kind_of_critic():
    def is_single(algorithm):
        w = np.array(traced(spec(algorithm, hidden=[3], steps=1))["weights"])
        return (w == w.astype(np.float32)).all()

    assert is_single(PPO)
    assert not is_single(PPO | {"critic": CRITIC["critic"]})


def test_defaults_follow_the_run():
    [config] = planned(spec({"kind": "ppo", "critic": {"alpha": 0.5}}, steps=900)).configs
    alpha, critic = config.algorithm.alpha, config.algorithm.critic
    assert (config.gamma, alpha.end, alpha.over) == (0.99, 0, 900)
    assert (critic.alpha, critic.optimizer.kind, critic.approximator.hidden) == (
        0.5,
        "adam",
        [70, 9],
    )


def test_divergence_stops_the_run():
    assert 0 < run_one(spec(DQN | {"alpha": 1e30})).outcomes["diverged_at"][0] < 60


@pytest.mark.parametrize("field", [{"memory": 10**9}, {"batch_size": 100_000}])
def test_too_much_memory_is_refused(field):
    with pytest.raises(InvalidSpec, match=f"algorithm.{next(iter(field))}: .*kept_numbers"):
        planned(spec(DQN | field, hidden=[500]))


def test_without_gamma_t_an_actor_learns_to_climb_the_mountain():
    tiles = {"kind": "tiles"}
    algorithm = {
        "kind": "actor_critic",
        "alpha": 0.01,
        "critic": {"approximator": tiles, "alpha": 0.01},
    }
    method = {"environment": {"kind": "mountain_car"}, "approximator": tiles, "gamma": 0.99}
    method |= {"steps": 200_000, "runs": 3}
    book, undiscounted = (
        run_one(method | {"algorithm": algorithm | {"policy_discount": x}}).outcomes["final_steps"]
        for x in ("gamma_t", "none")
    )
    assert book.min() > 5000
    assert undiscounted.max() < 200
