"""The results of the experiment that a route's `{id}` names."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, NamedTuple

from fastapi import Depends, HTTPException

from tilewalk_api.callers import Caller, Experimenter
from tilewalk_api.routers.experiments import find
from tilewalk_api.service import DatabaseDep
from tilewalk_core.base.arrays import Records
from tilewalk_core.results.dataset import Contents, Dataset, InPieces
from tilewalk_core.results.titles import file_stem, title_of
from tilewalk_store import experiments, jobs
from tilewalk_store.database import Database

LOADED_AT_ONCE = 1_000_000
"""Numbers. More are read piece by piece, which is slower."""


class NamedExperiment(NamedTuple):
    """Nothing is looked up until a budgeted route asks, since planning a sweep takes time."""

    database: Database
    caller: Caller
    id: str

    def dataset(self) -> Dataset:
        experiment = find(self.database, self.caller, self.id)
        plan, status = experiments.plan_of(experiment), experiment.status

        @cache
        def load(contents: Contents) -> Mapping[int, Records]:
            if contents != "curves" and status != "succeeded":
                raise HTTPException(409, f"this needs an experiment that succeeded; it is {status}")
            with self.database.read() as connection:
                if contents == "outcomes" or plan.stored_numbers() <= LOADED_AT_ONCE:
                    stored: Mapping[int, Records] = experiments.load(connection, self.id, contents)
                else:
                    pieces = experiments.first_runs(connection, self.id)
                    stored = InPieces(pieces, lambda k: self._read(contents, k, pieces[k]))
                # Deleting changes the status before it removes any piece.
                if status == "succeeded" and jobs.status_of(connection, self.id) != status:
                    raise self._deleted()
            return stored

        return Dataset(plan, status == "succeeded", load)

    def file_name(self, dataset: Dataset, ending: str) -> str:
        return f"{file_stem(title_of(dataset.plan), self.id)}-{ending}"

    def _read(self, contents: Contents, config: int, first_runs: list[int]) -> Iterator[Records]:
        for first_run in first_runs:
            with self.database.read() as connection:
                piece = experiments.load_piece(connection, self.id, contents, config, first_run)
            if piece is None:
                raise self._deleted()
            yield piece

    def _deleted(self) -> HTTPException:
        return HTTPException(404, f"the experiment {self.id} was deleted while it was being read")


async def _named(id: str, caller: Experimenter, database: DatabaseDep) -> NamedExperiment:
    return NamedExperiment(database, caller, id)


ExperimentDep = Annotated[NamedExperiment, Depends(_named)]
