"""Grading a submission. Should it fail, the job fails and the student has no score, not a 0."""

import json
import time

import orjson
from sqlalchemy import Connection

from tilewalk_store import assignments, submissions
from tilewalk_store.database import Database
from tilewalk_store.queue import Claim
from tilewalk_worker.tasks.base import Save


class SubmissionTask:
    def __init__(self, database: Database, claim: Claim) -> None:
        self._id = claim.job_id
        with database.read() as connection:
            work = submissions.find_work(connection, self._id)
        if work is None:
            raise LookupError(f"submission {self._id} was deleted")
        self._work = work

    def run(self) -> float:
        started, work = time.perf_counter(), self._work
        assignment = assignments.spec_of(work)
        given = orjson.loads(work.problems) if work.problems else None
        self._problems = assignment.answered(work.student, given)
        self._result = assignment.grade(self._problems, json.loads(work.answers))
        return time.perf_counter() - started

    def cancel(self) -> None:
        """Grading is brief, and reference runs serve the next submission, so both go on."""

    def progress(self) -> float:
        return 0.0

    def saver(self) -> Save:
        return lambda connection: None

    def finish(self, connection: Connection, compute_seconds: float) -> None:
        submissions.save(connection, self._id, self._problems, self._result)
