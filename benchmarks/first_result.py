"""How long a newcomer waits for a first result: from a command, and from starting the service.

    uv run python -m benchmarks.first_result [service] [PRESET ...]

With no names it measures the service and every preset. Times are by the clock, on two cores.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.servers import TILEWALK, Deployment
from tilewalk_core.presets import PRESETS
from tilewalk_worker.warming import COMPILER_DELAY_SECONDS

LARGE = {
    "environment": {"kind": "acrobot"},
    "approximator": {"kind": "mlp", "hidden": [8, 8], "activation": "tanh"},
    "algorithm": {
        "kind": "actor_critic",
        "alpha": 0.01,
        "lambda": 0.5,
        "optimizer": {"kind": "adam"},
        "critic": {"approximator": {"kind": "tiles"}, "alpha": 0.01},
    },
}
NEW_COMBINATIONS = {
    **{n: PRESETS[n].spec for n in ("figure-9.5", "figure-13.1", "example-6.6", "figure-10.2")},
    "actor–critic(λ) with a deep network, Adam and tiles": LARGE,
}
EMPTY_CACHE_SECONDS = 4
SETTLING_SECONDS = 2 * COMPILER_DELAY_SECONDS + 6


def seconds_to(client, spec, results):
    started = time.perf_counter()
    reply = client.post("/experiments?wait=60", json=spec).raise_for_status()
    client.get(f"{reply.headers['Location']}/{results}").raise_for_status().json()
    return time.perf_counter() - started


def from_start(folder):
    with Deployment(folder) as deployment:
        started = time.perf_counter()
        seconds_to(deployment.api().client, PRESETS["figure-9.1"].spec, "weights")
        return time.perf_counter() - started


def report(what, seconds, target=None):
    print(f"{what}: {seconds:.2f} s" + (f" (target {target} s)" if target else ""), flush=True)


def command_seconds(cache, *arguments):
    started, variables = time.perf_counter(), os.environ | {"TILEWALK_CACHE_DIR": str(cache)}
    subprocess.run([*TILEWALK, *arguments], check=True, capture_output=True, env=variables)
    return time.perf_counter() - started


def measure_presets(folder, names):
    command_seconds(folder / "unused", "run", "figure-9.1")  # Python compiles its own files once
    print(f"{'tilewalk run':24}{'empty cache':>12}{'cached':>10}")
    for name in names:
        first = command_seconds(folder / name, "run", name)
        if PRESETS[name].type == "experiment":  # a small one has run as plain Python
            command_seconds(folder / name, "precompile", name)
        repeats = 5 if name == "figure-9.1" else 1
        cached = statistics.median(
            command_seconds(folder / name, "run", name) for _ in range(repeats)
        )
        missed = f"  over {EMPTY_CACHE_SECONDS} s" * (first > EMPTY_CACHE_SECONDS)
        print(f"{name:24}{first:10.2f} s{cached:8.2f} s{missed}", flush=True)
        if name == "figure-9.1":
            drawn = command_seconds(folder / name, "run", name, "--plot", folder / "out.png")
            print(f"{'  with --plot':36}{drawn:8.2f} s")
    print(f"Targets: {EMPTY_CACHE_SECONDS} s with an empty cache; figure-9.1 cached, 0.7 s.")


def measure_service(folder):
    os.environ["TILEWALK_CACHE_DIR"] = str(folder / "compiled")
    report("start to Figure 9.1, empty compile cache", from_start(folder), 8)
    report(
        "start to Figure 9.1, cached", statistics.median(from_start(folder) for _ in range(3)), 3
    )
    with Deployment(folder) as deployment:
        client = deployment.api().client
        for name, results, target in (("9.1", "weights", 0.5), ("9.2-right", "curves", 1)):
            times = [seconds_to(client, PRESETS[f"figure-{name}"].spec, results) for _ in range(8)]
            report(f"Figure {name}, warm, POST to {results}", statistics.median(times[1:]), target)
        time.sleep(SETTLING_SECONDS)
        for name, spec in NEW_COMBINATIONS.items():
            tiny = spec | {"episodes": 1, "runs": 1, "sweep": None, "snapshots": []}
            report(f"compiling the parts of {name}", seconds_to(client, tiny, "weights"), 2)


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["service", *PRESETS]
    if unknown := set(wanted) - {"service", *PRESETS}:
        sys.exit(f"no preset is called {', '.join(unknown)}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as temporary:
        if presets := [name for name in wanted if name != "service"]:
            measure_presets(Path(temporary), presets)
        if "service" in wanted:
            measure_service(Path(temporary))
