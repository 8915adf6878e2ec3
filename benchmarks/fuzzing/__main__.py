"""Fuzz a server of its own, with Numba's bounds checks on: first with seeded specs, MDPs,
traces and answers, then with schemathesis. Exits with 1 on a 5xx, crash, hang or reply outside the
schema.

    uv run python -m benchmarks.fuzzing [--quick] [--seed N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.fuzzing import campaigns
from benchmarks.fuzzing.inputs import Inputs
from benchmarks.fuzzing.probe import HANG_SECONDS, Probe
from tests.support.servers import Api, Deployment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,"
CHECKS += "response_schema_conformance"


class Effort(NamedTuple):
    rounds: int
    """Of requests that compile no learner."""
    fields: float
    """The share to try of all odd values in all fields."""
    assignments: int
    methods: int
    """Compiled and run, each with several settings."""
    examples: int
    """From schemathesis, for each route."""
    phases: str


FULL = Effort(2000, 1, 150, 60, 100, "examples,fuzzing")
QUICK = Effort(25, 0.005, 4, 1, 2, "fuzzing")


def run_schemathesis(api, folder, effort, seed, real_ids):
    """Whether it passed. Routes below a resource get a real one's id, and nothing waits."""
    config = '[parameters]\n"query.wait" = 0\n'
    for resource, id_ in real_ids.items():
        config += f'[[operations]]\ninclude-path-regex = "^/{resource}/.id./"\n'
        config += f'parameters = {{ "path.id" = "{id_}", "query.wait" = 0 }}\n'
    (folder / "schemathesis.toml").write_text(config)
    options = {
        "header": f"Authorization: {api.client.headers['Authorization']}",
        "checks": CHECKS,
        "phases": effort.phases,
        "max-examples": effort.examples,
        "seed": seed,
        "request-timeout": HANG_SECONDS,
        "suppress-health-check": "all",
        "warnings": "off",
        "generation-database": "none",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    return subprocess.run(command, cwd=folder, timeout=3600).returncode == 0


def main(folder, effort, seed):
    with Deployment(folder, log_level="error", workers=1) as deployment:
        api = deployment.enter_context(
            Api(folder, deployment.environment() | {"NUMBA_BOUNDSCHECK": "1"})
        )
        key = api.client.post("/keys", json={"role": "admin", "name": "fuzzing"}).json()["key"]
        api.client.headers["Authorization"] = f"Bearer {key}"
        probe, inputs = Probe(api.client), Inputs(seed, api.client.get("/catalog").json())
        for _ in range(effort.rounds):
            campaigns.fuzz_requests(probe, inputs)
        campaigns.fuzz_fields(probe, inputs, effort.fields)
        experiment_ids = [campaigns.fuzz_method(probe, inputs) for _ in range(effort.methods)]
        assignment_ids = [campaigns.fuzz_grading(probe, inputs) for _ in range(effort.assignments)]
        real_ids = {
            "experiments": experiment_ids[0],
            "assignments": max(filter(None, assignment_ids), default="none"),
        }
        passed = run_schemathesis(api, folder, effort, seed, real_ids)
        if not api.running():
            probe.note("the server died", None)
        for line in api.output().splitlines():
            if line.startswith("{") and "exception" in (entry := json.loads(line)):
                origin, _, number = entry.get("request_id", "").partition("-")
                cause = probe.sent[int(number)] if origin == "seeded" else entry["message"]
                probe.note(f"logged: {entry['exception'][-500:]}", cause)
    for (route, status), count in sorted(probe.statuses.items()):
        print(f"{count:7,} × {status} {route}")
    print(f"faults from seeded inputs: {probe.faults.total()} (target 0)")
    print(f"schemathesis: {'passed' if passed else 'failed'}")
    return passed and not probe.faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder), QUICK if arguments.quick else FULL, arguments.seed))
