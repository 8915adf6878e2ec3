"""Finding a student's files as they arrive, and laying them out with the course's."""

import csv
import io
import json
import zipfile

import pytest

from tests.support.handing_in import RIGHT_TD, coded, tilewalk, write_assignment, write_files
from tilewalk.grading.assignments import read_course
from tilewalk_core.grading.answers import Blank, Missing, Unusable
from tilewalk_grader import environments, reading
from tilewalk_grader.notebooks import all_cells
from tilewalk_grader.submission import Submission


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def copy_of(submission, name, folder):
    """The place of the file to run, and every file's text, from where imports start."""
    root, file = submission.copy_to(folder / "copy", name)
    texts = {x.relative_to(root).as_posix(): x.read_text() for x in root.rglob("*") if x.is_file()}
    return file.relative_to(root).as_posix(), texts


def course_of(folder, files, *asked):
    questions = [coded(f"q{k}") | {"hand_in": {"file": name}} for k, name in enumerate(asked)]
    tops = sorted({name.partition("/")[0] for name in files})
    return read_course(write_assignment(write_files(folder, files), *questions, files=tops))


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("HomeWork.PY", "homework.py"),
        ("homework-1.py", "homework.py"),
        ("homework (1).py", "homework.py"),
        ("homework(2) - Copy.py", "homework.py"),
        ("homework.py.txt", "homework.py"),
        ("homework.ipynb.py", "homework.py"),
        ("student_LATE_123_4567_homework-2.py", "homework.py"),
        ("my work/homework copy 2.py", "homework.py"),
        ("homework.ipynb", "homework.ipynb"),
        ("homework.ipynb.json", "homework.ipynb"),
        ("Copy_of_homework_(1).ipynb", "homework.ipynb"),
        ("homework-Copy1.ipynb", "homework.ipynb"),
    ],
)
def test_a_renamed_file_lies_under_the_name_that_was_asked_for(tmp_path, name, place):
    work = Submission(write_files(tmp_path / "work", {name: "mine"}))
    found, texts = copy_of(work, "homework.py", tmp_path)
    assert (found, texts[found]) == (place, "mine")
    assert work.code_file("homework.py").suffix.lower() == "." + place.partition(".")[2]


def test_the_likeliest_file_is_taken_and_a_tie_is_not_guessed(tmp_path):
    def found(*names):
        folder = write_files(tmp_path / "+".join(names), {name: name for name in names})
        return Submission(folder).code_file("hw.py").name

    assert found("hw.py", "hw-1.py", "hw.ipynb") == "hw.py"
    assert found("hw-1.py", "hw.ipynb") == "hw-1.py"
    with pytest.raises(Unusable, match=r"both 'hw-1\.py' and 'hw-2\.py'"):
        found("hw-1.py", "hw-2.py")
    with pytest.raises(Missing, match=r"no file called hw\.py\. It holds hw2\.py, notes\.pdf\."):
        found("hw2.py", "notes.pdf")


def test_another_questions_file_is_not_taken_for_a_renamed_one(tmp_path):
    course = course_of(tmp_path, {}, "part.py", "part-2.py", "one/agent.py", "two/agent.py")
    work = Submission(write_files(tmp_path / "work", {"part-2.py": "", "two/agent.py": ""}), course)
    for name in ("part.py", "one/agent.py"):
        with pytest.raises(Missing):
            work.code_file(name)


def test_a_zip_is_read_as_the_submission_inside_it_and_in_a_class(tmp_path):
    work = {"hw\\q.py": f"import tiles\n{RIGHT_TD}", "hw/tiles-1.py": "", "__MACOSX/hw/q.py": "?"}
    folder = write_files(tmp_path / "class", {"b/notes.txt": "", "d/q.py": RIGHT_TD})
    (folder / "a.zip").write_bytes(zipped(work))
    (folder / "b/upload.ZIP").write_bytes(zipped({"inner.zip": zipped(work)}))
    (folder / "c.zip").write_bytes(zipped(work)[:-30])
    (folder / "d/backup.zip").write_bytes(zipped({"q.py": "an older one"}))
    options = ("--trust", "--format", "moodle", "--feedback", tmp_path / "told")
    file = write_assignment(tmp_path, coded("q"))
    rows = tilewalk("assignment", "gradebook", file, folder, *options).stdout.split()
    assert rows[1:] == ["a,1.0", "b,1.0", "c,0.0", "d,1.0"]
    assert "c.zip could not be unpacked" in (tmp_path / "told/c.txt").read_text()


@pytest.mark.parametrize(
    ("files", "method", "told"),
    [
        ({"q.py": 101 * 2**20}, zipfile.ZIP_DEFLATED, "holds over 100 MB"),
        ({f"{k}/q.py": 0 for k in range(2001)}, zipfile.ZIP_STORED, "over 2000 files"),
        ({"q.py": 1}, zipfile.ZIP_BZIP2, "unusual way"),
        ({"../q.py": 1, "C:/q.py": 1}, zipfile.ZIP_STORED, "It holds no files"),
    ],
    ids=["large", "many", "bzip2", "outside"],
)
def test_a_zip_is_unpacked_only_within_bounds(tmp_path, files, method, told):
    (tmp_path / "a.zip").write_bytes(zipped({x: bytes(n) for x, n in files.items()}, method))
    with pytest.raises(Missing, match=told):
        Submission(tmp_path / "a.zip").code_file("q.py")


PACKAGE = {"rl/two/agents.py": "starter", "rl/two/train.py": "given", "rl/three/agents.py": "later"}


@pytest.mark.parametrize("folder", ["", "two/", "upload/rl/two/"])
def test_a_file_lands_in_the_instructors_package(tmp_path, folder):
    course = course_of(tmp_path, PACKAGE, "two/agents.py")
    files = {f"{folder}{name}": "mine" for name in ("agents.py", "train.py", "helper.py")}
    work = Submission(write_files(tmp_path / "work", files), course)
    mine = {"rl/two/agents.py": "mine", "rl/two/helper.py": "mine"}
    assert copy_of(work, "two/agents.py", tmp_path) == ("rl/two/agents.py", PACKAGE | mine)


def test_no_file_that_any_question_asks_for_is_laid_over(tmp_path):
    starters = {f"{name}.py": "starter" for name in "abc"}
    course = course_of(tmp_path, starters, *starters)
    work = Submission(write_files(tmp_path / "work", {"a.py": "mine", "x/b-1.py": "mine"}), course)
    texts = copy_of(work, "a.py", tmp_path)[1]
    assert [texts[name] for name in starters] == ["mine", "mine", "starter"]


def test_an_untouched_starter_is_blank_unless_the_work_is_beside_it(tmp_path):
    course = course_of(tmp_path, {"hw.py": "def f():\n    pass\n"}, "hw.py")
    (write_files(tmp_path / "work", {}) / "hw.py").write_bytes(b"def f():\r\n    pass\r\n")
    with pytest.raises(Blank):
        Submission(tmp_path / "work", course).code_file("hw.py")
    work = Submission(write_files(tmp_path / "work", {"hw (1).py": "mine"}), course)
    assert copy_of(work, "hw.py", tmp_path)[1]["hw.py"] == "mine"


def test_a_students_own_package_can_be_imported(tmp_path):
    files = {"notes.txt": "", "hw/cs/agents/pg.py": "from cs.nets import x", "hw/cs/nets.py": ""}
    place, texts = copy_of(Submission(write_files(tmp_path / "work", files)), "pg.py", tmp_path)
    assert (place, sorted(texts)) == ("cs/agents/pg.py", ["cs/agents/pg.py", "cs/nets.py"])
    own = Submission.of_file(tmp_path / "work/hw/cs/agents/pg.py")
    assert copy_of(own, "pg.py", tmp_path / "own") == (place, texts)


def test_ones_own_file_brings_only_what_it_needs(tmp_path):
    needed = {
        "td/my agent.py": "import sys, tiles\nsys.path.append('..')\nfrom lib import plots",
        "td/tiles.py": "from maps import *\nopen('grid.txt')",
        "td/maps/__init__.py": "import_module('hashing')",
        "td/hashing.py": "",
        "td/grid.txt": "",
        "lib/plots.py": "",
    }
    home = write_files(tmp_path / "home", needed | {"td/other.py": "", "diary/today.py": ""})
    work = Submission.of_file(home / "td/my agent.py")
    assert copy_of(work, "code.py", tmp_path)[1].keys() >= needed.keys()
    assert not {"other.py", "today.py"} & {x.name for x in tmp_path.glob("copy/**/*")}


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"files": ["../outside"]}, "inside the assignment's folder"),
        ({"files": ["absent.py"]}, "does not exist"),
        ({"files": ["assignment.json"]}, "would let students' code read"),
        ({"files": ["a", "b"]}, "could be a/q.py or b/q.py"),
        ({"requirements": ["-r requirements.txt"]}, "must name one package"),
        ({"requirements": ["requirements.txt"]}, "must name one package"),
        ({"python": 3.1}, "in quotes"),
    ],
)
def test_a_courses_settings_are_checked(tmp_path, settings, fault):
    write_files(tmp_path, {"a/q.py": "", "b/q.py": ""})
    file = write_assignment(tmp_path, coded("q"), **settings)
    assert fault in tilewalk("grade", file, "--check", status=2).stderr


def test_a_courses_python_is_built_once_with_its_requirements(tmp_path, monkeypatch, course_python):
    """From wheels made here, so that no index is needed."""
    for name in ("numpy", "course_tools"):
        about = {"METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1", "RECORD": ""}
        about["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        files = {f"{name}-1.dist-info/{x}": text for x, text in about.items()} | {f"{name}.py": ""}
        (tmp_path / f"{name}-1-py3-none-any.whl").write_bytes(zipped(files))
    for name, value in {"UV_OFFLINE": 1, "UV_NO_CACHE": 1, "UV_FIND_LINKS": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("TILEWALK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(environments, "ALWAYS", ["numpy"])
    monkeypatch.setattr(environments, "DEFAULT_PYTHON", str(course_python))
    course = read_course(write_assignment(tmp_path, coded("q"), requirements=["course-tools"]))
    python = environments.python_for(course, "python3")
    assert python.packages == ["numpy"]
    assert environments.Recipe.of(course).versions() == "course-tools==1\nnumpy==1\n"
    (tmp_path / "numpy-1-py3-none-any.whl").unlink()
    assert environments.python_for(course, "python3") == python
    file = write_assignment(tmp_path, coded("q"), requirements=["absent"])
    work = write_files(tmp_path / "work", {"q.py": RIGHT_TD})
    assert "could not be built" in tilewalk("grade", file, work, "--student", "s", status=1).stderr


def test_a_long_document_is_read_within_bounds(tmp_path, monkeypatch):
    answers = {"q": [k / 7 for k in range(500)]}
    work = write_files(tmp_path, {"a.yaml": json.dumps(answers), "b.toml": "a." * 50_000 + "a = 1"})
    assert Submission(work / "a.yaml").listed_answers() == answers
    monkeypatch.setattr(reading, "SECONDS", 0.3)
    with pytest.raises(Unusable, match=r"b\.toml: "):
        Submission(work / "b.toml").listed_answers()


def test_a_costly_table_or_notebook_is_read_within_bounds(tmp_path, monkeypatch):
    question = {"kind": "curve", "hand_in": {"file": "c.csv"}, "episodes": [1, 2, 3], "runs": 2}

    def curves(text):
        work = Submission(write_files(tmp_path, {"c.csv": text}))
        return work.answer(question | {"metric": "return"})

    def cells(outputs):
        cell = {"cell_type": "code", "source": "x = 1", "metadata": {}, "outputs": outputs}
        notebook = {"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": [cell]}
        return all_cells(write_files(tmp_path, {"n.ipynb": json.dumps(notebook)}) / "n.ipynb")

    monkeypatch.setattr(reading, "MEGABYTES", 80)
    padding = f"# {'-' * 1000}\n" * 300
    assert curves(f"{padding}-5,-7,-4\n-9,-3,-8") == {"runs": [[-5, -7, -4], [-9, -3, -8]]}
    assert cells([{"x": [0] * 200_000}]) == [["code", "x = 1"]]
    with pytest.raises(Unusable, match=r"c\.csv: holds no numbers"):
        curves(padding)
    with pytest.raises(Unusable, match=r"c\.csv: takes too much"):
        curves("1\n" * 2_000_000)
    with pytest.raises(Unusable, match=r"n\.ipynb takes too much"):
        cells([{}] * 2_000_000)


def test_a_fault_of_the_grader_leaves_one_grade_open_and_no_other(tmp_path, monkeypatch):
    def copy_to(submission, folder, name):
        if "# a" in submission.code_file(name).read_text():
            raise RecursionError
        return original(submission, folder, name)

    original = Submission.copy_to
    monkeypatch.setattr(Submission, "copy_to", copy_to)
    folder = write_files(tmp_path / "class", {"a/q.py": f"# a{RIGHT_TD}", "b/q.py": RIGHT_TD})
    file = write_assignment(tmp_path, coded("q"))
    rows = csv.DictReader(
        io.StringIO(tilewalk("assignment", "gradebook", file, folder, "--trust").stdout)
    )
    assert {row["student"]: row["score"] for row in rows} == {"a": "", "b": "1.0"}
