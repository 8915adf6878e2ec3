"""Students' answers to the example assignment."""

import runpy
from pathlib import Path

import numpy as np

from benchmarks.grading.solutions import solve

FOLDER = Path(__file__).parents[2] / "examples" / "lecture"
SOLUTION = runpy.run_path(FOLDER / "solution" / "homework.py")
CURVES = np.loadtxt(FOLDER / "solution" / "curves.csv", delimiter=",").tolist()
MISTAKES = (
    ("td", "terminal_bootstrap"),
    ("td", "full_gradient"),
    ("monte_carlo", "whole_return"),
    ("reinforce", "missing_expected_feature"),
    ("reinforce", "first_rewards"),
)


def answers(questions, mistake):
    """`mistake` is None, or a number that picks one."""
    asked = {question["id"]: question for question in questions}
    bugs = {} if mistake is None else dict([MISTAKES[mistake % len(MISTAKES)]])
    given = {id: solve(x, bugs.get(id)) for id, x in asked.items() if x["kind"] == "trace"}
    for id, coder in (("groups", SOLUTION["group"]), ("tiles", SOLUTION["active_tiles"])):
        given[id] = {"indices": list(map(coder, asked[id]["cases"][0]["states"]))}
    theta = np.array(asked["corridor_value"]["cases"][0]["policy"]["weights"])
    given["corridor_value"] = {"performance": SOLUTION["corridor_value"](theta)}
    return given | {"curves": {"runs": CURVES}}
