"""Fuzz a server of its own, with Numba's bounds checks on: first with seeded specs, MDPs and
traces, then with schemathesis. Exits with 1 on a 5xx, crash, hang or reply outside the schema.

    uv run python -m benchmarks.fuzzing [--quick] [--seed N]
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.fuzzing.inputs import EDGES, HOSTILE, Inputs
from benchmarks.fuzzing.probe import HANG_SECONDS, Probe
from tests.support.servers import Api, Deployment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,"
CHECKS += "response_schema_conformance"
PARTS = {"environment": "environments", "approximator": "approximators", "algorithm": "algorithms"}
NEVER_RUN = {"runs": 10**9}
"""The number of runs is checked last, so such a spec is validated in full and never compiled."""


class Effort(NamedTuple):
    rounds: int
    """Of requests that compile no learner."""
    kinds: float
    """The share of the catalog to go through field by field."""
    methods: int
    """Compiled and run, each with several settings."""
    examples: int
    """From schemathesis, for each route."""
    phases: str


FULL = Effort(2000, 1, 60, 100, "examples,coverage,fuzzing")
QUICK = Effort(40, 0.03, 1, 3, "examples,fuzzing")


def fuzz_requests(probe, inputs):
    method = inputs.method()
    if trace := probe.call("POST", "/traces", method):
        replay = {name: method[name] for name in ("environment", "approximator", "algorithm")}
        for _ in range(5):
            probe.call("POST", "/traces", inputs.spoiled(replay | {"episodes": trace["episodes"]}))
        probe.call("POST", "/traces", inputs.spoiled(method), format="table")
    for route, body in (("/analyses", inputs.analysis()), ("/features", inputs.features())):
        probe.call("POST", route, body)
        probe.call("POST", route, inputs.spoiled(body))
    probe.call("POST", "/experiments", inputs.spoiled(inputs.experiment()) | NEVER_RUN)


def fuzz_fields(probe, inputs, share):
    """Every odd value in every field of every kind of part, or a `share` of those kinds."""
    for name, section in PARTS.items():
        for entry in inputs.catalog[section]:
            if inputs.random() >= share:
                continue
            methods = (inputs.method(**{name: entry}) for _ in range(200))
            method = next(each for each in methods if probe.call("POST", "/traces", each))
            for field, value in itertools.product(entry["fields"], EDGES + HOSTILE):
                changed = method | {name: method[name] | {field: value}}
                if probe.call("POST", "/traces", changed):
                    probe.call("POST", "/experiments", changed | NEVER_RUN)
                    setting = {part: changed[part] for part in ("environment", "approximator")}
                    probe.call("POST", "/analyses", setting | {"gamma": 0.9})


def run_experiment(probe, spec):
    """Its id, if it was accepted."""
    if not (experiment := probe.call("POST", "/experiments", spec, wait=HANG_SECONDS - 5)):
        return None
    if experiment["status"] != "succeeded":
        probe.note(f"an experiment is {experiment['status']}: {experiment['error']}", spec)
    for route, operations in probe.openapi["paths"].items():
        if route.startswith("/experiments/{id}/"):
            for method in operations:
                probe.call(method.upper(), route, id_=experiment["id"], cause=spec)
    return experiment["id"]


def fuzz_method(probe, inputs):
    for _ in range(1000):
        if id_ := run_experiment(probe, spec := inputs.experiment()):
            for _ in range(5):
                run_experiment(probe, inputs.nudged(spec))
            return id_
    raise RuntimeError("no experiment was accepted")


def run_schemathesis(api, folder, effort, seed, experiment_id):
    """Whether it passed. Results are asked of a real experiment, and nothing waits."""
    (folder / "schemathesis.toml").write_text(
        '[parameters]\n"query.wait" = 0\n'
        '[[operations]]\ninclude-path-regex = "^/experiments/.id./"\n'
        f'parameters = {{ "path.id" = "{experiment_id}" }}\n'
    )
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
            fuzz_requests(probe, inputs)
        fuzz_fields(probe, inputs, effort.kinds)
        experiment_ids = [fuzz_method(probe, inputs) for _ in range(effort.methods)]
        passed = run_schemathesis(api, folder, effort, seed, experiment_ids[0])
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
