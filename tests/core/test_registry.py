"""Whatever is registered runs compiled, and its trace ends where run 0 does."""

import numpy as np
import pytest

from tests.support.core import run_one, traced
from tilewalk_core.algorithms import ALGORITHMS
from tilewalk_core.approximators import APPROXIMATORS
from tilewalk_core.environments import ENVIRONMENTS
from tilewalk_core.spec import kind_of


def example(spec):
    return {"kind": kind_of(spec), **spec.example}


def assert_trace_matches_run(environment, approximator, algorithm, run=None):
    parts = {"environment": environment, "approximator": approximator, "algorithm": algorithm}
    spec = parts | {"seed": 5} | (run or {"episodes": 3, "max_steps": 25, "gamma": 0.9})
    trace, results = traced(spec), run_one(spec | {"metrics": []})
    assert trace["weights"] != trace["initial_weights"]
    np.testing.assert_allclose(results.weights["weights"][0], trace["weights"], rtol=0, atol=1e-12)
    if trace["episodes"]:  # a sweep of the model has none
        assert traced(spec | {"episodes": trace["episodes"]})["weights"] == trace["weights"]


RANDOM_START = {"initial_weights": {"kind": "normal"}}
CORRIDOR = {"kind": "short_corridor"}
TILES = {"kind": "tiles", "tilings": 4, "tiles": 2} | RANDOM_START


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=kind_of)
def test_algorithm(algorithm):
    if algorithm.parse(example(algorithm)).averages_reward():
        assert_trace_matches_run({"kind": "pendulum"}, TILES, example(algorithm), {"steps": 75})
    else:
        assert_trace_matches_run(CORRIDOR, TILES, example(algorithm))


@pytest.mark.parametrize("approximator", APPROXIMATORS, ids=kind_of)
def test_approximator(approximator):
    algorithm = {"kind": "reinforce", "alpha": 0.01}
    assert_trace_matches_run(CORRIDOR, example(approximator) | RANDOM_START, algorithm)


@pytest.mark.parametrize("environment", ENVIRONMENTS, ids=kind_of)
def test_environment(environment):
    assert_trace_matches_run(example(environment), TILES, {"kind": "sarsa", "alpha": 0.01})
