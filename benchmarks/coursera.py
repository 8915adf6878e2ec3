"""Seconds from posting each Coursera preset to its end, through `tilewalk serve`.

    uv run python -m benchmarks.coursera [--quick]

The server starts with an empty compile cache, so the first time includes compiling.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from tests.support.servers import Deployment

TARGETS = {
    "coursera-aggregation": 10,
    "coursera-mountain-car": 10,
    "coursera-pendulum": 10,
    "coursera-network": 30,
}


def seconds_for(client, spec):
    started = time.perf_counter()
    reply = client.post("/experiments?wait=60", json=spec, timeout=90).raise_for_status().json()
    if reply["status"] != "succeeded":
        raise RuntimeError(f"{spec['name']} is {reply['status']} after a minute")
    return time.perf_counter() - started


def measure(client, changes):
    for name, target in TARGETS.items():
        spec = client.get(f"/presets/{name}").raise_for_status().json() | changes
        first, again = (seconds_for(client, spec | {"seed": seed}) for seed in (0, 1))
        print(f"{name}: {first:.1f} s the first time, then {again:.1f} s (target {target} s)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one run of each config")
    changes = {"runs": 1} if parser.parse_args().quick else {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TILEWALK_CACHE_DIR"] = str(Path(folder) / "compiled")
        with Deployment(Path(folder)) as deployment:
            measure(deployment.api().client, changes)
