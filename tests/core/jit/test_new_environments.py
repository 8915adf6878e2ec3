"""A new environment is told its slips, and runs with the compiler on or off."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tilewalk_core
from tests.support.core import planned, run_config
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.base.errors import PartError
from tilewalk_core.base.spec import kind_of, one_of
from tilewalk_core.catalog import example_of
from tilewalk_core.environments import ENVIRONMENTS
from tilewalk_core.environments.checking import checked_dynamics, try_dynamics
from tilewalk_core.policies.base import Policy

SOURCE = """\
from typing import Literal, NamedTuple

import numpy as np

from tilewalk_core.base.spaces import Actions, Box, Finite
from tilewalk_core.environments.base import Environment
from tilewalk_core.environments.tabled import Outcome, TabledEnvironment
from tilewalk_core.jit.parts import part

@part
class Moves(NamedTuple):
    size: int

    def start_state(self, rng):
        return 0

    def transition(self, s, a, rng):
        if a == 0:
            return max(s - 1, 0), -1.0, False
        return s + 1, -1.0, s + 1 == self.size

class Ladder(Environment):
    kind: Literal["ladder"] = "ladder"

    def state_space(self):
        return Finite(5)

    def action_space(self):
        return Actions(2)

    def typical_steps(self):
        return 30

    def default_max_steps(self, predicting):
        return 10_000

    def build(self):
        return Moves(5)
"""
BOX = (
    SOURCE.replace("Finite(5)", 'Box(("x", "v"), (0, -1), (5, 1))')
    .replace("return 0\n", "return 0, 0\n")
    .replace("max(s - 1, 0), -1.0", "(max(s[0] - 1, 0), -0.5), -1")
    .replace("s + 1, -1.0, s + 1 ==", "(s[0] + 1, 1), -1, s[0] + 1 ==")
)
TABLE = SOURCE.replace("(Environment)", "(TabledEnvironment)").replace(
    "build(self):\n        return Moves(5)",
    """start_shares(self):
        return self.starting_in(0)

    def outcomes(self):
        return [Outcome(s, a, -1 if s == 4 else s + a, 1, 0) for s in range(5) for a in (0, 1)]""",
)
SPEC = {
    "environment": {"kind": "mountain_car"},
    "approximator": {"kind": "tiles", "tilings": 2, "tiles": 3},
    "algorithm": {"kind": "sarsa", "alpha": 0.1},
    "episodes": 3,
}


@pytest.fixture
def define(tmp_path, monkeypatch):
    def defined(source):
        monkeypatch.syspath_prepend(tmp_path)
        (tmp_path / "ladder.py").write_text(source)
        monkeypatch.delitem(sys.modules, "ladder", raising=False)
        return __import__("ladder").Ladder

    return defined


def run(environment):
    [config] = planned(SPEC).configs
    return run_config(config.replace(environment=environment))


SLIPS = [
    (SOURCE, "max(s - 1, 0)", "s - 1", "for s = 0 and a = 0 it returns (-1, -1.0, False); the st"),
    (SOURCE, "s + 1 == self.size", "s == self.size", "the states of this space are 0 to 4"),
    (SOURCE, "return 0\n", "return 5\n", "it returns 5; the states"),
    (SOURCE, "return 0\n", "return 0, {}\n", "one whole number"),
    (SOURCE, "max(s - 1, 0)", "s / 2", "one whole number"),
    (SOURCE, "-1.0, False", "-1.0, False, False, {}", "three things"),
    (SOURCE, "-1.0, False", "-1.0", "three things"),
    (SOURCE, "return max(s - 1, 0), -1.0, False", "return", "three things"),
    (SOURCE, "-1.0, False", "False, -1.0", "True or False"),
    (SOURCE, "-1.0, False", "np.nan, False", "a finite number"),
    (SOURCE, "max(s - 1, 0), -1.0, False", "None, -1.0, True", "even at the end"),
    (SOURCE, "self.size", "self.sise", "did you mean 'size'?"),
    (SOURCE, "return 0\n", "return rng.integers(5)\n", "expected one of: around_zero, below"),
    (SOURCE, "s, a, rng):", "s, a):", "must be defined as transition(self, s, a, rng)"),
    (BOX, "(max(s[0] - 1, 0), -0.5)", "(s[0] - 1, -0.5)", "x is outside its range, 0 to 5"),
    (BOX, "return 0, 0", "return np.zeros(2)", "a tuple of numbers, (x, v)"),
    (BOX, "(s[0] + 1, 1)", "[s[0] + 1, 1]", "a tuple of numbers, (x, v)"),
    (BOX, "(s[0] + 1, 1)", "(s[0] + 1,)", "a tuple of numbers, (x, v)"),
]


@pytest.mark.parametrize(("source", "old", "new", "words"), SLIPS, ids=[x[2] for x in SLIPS])
def test_a_slip_in_the_dynamics_is_told_by_its_line(define, source, old, new, words):
    line = source[: source.index(old)].count("\n") + 1
    with pytest.raises(PartError, match=rf"^\S*ladder.py, line {line}, in Moves\.") as raised:
        checked_dynamics(define(source.replace(old, new))(), None)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("source", "old", "new", "words"),
    [
        (SOURCE, "def transition", "def step", "in Moves: dynamics need a method transition("),
        (SOURCE, "return Moves(5)", "Moves(5)", "in Ladder.build: must return a part, not None"),
        (SOURCE, "return Moves(5)", "return Moves", "in Ladder.build: must return a part"),
        (SOURCE, "def typical_steps", "def steps", "in Ladder: must define typical_steps()"),
        (SOURCE, 'Literal["ladder"]', "str", "in Ladder: needs a field such as"),
        (SOURCE, '"ladder"', '"baird"', "the kind 'baird' is taken by Baird"),
        (TABLE, "s == 4", "s == 5", "in Ladder.outcomes: gives Outcome(state=4, action=1, next=5"),
        (TABLE, "range(5)", "range(4)", "has none for state 4, action 0"),
        (TABLE, "self.starting_in(0)", "np.ones(6)", "must give 5 probabilities"),
    ],
    ids=lambda x: x[:20],
)
def test_a_slip_in_a_class_is_told_by_its_name(define, source, old, new, words):
    def register_and_build(cls):
        one_of([*ENVIRONMENTS, cls])
        checked_dynamics(cls(), None)

    with pytest.raises(PartError, match=r"^\S*ladder.py, line \d+") as raised:
        register_and_build(define(source.replace(old, new)))
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("base", "missing"),
    [
        (LinearApproximator, r"feature_count\(\), features_at\(\)"),
        (Policy, r"build\(\), table\(\)"),
    ],
)
def test_other_specs_are_told_what_they_leave_out(base, missing):
    class Unfinished(base):
        pass

    with pytest.raises(PartError, match=f"in Unfinished: must define {missing}$"):
        one_of([Unfinished])


@pytest.mark.parametrize("environment", ENVIRONMENTS, ids=kind_of)
def test_every_registered_environment_passes_the_trial(environment):
    try_dynamics(environment.parse(example_of(environment)))


def test_a_state_may_be_written_with_whole_numbers(define):
    assert (run(define(BOX)()).outcomes["steps"] >= 15).all()


def test_the_kernel_stops_at_a_state_that_the_trial_did_not_reach(define):
    far = SOURCE.replace("(5)", "(400)").replace("max(s - 1, 0)", "s + 1")
    with pytest.raises(PartError, match=r"ladder.py, line 11, in Moves: transition returned a st"):
        run(define(far.replace("s + 1 == self.size", "False"))())


@pytest.fixture
def command(tmp_path):
    """Runs Python with a copy of the core, to which the environment is added as the manual says."""
    core = tmp_path / "tilewalk_core"
    shutil.copytree(Path(tilewalk_core.__file__).parent, core)
    registry = core / "environments" / "__init__.py"
    added = "from tilewalk_core.environments.ladder import Ladder\nENVIRONMENTS += (Ladder,)\n"
    registry.write_text(registry.read_text().replace("\nENVIRONMENT_K", f"\n{added}ENVIRONMENT_K"))
    (tmp_path / "spec.json").write_text(json.dumps(SPEC | {"environment": {"kind": "ladder"}}))

    def run_with(source, *arguments, typed="", **variables):
        (core / "environments" / "ladder.py").write_text(source)
        options = {"cwd": tmp_path, "input": typed, "env": os.environ | variables, "timeout": 300}
        return subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, **options
        )

    return run_with


def test_the_command_line_shows_a_slip_without_a_traceback(command):
    done = command(SOURCE.replace("@part\n", "\n"), "-m", "tilewalk", "run", "spec.json")
    [line] = done.stderr.splitlines()
    assert done.returncode
    assert line.startswith("Error: ")
    assert "ladder.py, line 11, in Moves: " in line
    assert "write @part above the class" in line


RUN = """
import tilewalk
from tilewalk_core.jit import plain
plain.MOST_SECONDS = 0
print(tilewalk.run("spec.json").configs[0].weights.tobytes().hex())
"""


def test_print_works_compiled_and_from_the_cache(command):
    source = SOURCE.replace("return 0\n", "print('size', self.size / 2); return 0\n")
    for _ in range(2):
        assert command(source, "-c", RUN).stdout.startswith("size 2.5\n" * 3)


def test_a_debugger_stops_in_a_part_and_the_numbers_are_the_same(command):
    compiled = command(SOURCE, "-c", RUN).stdout
    source = SOURCE.replace("return 0\n", "breakpoint(); return 0\n")
    plain = command(source, "-c", RUN, typed="p self.size * 11\nc\nc\nc\n", NUMBA_DISABLE_JIT="1")
    assert "(Pdb) 55\n" in plain.stdout
    assert compiled.strip("0\n")
    assert plain.stdout.endswith(compiled)
