"""A service's calls for instructors: setting an assignment, running its class, and its grades."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tilewalk import _specs
from tilewalk._connection import LINK_MARK, POLL_SECONDS
from tilewalk._progress import Progress, reporter
from tilewalk._replies import Data, Job, Submission
from tilewalk._specs import Document
from tilewalk._submissions import (
    GRADING_WAIT,
    FilePath,
    Submissions,
    Work,
    document_of,
    parts_of,
)
from tilewalk._transport import Form, route
from tilewalk.errors import WaitTimeout

IMPORT_SECONDS, STALL_SECONDS = 600, 5


class Courses(Submissions):
    def create_assignment(
        self,
        assignment: Document,
        *,
        files: Mapping[str, bytes] | None = None,
        idempotency_key: str | None = None,
    ) -> Data:
        """Store an assignment, given as a file or a mapping. The reply has its `id`.

        A file brings the `files` and tests that it names. With a mapping, give them by path.
        """
        return self._create("/assignments", _body(assignment, files), idempotency_key)

    def create_from_example(self, name: str, changes: Mapping[str, Any] | None = None) -> Data:
        """Store a ready example, with `changes` to fields such as `due`."""
        texts = {"example": name, "changes": json.dumps(_specs.plain(changes or {}))}
        return self._create("/assignments", Form(texts), None)

    def check_assignment(
        self, assignment: Document, *, files: Mapping[str, bytes] | None = None
    ) -> Data:
        """What it `detects`, and any `warnings`. Nothing is stored."""
        return self._transport.json("POST", "/assignments/check", _body(assignment, files))

    def try_solution(self, assignment_id: str, work: Work) -> Submission:
        """Queue work that enters no gradebook. `wait_for_grade` gives the result."""
        path = route("assignments", assignment_id, "trials")
        return Submission(self._create(path, Form({}, parts_of(work)), None))

    def update_assignment(
        self,
        assignment_id: str,
        assignment: Document,
        *,
        files_of: int | None = None,
        wait: float = GRADING_WAIT,
    ) -> Data:
        """Save a new version and regrade. The reply's `changes` says whose grades changed.

        A mapping keeps the files that are stored, or takes those of the version `files_of`.
        """
        path, query = route("assignments", assignment_id), {"files_of": files_of}
        return self._transport.json("PUT", path, _body(assignment), query=query | {"wait": wait})

    def preview_assignment(
        self,
        assignment_id: str,
        assignment: Document,
        *,
        files_of: int | None = None,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> Data:
        """Whose grades an edit would leave `changed` or `stale`. It is not saved."""
        path = route("assignments", assignment_id, "previews")
        id = self._create(path, _body(assignment), None, files_of=files_of)["id"]
        changes: Data = self._succeeded(Job, route("previews", id), timeout, progress).changes
        return changes

    def regrade(self, assignment_id: str) -> None:
        """Queue every submission again. Uploaded code is run again."""
        self._transport.send("POST", route("assignments", assignment_id, "regrade"))

    def wait_for_class(
        self, assignment_id: str, *, progress: Progress = False, timeout: float | None = None
    ) -> Data:
        """How many submissions have each status, once none is left to grade.

        Raises `WaitTimeout` early, with the reason, if no worker can run the code that waits.
        """
        deadline, most = time.monotonic() + (float("inf") if timeout is None else timeout), 0
        stalled = 0.0
        with reporter(progress) as report:
            while True:
                state = self._transport.json("GET", route("assignments", assignment_id, "progress"))
                counts: Data = state["submissions"]
                if not (left := counts.get("queued", 0) + counts.get("running", 0)):
                    return counts
                report(1 - left / (most := max(most, left)))
                # One worker may have said that it cannot, while another is about to start.
                stalled = stalled + POLL_SECONDS if state["waiting"] else 0
                if stalled > STALL_SECONDS or time.monotonic() >= deadline:
                    raise WaitTimeout(assignment_id, "queued", state["waiting"])
                time.sleep(POLL_SECONDS)

    def assignment_versions(self, assignment_id: str) -> Sequence[Data]:
        """Newest first."""
        path = route("assignments", assignment_id, "versions")
        return list(self._transport.json("GET", path)["items"])

    def assignment_version(self, assignment_id: str, version: int) -> Data:
        """Give its `spec` to `update_assignment` to undo every later edit."""
        path = route("assignments", assignment_id, "versions", str(version))
        return self._transport.json("GET", path)

    def grade_changes(self, assignment_id: str, version: int) -> Data:
        """Whose grades the edit that made a version left `changed` or `stale`."""
        path = route("assignments", assignment_id, "versions", str(version), "changes")
        return self._transport.json("GET", path, query={"wait": GRADING_WAIT})

    def set_roster(self, assignment_id: str, file: FilePath) -> Data:
        """From a platform's export or a plain list. The reply has its `students`."""
        path = route("assignments", assignment_id, "roster")
        return self._transport.json("PUT", path, Form({}, [("file", "roster.csv", Path(file))]))

    def roster(self, assignment_id: str) -> Data:
        return self._transport.json("GET", route("assignments", assignment_id, "roster"))

    def make_links(
        self, assignment_id: str, students: Sequence[str] = (), *, revoke_earlier: bool = False
    ) -> Data:
        """New personal links as `items`, by default for the whole roster. They are shown once."""
        body = {"students": list(students), "revoke_earlier": revoke_earlier}
        made = self._transport.json("POST", route("assignments", assignment_id, "links"), body)
        # Behind a proxy, the caller knows the service's address better than it does.
        for item in made["items"]:
            item["link"] = f"{self._transport.url}/{LINK_MARK}{item['key']}"
        return made

    def import_class(self, assignment_id: str, download: FilePath) -> Data:
        """Queue the work in a platform's zip. The reply says what was `unmatched`."""
        path, file = route("assignments", assignment_id, "imports"), Path(download)
        form = Form({}, [("file", file.name, file)])
        return self._transport.json("POST", path, form, patience=IMPORT_SECONDS)

    def adjustments(self, assignment_id: str) -> Data:
        """The class's `extensions`, `overrides` and recorded `times`."""
        return self._transport.json("GET", route("assignments", assignment_id, "adjustments"))

    def extend(self, assignment_id: str, student: str, **extension: Any) -> None:
        """Give one of `days`, `until` and `waived`, and perhaps a `reason`."""
        self._adjust(assignment_id, "extensions", student=student, **extension)

    def override(self, assignment_id: str, student: str, score: float, **terms: Any) -> None:
        """Set the total or a `question`, with a `reason`; given a `submission`, for that alone."""
        self._adjust(assignment_id, "overrides", student=student, score=score, **terms)

    def record_time(self, assignment_id: str, student: str, time: str, **terms: Any) -> None:
        """Say when a student's work, or one `submission`, was handed in."""
        self._adjust(assignment_id, "times", student=student, time=time, **terms)

    def remove_adjustment(
        self, assignment_id: str, kind: str, student: str, question: str | None = None
    ) -> None:
        """`kind` is `extensions`, `overrides` or `times`."""
        query = {"student": student, "question": question}
        self._transport.send("DELETE", route("assignments", assignment_id, kind), query=query)

    def reviews(self, assignment_id: str) -> Sequence[Data]:
        """The questions that wait for a person. Mark each with `override`."""
        path = route("assignments", assignment_id, "reviews")
        return list(self._transport.json("GET", path)["items"])

    def submitted_work(self, submission_id: str, question: str) -> Data:
        """What a student handed in for a question: its `file`, if any, and its `text`."""
        path = route("submissions", submission_id, "work")
        return self._transport.json("GET", path, query={"question": question})

    def gradebook(
        self, assignment_id: str, format: str | None = None, match: str | None = None
    ) -> str:
        """Every student's score as CSV: plain, or laid out for `canvas` or `moodle`."""
        path = route("assignments", assignment_id, "gradebook")
        query = {"format": format, "match": match, "wait": GRADING_WAIT}
        return self._transport.send("GET", path, query=query).text

    def scores(self, assignment_id: str, *, wait: float = GRADING_WAIT) -> Data:
        """The gradebook as `items`, and the runs or weights that students have `shared`."""
        path = route("assignments", assignment_id, "scores")
        return self._transport.json("GET", path, query={"wait": wait})

    def mistakes(self, assignment_id: str) -> Data:
        """The mistakes that the most students made, as `items`, and what they have `shared`."""
        return self._transport.json("GET", route("assignments", assignment_id, "mistakes"))

    def _adjust(self, assignment_id: str, kind: str, **body: Any) -> None:
        self._transport.send("POST", route("assignments", assignment_id, kind), _specs.plain(body))


def _body(source: Document, files: Mapping[str, bytes] | None = None) -> Data | Form:
    spec: Data = _specs.plain(document_of(source))
    if files is None and not isinstance(source, Mapping):
        files = _files_named_by(Path(source), spec)
    if not files:
        return spec
    parts = [("files", name, content) for name, content in files.items()]
    return Form({}, [("assignment", ".assignment.json", json.dumps(spec).encode()), *parts])


def _files_named_by(file: Path, spec: Data) -> Mapping[str, bytes]:
    questions = spec.get("questions")
    listed = questions if isinstance(questions, list) else []
    if not (spec.get("files") or any(isinstance(x, dict) and "tests" in x for x in listed)):
        return {}  # without waiting for the core to load
    from tilewalk.grading.assignments import read_course
    from tilewalk_grader.folders import files_of

    return files_of(read_course(file))
