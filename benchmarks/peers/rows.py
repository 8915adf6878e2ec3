"""A row of the comparison, and the ways to measure a speed. Every speed is in steps a second."""

import functools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import tilewalk

ROOT = Path(__file__).parents[2]
C_FLAGS = ["-O3", "-march=native", "-ffast-math", "-funroll-loops"]

Speed = Callable[[], float]
"""Each call measures once."""


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    spec: dict
    """A whole experiment as a user writes it. The steps of all its configs and runs count."""
    peer: Speed
    target: float
    """The least that our speed may be, as a multiple of the peer's."""
    through_http: bool = False
    """Whether the target is for a service, by the clock outside it."""
    others: Mapping[str, Speed] = field(default_factory=dict)
    """More speeds to show, by the heading of their column."""


def in_process(spec) -> Speed:
    """`tilewalk.run`, from the spec to the summary, by the processor's time."""

    def run(spec):
        return tilewalk.run(spec, progress=False, workers=1).summary

    return _timed(run, spec, time.process_time)


def through_http(client, spec) -> Speed:
    """From the POST to the reply that holds the summary, by the clock."""

    def run(spec):
        experiment = client.post("/experiments?wait=60", json=spec).raise_for_status().json()
        assert experiment["status"] == "succeeded", experiment
        return experiment["summary"]

    return _timed(run, spec, time.perf_counter)


def program(module, *arguments) -> Speed:
    """A Python module that prints `{"steps": …, "seconds": …}` on its last line."""
    return lambda: _reported(sys.executable, "-m", module, *arguments)


def c_program(source, *arguments) -> Speed:
    """The same for a file of C in `benchmarks/baselines/`."""
    return lambda: _reported(Path(_built(source).name) / "peer", *arguments)


@functools.cache
def _built(source):
    folder, path = tempfile.TemporaryDirectory(), ROOT / "benchmarks" / "baselines" / source
    subprocess.run(["cc", *C_FLAGS, path, "-lm", "-o", Path(folder.name) / "peer"], check=True)
    return folder


def _timed(run, spec, clock):
    compile_once = functools.cache(lambda: run(spec))

    def speed():
        compile_once()
        started = clock()
        summary = run(spec)
        seconds = clock() - started
        return summary["steps"] / seconds

    return speed


def _reported(*command):
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd=ROOT).stdout
    report = json.loads(output.splitlines()[-1])
    return report["steps"] / report["seconds"]
