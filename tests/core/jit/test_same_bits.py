"""Machine code and plain Python give the same bits. CI runs this on the oldest Numba too."""

import os
import subprocess
import sys

import pytest

from benchmarks.peers.groups.workloads import WORKLOADS
from tests.support.core import run_one, traced

SPECS = {
    name: spec | {"runs": 2, "episodes": 3, "max_steps": 300} for name, spec in WORKLOADS.items()
}


def results_as_text(name):
    results = run_one(SPECS[name])
    return b"".join(x.tobytes() for x in (results.weights, results.curves)).hex()


@pytest.mark.parametrize("name", SPECS)
def test_a_run_ends_on_the_very_weights_of_its_trace(name):
    spec = {field: value for field, value in SPECS[name].items() if field != "runs"}
    assert run_one(SPECS[name]).weights["weights"][0].tolist() == traced(spec)["weights"]


def test_weights_and_curves_are_the_same_with_the_compiler_switched_off():
    """CI also names the Python of another Numba here, which then compiles."""
    script = f"from {__name__} import *; print(*map(results_as_text, SPECS))"
    others = [(sys.executable, "1")]
    if python := os.environ.get("TILEWALK_TEST_OTHER_PYTHON"):
        others.append((python, "0"))
    for python, switched_off in others:
        command = [python, "-W", "error::RuntimeWarning", "-c", script]
        variables = os.environ | {"NUMBA_DISABLE_JIT": switched_off}
        printed = subprocess.check_output(command, env=variables, text=True)
        assert printed.split() == list(map(results_as_text, SPECS))
