"""Configs that share their episodes must get the very results that each gets alone."""

import numpy as np
import pytest

import tilewalk
from tests.support.core import planned, run_config
from tilewalk_core.experiments.batch import Batch
from tilewalk_core.experiments.shards import ShardRun, split
from tilewalk_core.experiments.siblings import group_siblings

WALK = {
    "environment": {"kind": "random_walk"},
    "approximator": {"kind": "aggregation", "groups": 10},
    "algorithm": {"kind": "td", "alpha": 0.1},
    "episodes": 60,
    "runs": 3,
    "snapshots": [0, 20],
}
# The first is sound. The others overflow in some runs, in all of them, and at once.
ALPHAS = {"algorithm.alpha": [0.01, 2.6, 40, 1e300]}
RANDOM_START = {"initial_weights": {"kind": "normal", "sd": 0.1}}
DECAY = {"kind": "inverse", "start": 0.1, "scale": 100, "per": "step"}
TD_LAMBDA = {"kind": "td_lambda", "alpha": 0.1, "lambda": 0.5}
LAMBDAS = {"algorithm.lambda": [0.01, 0.5, 0.9, 1], "algorithm.alpha": [0.002, 40]}
CASES = {
    "td": {},
    "a budget of steps, with episodes cut off": {
        "episodes": None,
        "steps": 5000,
        "max_steps": 40,
        "record_every": 30,
        "gamma": 0.9,
        "metrics": ["rmspbe", "return", "rmse"],
    },
    "monte carlo with dense features": {
        "approximator": {"kind": "fourier", "order": 10} | RANDOM_START,
        "algorithm": {"kind": "gradient_mc", "alpha": 0.1},
    },
    "n steps with a schedule": {
        "algorithm": {"kind": "td", "n": 4, "alpha": DECAY},
        "sweep": {"algorithm.alpha.start": [0.01, 0.3, 1e10]},
    },
    "lambda": {"algorithm": TD_LAMBDA, "sweep": LAMBDAS},
    "true online with tiles": {
        "approximator": {"kind": "tiles", "tilings": 11, "tiles": 30},
        "algorithm": TD_LAMBDA | {"trace": "true_online"},
        "sweep": LAMBDAS,
    },
    "lambda with coarse coding of continuous states": {
        "environment": {"kind": "mountain_car"},
        "approximator": {"kind": "coarse", "fields": 5},
        "algorithm": TD_LAMBDA | {"trace": "replacing"},
        "max_steps": 30,
        "sweep": LAMBDAS,
    },
    "lambda with features that are not binary": {
        "approximator": {"kind": "rbf", "fields": 12},
        "algorithm": TD_LAMBDA,
        "sweep": LAMBDAS,
    },
}


def as_bytes(results):
    return {name: records.tobytes() for name, records in vars(results).items()}


@pytest.mark.parametrize("case", CASES)
def test_siblings_get_the_results_that_each_gets_alone(case):
    configs, runs = planned(WALK | {"sweep": ALPHAS} | CASES[case]).configs, range(2, 5)
    batch = Batch(configs[0], runs, configs[1:], lanes=8)
    batch.compile()
    batch.run()
    together = batch.results()
    diverged = together.outcomes["diverged_at"] > 0
    assert 0 < diverged.mean() < 1
    for k, config in enumerate(configs):
        mine = together.rows(slice(3 * k, 3 * k + 3))
        assert as_bytes(mine) == as_bytes(run_config(config, runs))


def test_a_sweep_in_shards_gives_each_config_its_own_runs():
    alphas = np.linspace(0.001, 0.1, 35).tolist()
    sweep = {"algorithm.alpha": alphas, "seed": [1, 2]}
    plan = planned(WALK | {"episodes": 20_000, "runs": 5, "record_every": 5000, "sweep": sweep})
    shards, weights = split(plan.configs), {}
    assert {piece.lanes for shard in shards for piece in shard.pieces} == {32}
    assert len(shards) > 4
    for shard in shards:
        running = ShardRun(plan.configs, shard.pieces)
        running.run()
        for piece, results in running.results():
            weights.setdefault(piece.config, []).append(results.weights)
    assert sorted(weights) == list(range(70))
    for number in (0, 1, 63, 69):
        alone = run_config(plan.configs[number]).weights
        assert np.concatenate(weights[number]).tobytes() == alone.tobytes()


LONG = WALK | {"episodes": 100_000}


@pytest.mark.parametrize(
    "other",
    [
        {"seed": [0, 1]},
        {"gamma": [0.9, 1]},
        {"algorithm.n": [2, 3]},
        {"max_steps": [50, 60]},
        {"approximator.initial_weights": [0, 1]},
        {"environment.left_reward": [0, -1]},
        {"snapshots": [[1], [2]]},
    ],
)
def test_configs_that_differ_in_anything_else_are_no_siblings(other):
    groups = group_siblings(planned(LONG | {"sweep": other | ALPHAS}).configs)
    assert groups == [([0, 1, 2, 3], 8), ([4, 5, 6, 7], 8)]


@pytest.mark.parametrize(
    "changes",
    [
        {"algorithm": {"kind": "sarsa", "alpha": 0.1}},
        {"algorithm": {"kind": "td", "alpha": 0.1, "optimizer": {"kind": "adam"}}},
        {"approximator": {"kind": "mlp", "hidden": [4]}},
        {"episodes": 20},
    ],
)
def test_control_networks_and_tiny_sweeps_go_config_by_config(changes):
    groups = group_siblings(planned(LONG | changes | {"sweep": ALPHAS}).configs)
    assert groups == [([number], 1) for number in range(4)]


def test_a_run_ends_when_all_its_siblings_have_diverged():
    sweep = {"algorithm.alpha": [40, 50, 60]}
    configs = planned(WALK | {"episodes": 10**12, "sweep": sweep}).configs
    batch = Batch(configs[0], range(1), configs[1:], lanes=8)
    batch.compile()
    batch.run()
    assert batch.results().outcomes["diverged_at"].max() < 100


def test_a_summary_does_not_depend_on_the_other_configs():
    spec = WALK | {"episodes": 1000, "runs": 20}
    swept = tilewalk.run(spec | {"sweep": ALPHAS}, progress=False).summary["configs"]
    for config in swept:
        [alone] = tilewalk.run(spec, config["params"], progress=False).summary["configs"]
        assert config == alone | {"params": config["params"]}
