"""A shard of an experiment."""

import time
from functools import partial

from sqlalchemy import Connection

from tilewalk_core.experiments.shards import Piece, ShardRun
from tilewalk_core.results import reports
from tilewalk_core.results.dataset import Dataset
from tilewalk_store import experiments
from tilewalk_store.database import Database, after_commit
from tilewalk_store.queue import Claim
from tilewalk_worker.tasks.base import Save

PARTIAL_NUMBERS_PER_SECOND = 250_000
"""The piece under way is saved again and again, so the larger it is, the less often."""


class ExperimentTask:
    def __init__(self, database: Database, claim: Claim) -> None:
        self._database, self._id = database, claim.job_id
        with database.read() as connection:
            experiment = experiments.find(connection, self._id)
        if experiment is None:
            raise LookupError(f"experiment {self._id} was deleted")
        self._plan = experiments.plan_of(experiment)
        self._pieces = [Piece(*piece) for piece in claim.work]
        self._shard = ShardRun(self._plan.configs, self._pieces)
        self._saved_pieces, self._partial_at = 0, time.monotonic()
        self._summary: reports.Report | None = None

    def run(self) -> float:
        self._shard.run()
        return self._shard.compute_seconds

    def cancel(self) -> None:
        self._shard.cancel()

    def progress(self) -> float:
        return self._shard.progress()

    def saver(self) -> Save:
        # Counted first: a piece that finishes meanwhile is at worst saved once more.
        count = self._shard.finished()
        pieces = self._shard.results(self._saved_pieces, partial=self._partial_is_due(count))
        rows = experiments.pack(pieces)

        def note_saved() -> None:
            self._saved_pieces = count

        def save(connection: Connection) -> None:
            experiments.save(connection, self._id, rows)
            after_commit(connection, note_saved)

        return save

    def summarise(self) -> None:
        with self._database.read() as connection:
            self._summary = self._summary_of(connection)

    def finish(self, connection: Connection, compute_seconds: float) -> None:
        summary = self._summary or self._summary_of(connection)
        summary["compute_seconds"] = compute_seconds
        experiments.set_summary(connection, self._id, summary)

    def _summary_of(self, connection: Connection) -> reports.Report:
        load = partial(experiments.load, connection, self._id)
        return reports.summary(Dataset(self._plan, True, load), 0)

    def _partial_is_due(self, under_way: int) -> bool:
        if under_way == len(self._pieces):
            return False
        config, _, runs, _, lanes = self._pieces[under_way]
        numbers = lanes * runs * self._plan.configs[config].numbers_per_run()
        if time.monotonic() < self._partial_at + numbers / PARTIAL_NUMBERS_PER_SECOND:
            return False
        self._partial_at = time.monotonic()
        return True
