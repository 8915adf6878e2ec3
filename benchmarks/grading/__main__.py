"""The autograder against solutions written apart from it.

uv run python -m benchmarks.grading [--quick] [traces] [curves] [service]
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx2
import numpy as np
from scipy import stats

from benchmarks.grading import curves, example, questions
from benchmarks.grading.features import first_use_indices
from benchmarks.grading.solutions import solve
from benchmarks.grading.styles import as_agent, printed
from tests.support.grading import Exam
from tests.support.processes import Process, free_port, until
from tilewalk.files import read_document

FALSE_FAIL_RATE, RUNS = 1e-3, 30
NAMED = CAUGHT = 0.95
SUBMISSIONS, SECONDS = 400, 30


def report(what, measured, target, met):
    print(f"{what:<58} {measured:>24}   target {target:<12} {'ok' if met else 'MISSED'}")
    return met


def tally(name, students):
    """Right answers by style and outcome; wrong ones that lose, are named, are named alone."""
    right, lost, named, alone = Counter(), Counter(), Counter(), Counter()
    exam = Exam(questions.TILE_CODER if name == "coder" else questions.trace_question(name))
    for number in range(students):
        sitting = exam.sit(f"student-{number}")
        for style, answer in right_answers(name, sitting.question):
            right[style, sitting.grade(answer).status == "correct"] += 1
        for bug, answer in wrong_answers(name, sitting.question):
            result, mistake = sitting.grade(answer), bug.split("/")[0]
            lost[name, bug] += result.score < result.max_score
            named[name, bug] += mistake in result.mistakes
            alone[name, bug] += result.mistakes == [mistake]
    return right, lost, named, alone


def traces(quick):
    students = 20 if quick else 1000
    with ProcessPoolExecutor(1 if quick else None) as pool:
        tallies = list(pool.map(partial(tally, students=students), [*questions.TRACES, "coder"]))
    right, lost, named, alone = (sum(each, Counter()) for each in zip(*tallies, strict=True))
    tried = {key for each in tallies for key in each[1]}
    met = True
    for style in sorted({style for style, _ in right}):
        count = f"{right[style, False]} of {right[style, False] + right[style, True]}"
        met &= report(
            f"right answers that lose points: {style}", count, "0", not right[style, False]
        )
    for key in sorted(tried):
        if lost[key] < students or named[key] < students:
            print(f"  {key}: lost points {lost[key]}, named {named[key]} of {students}")
    total, kinds = students * len(tried), len({bug.split("/")[0] for _, bug in tried})
    print(f"{kinds} mistakes in {len(tried)} forms; named alone in {alone.total()} of {total}")
    met &= report(
        "wrong answers that lose points", f"{lost.total()} of {total}", "all", lost.total() == total
    )
    least = min(named[key] for key in tried) / students
    return met & report(
        "named, for the mistake named least", f"{least:.1%}", f"≥ {NAMED:.0%}", least >= NAMED
    )


def right_answers(name, question):
    if name == "coder":
        yield "tiles numbered by first use", {"indices": first_use_indices(question["cases"][0])}
        return
    yield "NumPy function", (answer := solve(question))
    yield "printed to 14 digits", printed(answer)
    if name in questions.LECTURE:
        yield "RL-Glue agent on lists", as_agent(question)


def wrong_answers(name, question):
    if name == "coder":
        [case] = question["cases"]
        return [(x, {"indices": first_use_indices(case, x)}) for x in questions.TILE_CODER_BUGS]
    return [(bug, solve(question, bug)) for bug in questions.bugs_of(name)]


def curve_checks(quick):
    theta = [1.47, -1.47]
    walk = {"environment": {"kind": "random_walk", "states": 100, "max_jump": 10}, "episodes": 30}
    walk |= {"approximator": questions.GROUPS, "algorithm": {"kind": "td", "alpha": 0.05}}
    corridor = {"environment": questions.CORRIDOR, "episodes": 100}
    corridor["approximator"] = questions.ONE_GROUP | {"initial_weights": theta}
    corridor["algorithm"] = {"kind": "reinforce", "alpha": 2**-13}
    rng = np.random.default_rng(2027)

    def on_the_walk(runs, alpha):
        return curves.td_on_the_walk(rng, runs, 30, alpha, 100, 10, 10)

    def in_the_corridor(runs, alpha):
        return curves.reinforce_in_the_corridor(rng, runs, 100, alpha, theta)

    met, count = True, 1000 if quick else 20_000
    for name, experiment, run in (
        ("TD(0)", walk, on_the_walk),
        ("REINFORCE", corridor, in_the_corridor),
    ):
        sitting = Exam({"kind": "curve", "experiment": experiment | {"runs": RUNS}}).sit(
            "student-1"
        )
        alpha = experiment["algorithm"]["alpha"]
        failed = sum(failures(sitting, run(RUNS * 1000, alpha)) for _ in range(count // 1000))
        plausible = stats.binom.sf(failed - 1, count, FALSE_FAIL_RATE) > 0.05
        met &= report(
            f"{name}: right curves that fail",
            f"{failed} of {count}",
            f"≤ {FALSE_FAIL_RATE:.1%}",
            plausible,
        )
        caught = failures(sitting, run(RUNS * 200, 2 * alpha))
        met &= report(
            f"{name}: doubled α caught at {RUNS} runs",
            f"{caught} of 200",
            f"≥ {CAUGHT:.0%}",
            caught >= CAUGHT * 200,
        )
    return met


def failures(sitting, runs):
    answers = runs.reshape(-1, RUNS, runs.shape[1])
    return sum(sitting.grade({"runs": each}).status != "correct" for each in answers)


def service(quick):
    """Fetching the example's problems, solving them and waiting for each grade. A third err."""
    count = 60 if quick else SUBMISSIONS
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        command = [
            sys.executable,
            "-m",
            "tilewalk",
            "serve",
            "--port",
            str(port),
            "--data-dir",
            folder,
        ]
        client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=90)
        with Process(command, Path(folder) / "log"), client:
            until(lambda: healthy(client), "the service")
            seconds = grade_a_class(client, count)
    allowed = SECONDS * count / SUBMISSIONS
    return report(
        f"{count} students through HTTP", f"{seconds:.1f} s", f"< {allowed:g} s", seconds < allowed
    )


def healthy(client):
    try:
        return client.get("/health").is_success
    except httpx2.TransportError:
        return False


def grade_a_class(client, count):
    spec = read_document(example.FOLDER / "assignment.yaml")
    url = client.post("/assignments", json=spec).raise_for_status().headers["location"]

    def sit(number):
        student, wrong = f"student-{number}", number % 3 == 0
        asked = client.get(f"{url}/problems/{student}").raise_for_status().json()["questions"]
        answers = example.answers(asked, mistake=number // 3 if wrong else None)
        # The standard library's JSON, since an overflow's NaN must get through.
        body = json.dumps({"student": student, "answers": answers})
        graded = client.post(f"{url}/submissions?wait=60", content=body).raise_for_status().json()
        assert (graded["score"] < graded["max_score"]) == wrong, graded

    started = time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(sit, range(count)))
    return time.perf_counter() - started


CHECKS = {"traces": traces, "curves": curve_checks, "service": service}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(CHECKS)}; by default all")
    arguments = parser.parse_args()
    sys.exit(not all([CHECKS[name](arguments.quick) for name in arguments.checks or CHECKS]))  # noqa: C419
