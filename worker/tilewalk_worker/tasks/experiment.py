"""A shard of an experiment."""

from functools import partial

from sqlalchemy import Connection

from tilewalk_core.experiments import reports
from tilewalk_core.experiments.dataset import Dataset
from tilewalk_core.experiments.shards import Piece, ShardRun
from tilewalk_store import experiments
from tilewalk_store.database import Database
from tilewalk_store.queue import Claim
from tilewalk_worker.tasks.base import Save


class ExperimentTask:
    def __init__(self, database: Database, claim: Claim) -> None:
        self._id = claim.job_id
        with database.read() as connection:
            experiment = experiments.find(connection, self._id)
        if experiment is None:
            raise LookupError(f"experiment {self._id} was deleted")
        self._plan = experiments.plan_of(experiment)
        self._shard = ShardRun(self._plan.configs, [Piece(*piece) for piece in claim.work])

    def run(self) -> float:
        self._shard.run()
        return self._shard.compute_seconds

    def cancel(self) -> None:
        self._shard.cancel()

    def progress(self) -> float:
        return self._shard.progress()

    def saver(self) -> Save:
        rows = experiments.pack(self._shard.results())
        return lambda connection: experiments.save(connection, self._id, rows)

    def finish(self, connection: Connection, compute_seconds: float) -> None:
        dataset = Dataset(self._plan, True, partial(experiments.load, connection, self._id))
        experiments.set_summary(connection, self._id, reports.summary(dataset, compute_seconds))
