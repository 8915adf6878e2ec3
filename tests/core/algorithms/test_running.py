"""The later methods as experiments: compiled, measured, sized and refused."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tests.support.core import planned, run_config, run_one, traced
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.names import WEIGHT_SETS
from tilewalk_core.experiments.shards import run_seconds
from tilewalk_core.learning.builder import Builder
from tilewalk_core.presets.baird import BAIRD_APPROXIMATOR, BAIRD_BEHAVIOUR, BAIRD_TARGET
from tilewalk_core.traces.table import trace_table

WALK = {"kind": "random_walk", "states": 19, "max_jump": 1}
PENDULUM = {"kind": "pendulum"}
SMOOTH_PENDULUM = PENDULUM | {"torque": "continuous"}
TABULAR, TILES = {"kind": "tabular"}, {"kind": "tiles"}
NETWORK = {"kind": "mlp", "hidden": [5]}
FOURIER = {"kind": "fourier", "order": 2}
TD_LAMBDA = {"kind": "td_lambda", "alpha": 0.01, "lambda": 0.5}
SARSA_LAMBDA = TD_LAMBDA | {"kind": "sarsa_lambda"}
TRUE_ONLINE = TD_LAMBDA | {"trace": "true_online"}
DP, TDC = {"kind": "semi_gradient_dp", "alpha": 0.01}, {"kind": "tdc", "alpha": 0.01}
OFF_POLICY = {"kind": "td", "alpha": 0.01, "behaviour": BAIRD_BEHAVIOUR}
DIFFERENTIAL = {"kind": "differential_sarsa", "alpha": 0.01}
ADAM = {"optimizer": {"kind": "adam"}}
FALLING = {"kind": "linear", "start": 0.02, "over": 200}
CRITIC = {"approximator": TILES, "alpha": 0.01}
ACTOR_CRITIC = {"kind": "actor_critic", "alpha": 0.001, "critic": CRITIC}
CONTINUING_CRITIC = ACTOR_CRITIC | {"beta": 0.1}
LINE = {"kind": "polynomial", "order": 1}
OVERFLOWING = {"kind": "softmax", "approximator": LINE, "weights": [1.7e308] * 4}


def spec(environment, approximator, algorithm, **more):
    return {"environment": environment, "approximator": approximator, "algorithm": algorithm} | more


def baird(algorithm, **more):
    return spec({"kind": "baird"}, BAIRD_APPROXIMATOR, algorithm, policy=BAIRD_TARGET, **more)


@pytest.mark.parametrize(
    "method",
    [
        spec(SMOOTH_PENDULUM, NETWORK, CONTINUING_CRITIC | ADAM | {"lambda": 0.5}, steps=120),
        spec(
            SMOOTH_PENDULUM, TILES, {"kind": "reinforce", "alpha": 1e-6}, episodes=2, max_steps=30
        ),
        spec(PENDULUM, TILES, SARSA_LAMBDA | {"alpha": FALLING, "trace": "replacing"}, steps=120),
        spec(PENDULUM, FOURIER, {"kind": "lstd"}, steps=40),
        spec(WALK, NETWORK, DP | {"alpha": FALLING}, episodes=5),
        baird(OFF_POLICY, steps=200),
        baird(TDC | {"behaviour": BAIRD_BEHAVIOUR, "expected": True}, steps=20),
    ],
    ids=lambda method: method["algorithm"]["kind"],
)
def test_a_trace_ends_where_run_0_does(method):
    trace, config = traced(method), method | {"runs": 2}
    results = run_one(config)
    replayed = traced(method | {"episodes": trace["episodes"]}) if trace["episodes"] else trace
    assert trace["weights"] != trace["initial_weights"]
    for name in set(WEIGHT_SETS) & set(results.weights.dtype.names):
        assert results.weights[name][0] == approx(trace[name], abs=1e-12)
        assert replayed[name] == trace[name]
    if "average_reward" in trace:
        assert results.curves["average_reward_estimate"][0, -1] == approx(trace["average_reward"])
    assert "final weights" in trace_table(trace)
    # Nothing that run 0 learned, nor its traces, may reach run 1.
    alone = run_config(planned(config).configs[0], range(1, 2))
    assert results.weights[1] == alone.weights[0]


def test_a_gaussian_policy_draws_from_its_normal_distribution():
    policy = {"kind": "polynomial", "order": 0, "initial_weights": [3, np.log(2)]}
    algorithm = {"kind": "reinforce", "alpha": 0}
    actions = traced(spec(SMOOTH_PENDULUM, policy, algorithm))["episodes"][0]["actions"]
    assert stats.kstest(actions, stats.norm(3, 2).cdf).pvalue > 0.01


def test_off_policy_error_is_weighted_by_the_behaviour_policy():
    """The true values are 0. Six states start at 3 and one at 12, which the target never leaves."""
    assert run_one(baird(OFF_POLICY, steps=1)).curves["rmsve"][0, 0] == approx((198 / 7) ** 0.5)


@pytest.mark.parametrize(
    "method",
    [
        spec(WALK, TABULAR, TD_LAMBDA | {"alpha": 1e100}, episodes=50),
        spec(WALK, TABULAR, TRUE_ONLINE | {"alpha": 1e100}, episodes=50),
        spec(WALK, TABULAR, TD_LAMBDA | {"kind": "lambda_return", "alpha": 1e100}, episodes=50),
        spec(SMOOTH_PENDULUM, TILES, {"kind": "reinforce", "alpha": 1}, episodes=2, max_steps=30),
        baird(OFF_POLICY | {"alpha": 1e100}, steps=300),
        baird(DP | {"alpha": 1e100}, steps=50),
        baird(TDC | {"alpha": 1e100, "behaviour": BAIRD_BEHAVIOUR}, steps=300),
        spec({"kind": "access_control"}, TABULAR, DIFFERENTIAL | {"beta": 1e100}, steps=50),
    ],
    ids=lambda method: method["algorithm"]["kind"],
)
def test_divergence_stops_the_run(method):
    results = run_one(method)
    assert 0 < results.outcomes["diverged_at"][0] < method.get("steps", method.get("episodes"))
    assert np.isnan(results.weights["weights"]).all()
    assert traced(method)["diverged"]


def test_a_singular_matrix_is_divergence():
    """Â = 1 + 1 · (1 − 2)"""
    features = {"kind": "table", "features": [[1], [2]]}
    episode = {"states": [1], "rewards": [1], "terminated": False, "last_state": 2}
    method = spec(WALK | {"states": 2}, features, {"kind": "lstd", "epsilon": 1})
    assert traced(method | {"episodes": [episode]})["diverged"]


def test_only_live_traces_are_kept_and_none_turns_subnormal():
    [config] = planned(spec(WALK | {"states": 10_000}, TABULAR, TD_LAMBDA, episodes=1)).configs
    builder = Builder(config)
    builder.plain_traces = True
    learner = config.algorithm.build(builder)
    z = learner.z
    for s in range(0, 10_000, 50):
        z.decay(1.0, 0.5)
        z.accumulate(learner.q.features(s), 1.0)
    assert z.live.live_count() == np.count_nonzero(z.z) == 54
    for _ in range(1050):  # a neighbour keeps the last state's block live
        z.decay(1.0, 0.5)
        z.accumulate(learner.q.features(9951), 1.0)
    assert z.live.live_count() == np.count_nonzero(z.z) == 1


def test_costs_follow_the_work():
    def growth(algorithm):
        sizes = [{"kind": "aggregation", "groups": groups} for groups in (300, 3000)]
        walk = {"kind": "random_walk", "states": 3000}
        plans = [planned(spec(walk, size, algorithm, episodes=100)) for size in sizes]
        small, large = (run_seconds(plan.configs[0]) for plan in plans)
        return large / small

    assert growth({"kind": "lstd"}) == approx(100, rel=0.05)
    assert growth(TD_LAMBDA | {"lambda": 0.1}) == approx(1)


ONLY_RIGHT = {"kind": "table", "probabilities": [[0, 1]]}
HUGE_WALK = {"kind": "random_walk", "states": 10**6}


@pytest.mark.parametrize(
    ("method", "field", "reason"),
    [
        (spec(WALK, NETWORK, TRUE_ONLINE), "approximator.kind", "linear"),
        (spec(WALK, NETWORK, TDC), "approximator.kind", "linear"),
        (spec(WALK, NETWORK, {"kind": "lstd"}), "approximator.kind", "linear"),
        (spec(WALK, TABULAR, TRUE_ONLINE | ADAM), "algorithm.optimizer", "sgd"),
        (spec(WALK, FOURIER, TD_LAMBDA | {"trace": "replacing"}), "algorithm.trace", "0 or 1"),
        (spec(WALK, TILES, SARSA_LAMBDA | {"clear_traces": True}), "algorithm.clear_traces", "set"),
        (spec(WALK, TABULAR, DP, policy=OVERFLOWING), "policy.weights", "overflows"),
        (
            spec(WALK, TABULAR, TDC | {"behaviour": OVERFLOWING}),
            "algorithm.behaviour.weights",
            "overflows",
        ),
        (spec(HUGE_WALK, TABULAR, {"kind": "lstd"}), "approximator", "lstd_entries"),
        (spec(HUGE_WALK, TABULAR, DP), "environment", "sweep_moves"),
        (spec(PENDULUM, TILES, DP), "algorithm.kind", "finite"),
        (spec(SMOOTH_PENDULUM, TILES, SARSA_LAMBDA), "algorithm.kind", "continuous"),
        (spec(WALK, TABULAR, DIFFERENTIAL), "algorithm", "continuing"),
        (spec(PENDULUM, TILES, DIFFERENTIAL, gamma=0.9), "gamma", "average reward"),
        (spec(PENDULUM, TILES, ACTOR_CRITIC, steps=5, gamma=0.9), "gamma", "average reward"),
        (spec(PENDULUM, TILES, DIFFERENTIAL | {"n": 10**12}), "algorithm.n", "limit"),
        (spec(PENDULUM, TILES, {"kind": "reinforce", "alpha": 1}, steps=5), "steps", "never does"),
        (spec(PENDULUM, TILES, TD_LAMBDA, steps=5, episodes=2), "steps", "only one"),
        (spec(WALK, TABULAR, TDC | {"behaviour": ONLY_RIGHT}), "algorithm.behaviour", "left"),
    ],
)
@pytest.mark.parametrize("attempt", [planned, traced])
def test_refusals(attempt, method, field, reason):
    with pytest.raises(InvalidSpec) as refused:
        attempt(method if "steps" in method else method | {"episodes": 1})
    [fault] = refused.value.faults
    assert fault.field == field
    assert reason in fault.message


@pytest.mark.parametrize(
    ("algorithm", "episode", "field"),
    [
        (OFF_POLICY, {}, "episodes.0.actions"),
        (TD_LAMBDA | {"kind": "lambda_return"}, {"terminated": False}, "episodes.0.last_state"),
        (DP, {}, "episodes"),
    ],
)
def test_replays_that_lack_something(algorithm, episode, field):
    with pytest.raises(InvalidSpec) as refused:
        traced(baird(algorithm, episodes=[{"states": [0], "rewards": [0]} | episode]))
    assert refused.value.faults[0].field == field


def test_actor_critic_in_steps_learns_the_average_reward_by_default():
    method = spec(PENDULUM, TILES, ACTOR_CRITIC, steps=5)
    explicit = method | {"algorithm": ACTOR_CRITIC | {"beta": 0.01}}
    assert planned(method).spec == planned(explicit).spec
    assert traced(method) == traced(explicit)


def test_lstd_drops_a_step_size():
    method = spec(WALK, TABULAR, {"kind": "lstd", "alpha": 0.1}, episodes=1)
    assert planned(method).spec.algorithm.model_dump() == {"kind": "lstd", "epsilon": 0.001}


def test_a_trace_that_is_too_long_says_how_to_shorten_it():
    with pytest.raises(InvalidSpec, match=r"trace_numbers.*max_steps"):
        traced(spec(PENDULUM, {"kind": "tiles"}, SARSA_LAMBDA, steps=5000))
