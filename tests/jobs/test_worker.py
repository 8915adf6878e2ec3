"""The dispatcher and the task function, on both databases, with threads in place of processes."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sqlalchemy import event, select

from tests.support.core import planned
from tests.support.jobs import ENDLESS, TINY, Scripted, add, job_row
from tests.support.processes import until
from tilewalk_core.limits import Limits
from tilewalk_store import experiments, jobs, queue
from tilewalk_store.tables import shards
from tilewalk_worker import dispatcher, embedded, leases, warming
from tilewalk_worker.queues import POOLS, choose_pools
from tilewalk_worker.tasks import TASKS
from tilewalk_worker.worker import Worker


@pytest.fixture
def start(database, monkeypatch):
    """Starts embedded workers with one thread for each queue, and the settings given."""

    class Threads:
        def __init__(self, size, _initializer, _settings, group, _name):
            self.size, self._group, self._threads = size, group, ThreadPoolExecutor(size)
            self._tasks = {}

        def unfinished(self):
            return {task for task in self._tasks.copy() if not task.done()}

        def start_soon(self):
            pass

        def schedule(self, _task, pool):
            worker = Worker(database, self._group)
            task = self._threads.submit(worker.run_shard, pool)
            task.add_done_callback(lambda _: worker.closed.set())
            self._tasks[task] = worker
            return task

        def stop(self):
            self._threads.shutdown(wait=False, cancel_futures=True)
            until(self._abandon_all, "the threads to end")

        def _abandon_all(self):
            """In place of killing: a spare task may have claimed what was just handed back."""
            for worker in self._tasks.values():
                if attempt := worker._attempt:
                    attempt.abandon()
            return not self.unfinished()

    monkeypatch.setattr(embedded, "ProcessPool", Threads)
    monkeypatch.setitem(TASKS, "scripted", Scripted)
    monkeypatch.setattr(dispatcher, "LOOK_SECONDS", 0.05)

    def start(**settings):
        database.settings = database.settings.model_copy(update={"workers": 1, **settings})
        workers = embedded.EmbeddedWorkers(database, lambda job_id: None).dispatcher
        stack.callback(workers.stop)
        return workers

    with ExitStack() as stack:
        yield start


def experiment(database, spec):
    with database.write() as connection:
        return experiments.add(connection, experiments.prepare(planned(spec)), "").id


def ended(database, job):
    until(lambda: job_row(database, job).status not in jobs.UNFINISHED, "the job to end")
    return job_row(database, job)


def shard_rows(database):
    with database.read() as connection:
        return connection.execute(select(shards)).all()


def statements(database):
    """A list that grows with each statement and its parameters."""
    seen = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: seen.append(call[2:4]))
    return seen


def test_an_idle_pool_writes_nothing(database, start):
    seen = statements(database)
    start()
    until(lambda: len(seen) > 10)
    assert {text.split()[0] for text, _ in seen} == {"SELECT"}


def test_the_compiler_warms_up_only_after_a_spell_without_jobs(database, monkeypatch):
    def end(job):
        with database.write() as connection:
            jobs.end(connection, job, "cancelled")

    job = add(database)
    spells = [lambda: None, lambda: end(job), lambda: end(add(database)), lambda: None]
    monkeypatch.setattr(warming, "time", SimpleNamespace(sleep=lambda _: spells.pop(0)()))
    warming._wait_for_a_lull(database)
    assert spells == []


def test_only_a_write_that_says_so_skips_waiting_for_the_disk(database):
    asked = "PRAGMA synchronous" if database.is_sqlite else "SHOW synchronous_commit"

    def setting(**options):
        with database.write(**options) as connection:
            return connection.exec_driver_sql(asked).scalar_one()

    first, brief, last = setting(), setting(durable=False), setting()
    assert last == first
    assert (first, brief) == ((2, 1) if database.is_sqlite else (first, first))  # FULL and NORMAL


def test_small_jobs_and_grading_pass_a_full_large_queue(database, start):
    large = add(database)
    start()
    until(lambda: job_row(database, large).status == "running")
    assert ended(database, add(database, seconds=[0.01], work="end")).status == "succeeded"
    assert ended(database, add(database, work="end", queue="grading")).status == "succeeded"


def test_another_caller_is_served_beside_runs_that_fill_the_queue(database, start):
    hog = add(database, "student-1", [1] * 3)
    start()
    until(lambda: job_row(database, hog).status == "running")
    assert ended(database, add(database, "student-2", work="end")).status == "succeeded"
    [running] = [shard for shard in shard_rows(database) if shard.status == "running"]
    assert running.compute_seconds >= queue.LONG_SECONDS


def test_small_jobs_pass_a_flood_that_waits_for_the_compiler(database, start):
    compiling = add(database, "student-1", queue="compile")
    flood = add(database, "student-1", [0.01] * 20, "compile")
    start(small_job_seconds=3600)
    assert ended(database, add(database, "student-2", [0.01], "end")).status == "succeeded"
    until(lambda: {shard.queue for shard in shard_rows(database)} == {"compile"})
    with database.write() as connection:
        jobs.end(connection, compiling, "cancelled")
    assert (ended(database, flood).status, job_row(database, flood).retries) == ("succeeded", 0)


def test_a_cancelled_small_job_that_does_not_stop_loses_its_process(database, start, monkeypatch):
    exited = threading.Event()
    monkeypatch.setattr(os, "_exit", lambda status: exited.set())
    monkeypatch.setattr(leases, "OVERRUN_SECONDS", 0.3)
    Scripted.built.clear()
    building = add(database, seconds=[0.01], work="build")
    start(small_job_seconds=3600)
    until(lambda: job_row(database, building).status == "running")
    assert not exited.wait(0.6)
    with database.write() as connection:
        jobs.end(connection, building, "cancelled")
    assert exited.wait(30)
    Scripted.built.set()


def test_only_a_small_job_that_turns_out_long_moves_to_the_large_queue(database, start):
    add(database, seconds=[0.01], queue="grading")
    job = add(database, seconds=[0.01])
    start(small_job_seconds=0.1)
    expected = {("grading", "running"), ("large", "running")}
    until(lambda: {(shard.queue, shard.status) for shard in shard_rows(database)} == expected)
    assert job_row(database, job).retries == 0


def test_a_machine_that_is_unfit_for_a_queue_claims_nothing_from_it(database, start, monkeypatch):
    monkeypatch.setitem(POOLS, "grading", POOLS["grading"]._replace(unfit=lambda _: "it is off"))
    job = add(database, work="end", queue="grading")
    start()
    ended(database, add(database, work="end"))
    assert job_row(database, job).status == "queued"
    assert "grading" not in choose_pools(database.settings, None)
    assert choose_pools(database.settings, "Large, small") == [
        "small",
        "compile",
        "large",
        "reserve",
    ]
    with pytest.raises(ValueError, match="cannot serve the grading queue: it is off"):
        choose_pools(database.settings, "grading")
    with pytest.raises(ValueError, match="no queue is called 'smal'; choose among small, large"):
        choose_pools(database.settings, "smal")


def test_a_lease_is_kept_while_the_task_is_built(database, start):
    Scripted.built.clear()
    job = add(database, work="build")
    start(lease_seconds=5)
    first = until(lambda: shard_rows(database)[0].lease_until)
    until(lambda: shard_rows(database)[0].lease_until > first)
    Scripted.built.set()
    assert ended(database, job).status == "succeeded"


def test_an_exception_fails_the_job_with_a_reason(database, start):
    start()
    job = ended(database, add(database, work="raise"))
    assert (job.status, "ZeroDivisionError" in job.error) == ("failed", True)


def test_jobs_fail_at_their_own_time_limit_or_the_services(database, start):
    own, services = experiment(database, ENDLESS | {"max_compute_seconds": 0.1}), add(database)
    start(workers=2, limits=Limits(compute_seconds=1))
    assert "'max_compute_seconds' is 0.1" in ended(database, own).error
    assert "the limit 'compute_seconds' is 1 " in ended(database, services).error


def test_a_request_cannot_raise_the_time_limit(api):
    reply = api.post("/experiments", json=TINY | {"max_compute_seconds": 1e9})
    assert reply.json()["errors"][0]["field"] == "max_compute_seconds"


def test_cancelling_frees_the_thread_and_keeps_a_true_part_of_the_curve(database, start):
    job = experiment(database, ENDLESS)
    start()

    def partial_curves():
        with database.read() as connection:
            stored = experiments.load(connection, job, "curves")
        return stored and stored[0]["reached"][0] >= 10**6 and stored

    until(partial_curves)
    with database.write() as connection:
        jobs.end(connection, job, "cancelled")
    [left] = partial_curves()[0]
    first_point = experiment(database, ENDLESS | {"episodes": 10**6})
    assert ended(database, first_point).status == "succeeded"  # on the only large thread
    with database.read() as connection:
        [whole] = experiments.load(connection, first_point, "curves")[0]
    assert left["rmsve"][:2].tolist() == whole["rmsve"].tolist()
    assert partial_curves()[0].tobytes() == left.tobytes()


def test_a_finished_piece_is_saved_once(database, start):
    seen = statements(database)
    spec = ENDLESS | {"sweep": {"episodes": [1, 10**9]}}
    with database.write() as connection:
        job = experiments.add(connection, experiments.prepare(planned(spec)), "").id
        connection.execute(shards.update().values(work="[[0, 0, 1], [1, 0, 1]]"))
    start()

    def rows_saved():
        inserts = [rows for text, rows in seen if text.startswith("INSERT INTO results")]
        return [len(rows) if isinstance(rows, list) else 1 for rows in inserts]

    until(lambda: len(rows_saved()) >= 3)
    assert rows_saved()[2] == 1
    assert job_row(database, job).progress >= 0.5


def test_stopping_hands_work_back(database, start):
    job = add(database)
    workers = start()
    until(lambda: job_row(database, job).status == "running")
    workers.stop()
    assert [(shard.status, shard.losses) for shard in shard_rows(database)] == [("queued", 0)]
