"""Experiments and their results."""

import functools
import io
import itertools
import re
import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
import orjson
from cachetools import LRUCache, cached
from sqlalchemy import Connection, Row, bindparam, case, delete, func, insert, select, update

from tilewalk_core.base.arrays import Records
from tilewalk_core.experiments.batch import Results
from tilewalk_core.experiments.shards import Piece, split
from tilewalk_core.experiments.spec import ExperimentSpec, Plan, plan_experiment, swept_bytes
from tilewalk_core.limits import UNLIMITED
from tilewalk_core.results.dataset import Contents, joined
from tilewalk_core.results.titles import title_of
from tilewalk_store import jobs as job_store
from tilewalk_store.jobs import Added, Status, Work
from tilewalk_store.stored_specs import reading_stored_spec
from tilewalk_store.tables import experiments, jobs, results, tags

KIND = "experiment"
SHORT_ID = 6
RUN_BYTES, PIECE_BYTES, TAG_BYTES = 250, 3000, 500
"""Roughly, besides curves and weights: outcomes; headers and part of the summary; rows."""
BRIEF_LENGTH = 2**20
REMOVED_AT_ONCE = 2**24
"""Bytes of results. Other writers would wait for seconds if all went at once."""
NPY_PREAMBLE = 10
"""Bytes before the header of an .npy file, which is one line of text."""

_SUMMARY_START = func.substr(experiments.c.summary, 1, 40).label("summary_start")
_HEADINGS = select(jobs, experiments.c.name, _SUMMARY_START).join(
    experiments, experiments.c.id == jobs.c.id
)
_ONE = _HEADINGS.add_columns(*experiments.c["spec", "summary", "episode_steps"]).where(
    jobs.c.id == bindparam("id")
)
_LENGTH = func.length(experiments.c.spec) + func.coalesce(func.length(experiments.c.summary), 0)
_BRIEF = _HEADINGS.add_columns(
    *(case((_LENGTH < BRIEF_LENGTH, x)).label(x.name) for x in experiments.c["spec", "summary"])
).where(jobs.c.id == bindparam("id"))
# Built once, since building a statement costs more than running it.
_ADD, _ADD_PIECE = insert(experiments), insert(results)
_UPDATE = update(experiments).where(experiments.c.id == bindparam("experiment"))
_DROP_PIECE = delete(results).where(*(key == bindparam(key.name) for key in results.primary_key))
_PIECES = (
    select(results.c.config, results.c.first_run)
    .where(results.c.experiment_id == bindparam("id"))
    .order_by(results.c.config, results.c.first_run)
)
_LOAD = {
    what: select(results.c.config, results.c[what])
    .where(results.c.experiment_id == bindparam("id"))
    .order_by(results.c.config, results.c.first_run)
    for what in get_args(Contents)
}


class Prepared(NamedTuple):
    """A plan as it is stored. Making one takes time, which no transaction should wait for."""

    columns: dict[str, Any]
    tags: set[str]
    work: list[Work]
    max_compute_seconds: float | None
    size: int
    """In bytes, with the results and the summary that are to come."""


def prepare(plan: Plan, workers: int | None = None) -> Prepared:
    spec, shards = plan.spec, split(plan.configs, workers)
    work = [Work(list(map(list, pieces)), seconds) for pieces, seconds in shards]
    stored = spec.model_dump_json()
    columns = {"name": title_of(plan), "spec": stored, "episode_steps": plan.episode_steps}
    runs = sum(x.runs for x in plan.configs)
    pieces = sum(len(piece.configs()) for shard in shards for piece in shard.pieces)
    size = len(stored) + swept_bytes(plan.params) + 8 * plan.stored_numbers()
    size += RUN_BYTES * runs + PIECE_BYTES * pieces + TAG_BYTES * len(spec.tags)
    return Prepared(columns, set(spec.tags), work, spec.max_compute_seconds, size)


def add(connection: Connection, experiment: Prepared, owner: str) -> Added:
    added = job_store.add(connection, KIND, owner, experiment.work, experiment.max_compute_seconds)
    connection.execute(_ADD, experiment.columns | {"id": added.id})
    if rows := [{"experiment_id": added.id, "tag": tag} for tag in experiment.tags]:
        connection.execute(insert(tags), rows)
    return added


def find(connection: Connection, experiment_id: str, brief: bool = False) -> Row[Any] | None:
    """With `brief`, the `spec` and `summary` are None if they are long."""
    return connection.execute(_BRIEF if brief else _ONE, {"id": experiment_id}).first()


def page(
    connection: Connection,
    size: int,
    owner: str | None = None,
    before: int | None = None,
    status: Status | None = None,
    name: str | None = None,
    with_tags: Sequence[str] = (),
) -> Sequence[Row[Any]]:
    """Newest first, without specs. `before` is the `number` of the previous page's last row."""
    query = _HEADINGS.order_by(jobs.c.number.desc()).limit(size)
    if owner is not None:
        query = query.where(jobs.c.owner == owner, jobs.c.kind == KIND)
    if before is not None:
        query = query.where(jobs.c.number < before)
    if status is not None:
        query = query.where(jobs.c.status == status)
    if name is not None:
        named = experiments.c.name.icontains(name, autoescape=True)
        numbered = len(name) >= SHORT_ID and jobs.c.id.startswith(name, autoescape=True)
        query = query.where(named | numbered)
    for tag in with_tags:
        query = query.where(jobs.c.id.in_(select(tags.c.experiment_id).where(tags.c.tag == tag)))
    return connection.execute(query).all()


def warning_of(experiment: Row[Any]) -> str | None:
    """A summary may run to megabytes, and begins with this."""
    found = re.match(r'{"warning":"(\w+)"', experiment.summary_start or "")
    return found[1] if found else None


def tags_of(connection: Connection, experiment_ids: Sequence[str]) -> dict[str, list[str]]:
    query = select(tags.c.experiment_id, tags.c.tag).where(tags.c.experiment_id.in_(experiment_ids))
    found: dict[str, list[str]] = {}
    for experiment_id, tag in sorted(connection.execute(query)):
        found.setdefault(experiment_id, []).append(tag)
    return found


@cached(LRUCache(20_000_000, lambda entry: entry[1]), condition=threading.Condition())
def _planned(stored_spec: str, episode_steps: int) -> tuple[Plan, int]:
    limits = UNLIMITED.model_copy(update={"episode_steps": episode_steps})
    plan = plan_experiment(ExperimentSpec.parse(orjson.loads(stored_spec)), limits)
    return plan, len(stored_spec) + 500 * len(plan.configs)


@reading_stored_spec()
def plan_of(experiment: Row[Any]) -> Plan:
    """A stored experiment's configs. It is held to the limits under which it was accepted."""
    return _planned(experiment.spec, experiment.episode_steps)[0]


def pack(pieces: Iterable[tuple[Piece, Results]]) -> list[dict[str, Any]]:
    """Rows for `save`, made apart from it so that no transaction waits for them."""
    return [
        {"config": piece.config, "first_run": piece.first_run}
        | {name: _bytes_of(array) for name, array in vars(outcome).items()}
        for piece, outcome in pieces
    ]


def save(connection: Connection, experiment_id: str, rows: list[dict[str, Any]]) -> None:
    """Store packed results in place of any partial ones."""
    if not rows:
        return
    ours = {"experiment_id": experiment_id}
    keys = [ours | {"config": row["config"], "first_run": row["first_run"]} for row in rows]
    connection.execute(_DROP_PIECE, keys)
    connection.execute(_ADD_PIECE, [ours | row for row in rows])


def load(connection: Connection, experiment_id: str, what: Contents) -> dict[int, Records]:
    """For each config that has any, the records of its runs in order."""
    rows = connection.execute(_LOAD[what], {"id": experiment_id})
    return {
        config: joined(_records_in(data) for _, data in pieces)
        for config, pieces in itertools.groupby(rows, lambda row: row[0])
    }


def first_runs(connection: Connection, experiment_id: str) -> dict[int, list[int]]:
    """For each config that has any, where its pieces start."""
    rows = connection.execute(_PIECES, {"id": experiment_id})
    return {
        config: [first for _, first in pieces]
        for config, pieces in itertools.groupby(rows, lambda row: row[0])
    }


def load_piece(
    connection: Connection, experiment_id: str, what: Contents, config: int, first_run: int
) -> Records | None:
    piece = select(results.c[what]).filter_by(
        experiment_id=experiment_id, config=config, first_run=first_run
    )
    data = connection.scalar(piece)
    return None if data is None else _records_in(data)


def remove_a_little(connection: Connection, experiment_id: str) -> bool:
    """A step toward deleting an experiment, and whether more are left. The first ends it."""
    outcomes, curves, weights = map(func.length, results.c[get_args(Contents)])
    pieces = select(results.c.config, results.c.first_run, outcomes + curves + weights)
    pieces = pieces.filter_by(experiment_id=experiment_id)
    keys, total = [], 0
    for config, first_run, length in connection.execute(pieces).all():
        keys.append({"experiment_id": experiment_id, "config": config, "first_run": first_run})
        if (total := total + length) > REMOVED_AT_ONCE:
            job_store.end(connection, experiment_id, "cancelled")
            connection.execute(update(jobs).filter_by(id=experiment_id).values(status="cancelled"))
            connection.execute(_UPDATE, {"experiment": experiment_id, "summary": None})
            connection.execute(_DROP_PIECE, keys)
            return True
    job_store.remove(connection, experiment_id)
    return False


def set_summary(connection: Connection, experiment_id: str, summary: dict[str, Any]) -> None:
    text = orjson.dumps(summary).decode()
    connection.execute(_UPDATE, {"experiment": experiment_id, "summary": text})


def _bytes_of(array: Records) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _records_in(data: bytes) -> Records:
    """As `np.load`, which takes longer over a header than over a small array."""
    start = data.index(b"\n", NPY_PREAMBLE) + 1
    return np.frombuffer(data, _record_type(data[:start]), offset=start)


@functools.lru_cache(maxsize=256)
def _record_type(header: bytes) -> Any:
    stream = io.BytesIO(header[np.lib.format.MAGIC_LEN :])
    return np.lib.format.read_array_header_1_0(stream)[2]  # type: ignore[no-untyped-call]
