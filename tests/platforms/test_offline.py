"""`tilewalk grade` with no server, and the example assignment."""

import json
import shutil

import numpy as np
import pytest

from tests.support.handing_in import (
    LECTURE,
    RIGHT_TD,
    TD,
    coded,
    graded,
    tilewalk,
    write_assignment,
    write_files,
)
from tilewalk import trace

PAPER = TD | {"id": "paper", "decimals": 4}


@pytest.fixture
def lecture(tmp_path):
    return shutil.copytree(LECTURE, tmp_path / "lecture") / "assignment.yaml"


def right_answers(assignment, student):
    dealt = json.loads(tilewalk("grade", assignment, "--handout", "--student", student).stdout)
    return {
        question["id"]: [{"weights": trace(case).json["weights"]} for case in question["cases"]]
        for question in dealt["questions"]
    }


def test_the_solution_earns_full_marks_and_so_do_the_slides(lecture):
    code = (LECTURE / "solution/homework.py").read_text()
    slides = code.replace("gamma**t * ", "").replace("theta - np.max(theta)", "theta")
    assert slides != code
    folder = write_files(lecture.parent / "slides", {"homework.py": slides})
    np.save(folder / "curves.npy", np.loadtxt(LECTURE / "solution/curves.csv", delimiter=",").T)
    shutil.copy(LECTURE / "solution/curves.csv", folder)
    for work in (LECTURE / "solution", folder):
        tilewalk("grade", lecture, work, "--student", "student-1", "--trust", "--require-full")
    answers = write_files(folder, {"answers.yaml": "curves: curves.npy"}) / "answers.yaml"
    assert graded(lecture, answers)["curves"]["status"] == "correct"


def test_the_starter_scores_zero_and_says_what_to_write(lecture):
    told = tilewalk("grade", lecture, LECTURE / "starter", "--student", "s", "--trust", status=5)
    assert "write td_zero, as the handout describes" in told.stdout
    assert "no file called curves.csv" in told.stdout
    assert told.stdout.endswith("Score: 0 of 100\n")


def test_problems_and_scores_are_those_of_the_service(api, tmp_path):
    file = write_assignment(tmp_path, PAPER, TD | {"id": "code"})
    url = api.post("/assignments", content=file.read_text()).headers["location"]
    dealt = json.loads(tilewalk("grade", file, "--problems", "--student", " s ").stdout)
    assert dealt == api.get(f"{url}/problems/s").json()
    body = {"student": "s", "answers": right_answers(file, "s") | {"code": [[1]], "typo": 1}}
    id = api.post(f"{url}/submissions?wait=60", json=body).json()["id"]
    answers = write_files(tmp_path, {"answers.json": json.dumps(body)}) / "answers.json"
    for format in ("gradescope", "prairielearn"):
        offline = tilewalk("grade", file, answers, "--student", "s", "--format", format).stdout
        assert json.loads(offline) == api.get(f"/submissions/{id}?format={format}").json()
    tilewalk("grade", file, answers, "--student", "s", "--require-full", status=6)


def test_written_answers_are_never_graded_on_new_problems(tmp_path):
    file = write_assignment(tmp_path, PAPER, secret=None)
    answers = write_files(tmp_path, {"a.json": json.dumps(right_answers(file, "s"))}) / "a.json"
    assert graded(file, answers, student="s")["paper"]["status"] == "correct"
    (tmp_path / "assignment.secret").unlink()
    assert "secret" in tilewalk("grade", file, answers, "--student", "s", status=2).stderr


def test_a_group_may_answer_any_members_problem(tmp_path):
    file = write_assignment(tmp_path, PAPER)
    work = write_files(tmp_path / "work", {"answers.json": json.dumps(right_answers(file, "b"))})
    assert graded(file, work, student="a")["paper"]["status"] == "wrong"
    assert graded(file, work, "--student", "b", student="a")["paper"]["status"] == "correct"


def test_links_are_not_followed_and_a_file_cannot_stand_in_for_code(tmp_path):
    file = write_assignment(tmp_path, PAPER, coded("q", PAPER))
    work = write_files(tmp_path / "work", {"answers.yaml": json.dumps(right_answers(file, "s"))})
    (work / "answers.json").symlink_to(file)
    results = graded(file, work, "--trust", student="s")
    assert (results["paper"]["status"], results["q"]["status"]) == ("correct", "missing")


def test_cases_that_the_class_shares_are_not_used_as_the_example(tmp_path):
    episodes = [{"states": [99, 100, 99], "rewards": [3.21, -1.5, 2]}]
    shared = TD | {"gamma": 0.5, "cases": [{"episodes": episodes}]}
    work = write_files(tmp_path / "work", {"q.py": "def learn(rewards): raise KeyError(rewards)"})
    feedback = graded(write_assignment(tmp_path, coded("q", shared)), work, "--trust")["q"][
        "feedback"
    ]
    assert "KeyError" in feedback
    assert "3.21" not in feedback


def test_a_class_is_graded_from_a_folder(tmp_path):
    file = write_assignment(tmp_path, coded("q"))
    work = {"student-1/q.py": RIGHT_TD, "=2/q.py": RIGHT_TD.replace("gamma * w", "w")}
    folder = write_files(tmp_path / "class", work)
    options = ("--trust", "--format", "moodle", "--feedback", tmp_path / "told")
    rows = tilewalk("assignment", "gradebook", file, folder, *options).stdout.split()
    assert rows[1:] == ["'=2,0.0", "student-1,1.0"]
    assert "missing_discount" in (tmp_path / "told/=2.txt").read_text()
    assert "missing_discount" in tilewalk("assignment", "mistakes", file, folder, "--trust").stdout
