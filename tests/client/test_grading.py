"""The client's grading calls, against a real server."""

import csv
import json
import math

import pytest

import tilewalk

ASSIGNMENT = """\
title: TD(0)
questions:
  - id: q1
    kind: trace
    points: 10
    environment: {kind: random_walk}
    approximator: {kind: aggregation, groups: 10}
    algorithm: {kind: td, alpha: 1e-1}
    gamma: 0.9
"""
STUDENT = "section/2 student.1"


def test_from_an_assignment_file_to_a_gradebook(client, tmp_path):
    (tmp_path / "assignment.yaml").write_text(ASSIGNMENT)
    id = client.create_assignment(tmp_path / "assignment.yaml")["id"]
    [question] = client.problems(id, STUDENT)["questions"]
    right = [{"weights": tilewalk.trace(case).weights} for case in question["cases"]]

    overflowed = [{"weights": [math.nan] * 10}] * len(right)
    (tmp_path / "answers.json").write_text(json.dumps({"q1": overflowed}))
    assert client.grade(id, STUDENT, tmp_path / "answers.json").score == 0

    graded = client.grade(id, STUDENT, {"q1": right})
    assert graded.score == graded.max_score == client.submission(graded.id).score == 10
    assert client.platform_report(graded.id, "prairielearn")["score"] == 1
    [row] = csv.DictReader(client.gradebook(id).splitlines())
    assert (row["student"], float(row["score"])) == (STUDENT, 10)


def test_a_check_says_what_an_assignment_catches_and_stores_nothing(client, tmp_path):
    (tmp_path / "assignment.yaml").write_text(f"{ASSIGNMENT}files: [data.csv]\n")
    (tmp_path / "data.csv").write_text("1\n")
    before = list(client.assignments())
    checked = client.check_assignment(tmp_path / "assignment.yaml")
    assert (checked["max_score"], checked["files"]) == (10, ["data.csv"])
    assert {"missing_discount", "terminal_bootstrap"} <= set(checked["detects"]["q1"])
    assert checked["spec"]["secret"] is None
    assert list(client.assignments()) == before


@pytest.mark.parametrize("call", ["create_assignment", "check_assignment"])
def test_a_bad_assignment_names_its_field(client, call):
    with pytest.raises(tilewalk.InvalidInput, match=r"questions\.0\.kind"):
        getattr(client, call)({"title": "T", "questions": [{"id": "q1", "kind": "essay"}]})
