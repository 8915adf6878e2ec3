"""Solving and learning large problems: seconds and peak memory, each case in a fresh process.

uv run python -m benchmarks.exact [--quick]
"""

import argparse
import multiprocessing
import resource
import sys
import time

import numpy as np

from tests.support.core import run_one
from tests.support.exact import analysed, mdp, walk

TARGET_SECONDS, TARGET_MEGABYTES = 10, 1000
APPROXIMATORS = (
    {"kind": "aggregation", "groups": 100},
    {"kind": "tabular"},
    {"kind": "tiles", "tilings": 50, "tiles": 500},
    {"kind": "fourier", "order": 20},
)


def walk_seconds(states, jump, approximator):
    """The analysis, then about eight million steps of TD(0) with any compiling."""
    environment, started = walk(states, jump), time.perf_counter()
    length = analysed(environment, approximator=approximator)["episode_length"]
    algorithm, episodes = {"kind": "td", "alpha": 1e-3}, max(1, round(8e6 / length))
    parts = {"environment": environment, "approximator": approximator, "algorithm": algorithm}
    run_one(parts | {"episodes": episodes})
    return time.perf_counter() - started


def mdp_seconds(states):
    rng = np.random.default_rng(0)
    environment = mdp(
        *(
            (s, a, s_next, rng.normal(), 0.33 if s_next is not None else 0.01)
            for s, a in np.ndindex(states, 2)
            for s_next in [*rng.integers(states, size=3).tolist(), None]
        )
    )
    started = time.perf_counter()
    analysed(environment)
    return time.perf_counter() - started


def measured(case, *arguments):
    seconds, peak = case(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="smaller problems, and fewer")
    quick = parser.parse_args().quick
    states = 10_000 if quick else 100_000
    cases = {
        f"{states:,} states, jump {jump:,}, {each['kind']}": (walk_seconds, states, jump, each)
        for jump in (100, states // 10)
        for each in APPROXIMATORS[: 1 if quick else None]
    }
    cases[f"random mdp of {states // 10:,} states"] = mdp_seconds, states // 10
    print(f"target: {TARGET_SECONDS} s and {TARGET_MEGABYTES} MB each")
    for name, case in cases.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, megabytes = pool.apply(measured, case)
        verdict = "met" if seconds < TARGET_SECONDS and megabytes < TARGET_MEGABYTES else "MISSED"
        print(f"{name:44} {seconds:6.2f} s {megabytes:6.0f} MB  {verdict}")


if __name__ == "__main__":
    main()
