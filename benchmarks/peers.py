"""Tilewalk, hand-tuned JAX and hand-written C on the same workloads, side by side on one core.

    uv run --group benchmarks python -m benchmarks.peers [W1 W2 ...]

Figures are millions of environment steps per CPU second, compilation apart. Each is the median of
five rounds, and the rounds take turns so that a noisy moment hits all three alike.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from benchmarks.workloads import WORKLOADS
from tilewalk_core.experiments.batch import Batch
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.limits import Limits

BASELINES = Path(__file__).parent / "baselines"
ROUNDS = 5


def ours(spec):
    """From building the parts to having the results, as a worker does it."""
    [config] = plan_experiment(ExperimentSpec.parse(spec), Limits()).configs
    Batch(config, range(1)).compile()
    started = time.process_time()
    batch = Batch(config, range(config.runs))
    batch.compile()
    batch.run()
    steps = batch.results().outcomes["steps"].sum()
    return steps / (time.process_time() - started)


def theirs(*command):
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return report["steps"] / report["seconds"]


def measure(name, limit):
    spec = WORKLOADS[name]
    rounds = [
        (
            ours(spec | {"record_every": spec["episodes"]}),
            ours(spec),
            theirs(sys.executable, BASELINES / "jax_baseline.py", name),
            theirs(limit, name),
        )
        for _ in range(ROUNDS)
    ]
    learning, curves, jax, c = (statistics.median(each) / 1e6 for each in zip(*rounds, strict=True))
    return [name, learning, jax, c, learning / jax, c / jax, learning / curves]


def main():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        limit, flags = Path(folder) / "limit", ["-O3", "-march=native", "-ffast-math"]
        build = ["cc", *flags, "-funroll-loops", BASELINES / "limit.c", "-lm", "-o", limit]
        subprocess.run(build, check=True)
        rows = [measure(name, limit) for name in sys.argv[1:] or WORKLOADS]
    means = [statistics.geometric_mean(column) for column in list(zip(*rows, strict=True))[4:]]
    headers = ["", "Tilewalk", "JAX", "C", "Tilewalk ÷ JAX", "C ÷ JAX", "time with curves"]
    rows.append(["geometric mean", None, None, None, *means])
    print(tabulate(rows, headers, "github", floatfmt=("", *[".1f"] * 3, *[".2f"] * 3)))
    print("Targets: mean at least 2 × JAX, none under 1.25 ×; with curves at most 1.5 × the time.")


if __name__ == "__main__":
    main()
