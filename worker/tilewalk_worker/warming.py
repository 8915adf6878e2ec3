"""Compiling ahead of need."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress

from tilewalk_core.experiments.batch import Batch
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.shards import sample_batches, split
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.grading import Assignment, Result
from tilewalk_core.jit.cache import cache_folder
from tilewalk_core.limits import Limits
from tilewalk_core.presets import PRESETS
from tilewalk_store import jobs
from tilewalk_store.database import Database, Unavailable

logger = logging.getLogger(__name__)

COMPILER_DELAY_SECONDS = 10
"""Without jobs. They get the processor before a compiler that they may not need."""


def compile_preset(name: str) -> None:
    for batch in _batches(name):
        batch.compile()


def warm_up_compiler(database: Database) -> None:
    """A process's first compilation costs an extra second."""
    try:
        _wait_for_a_lull(database)
        next(_batches("figure-9.1")).warm_up()
    except Exception:
        logger.exception("could not warm up")


def prepare_to_fork() -> None:
    """Do once what each worker process would have to do before its first shard."""
    cache_folder()  # a temporary one must be the same for all
    next(_batches("figure-9.1"))
    for spec in (Config, Assignment, Result):
        spec.model_rebuild()


def _wait_for_a_lull(database: Database) -> None:
    before = _newest_job_if_idle(database)
    while True:
        time.sleep(COMPILER_DELAY_SECONDS)
        now = _newest_job_if_idle(database)
        if now is not None and now == before:
            return
        before = now


def _newest_job_if_idle(database: Database) -> int | None:
    with suppress(Unavailable), database.read() as connection:
        return jobs.newest_if_idle(connection)
    return None


def _batches(preset: str) -> Iterator[Batch]:
    plan = plan_experiment(ExperimentSpec.parse(PRESETS[preset].spec), Limits())
    return sample_batches(plan.configs, split(plan.configs))
