"""How long a newcomer waits: from starting the service to a first result, and for the next ones.

uv run python -m benchmarks.first_result
"""

import os
import statistics
import subprocess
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


def measure(folder):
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
    for options in ((), ("--plot", folder / "out.png")):
        started = time.perf_counter()
        subprocess.run([*TILEWALK, "run", "figure-9.1", *options], check=True, capture_output=True)
        report(f"tilewalk run figure-9.1 {''.join(options[:1])}", time.perf_counter() - started)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["TILEWALK_CACHE_DIR"] = str(Path(temporary) / "compiled")
        measure(Path(temporary))
