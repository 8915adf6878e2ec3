"""Storage quotas, and getting the space back."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import func, select

from tests.support.callers import ENDLESS, SPEC, new_key, serving
from tests.support.heavy import ASSIGNMENT
from tests.support.processes import until
from tilewalk_api.budget import writes
from tilewalk_core.limits import Limits
from tilewalk_store import experiments, quotas
from tilewalk_store.database import Database
from tilewalk_store.migrate import migrate
from tilewalk_store.settings import Settings
from tilewalk_store.tables import results

MEGABYTE = SPEC | {"approximator": {"kind": "tabular"}, "runs": 125, "metrics": []}
"""125 runs of 1,000 weights of eight bytes."""


def used(api, owner):
    with api.app.state.service.database.read() as connection:
        return quotas.used(connection, quotas.account_of(owner, "student"))


def test_a_full_quota_stops_its_owner_alone_until_they_delete(database_settings, monkeypatch):
    monkeypatch.setattr(experiments, "REMOVED_AT_ONCE", 1000)
    limits = Limits(student_bytes=2_500_000)
    with serving(database_settings.model_copy(update={"limits": limits})) as api:
        full, other = (new_key(api, "student", name) for name in ("student-1", "student-2"))
        posts = [api.post("/experiments?wait=60", json=MEGABYTE, headers=full) for _ in range(3)]
        assert [post.status_code for post in posts] == [200, 200, 403]
        assert "'student_bytes' is 2,500,000" in posts[2].json()["detail"]
        assert len(api.get("/experiments", headers=full).json()["items"]) == 2
        with api.app.state.service.database.read() as connection:
            size = sum(func.length(results.c[x]) for x in ("outcomes", "curves", "weights"))
            stored = connection.scalar(select(func.sum(size)))
        assert stored < used(api, posts[0].json()["owner"]) < 1.05 * stored
        assert api.post("/experiments", json=MEGABYTE, headers=other).status_code == 202

        assert api.delete(posts[0].headers["Location"], headers=full).status_code == 204
        assert api.get(posts[0].headers["Location"], headers=full).status_code == 404
        posts = [api.post("/experiments", json=MEGABYTE, headers=full) for _ in range(2)]
        assert [post.status_code for post in posts] == [202, 403]


def test_a_cancelled_experiment_counts_only_what_it_saved(database_settings):
    spec = ENDLESS | {"approximator": {"kind": "tabular"}, "runs": 1000, "metrics": []}
    with serving(database_settings) as api:
        url = api.post("/experiments", json=spec).headers["Location"]
        assert used(api, "local") > 8 * 1000 * 1000
        api.post(f"{url}/cancel")
        with api.app.state.service.database.read() as connection:
            size = sum(func.length(results.c[x]) for x in ("outcomes", "curves", "weights"))
            stored = connection.scalar(select(func.coalesce(func.sum(size), 0)))
        assert stored + quotas.OVERHEAD_BYTES < used(api, "local") < stored + 3000


def test_junk_blocks_neither_the_class_nor_the_instructor(database_settings, monkeypatch):
    monkeypatch.setattr(writes, "TRANSACTION_SECONDS", 0)
    # The default quota, and eight submissions of 30 MB, at a hundredth of their sizes.
    limits = Limits(submitted_bytes=Limits().submitted_bytes // 100, student_bytes=1)
    with serving(database_settings.model_copy(update={"limits": limits})) as api:
        instructor, grader = new_key(api, "instructor"), new_key(api, "grader")
        student = new_key(api, "student", "student-1")
        assignment = api.post("/assignments", json=ASSIGNMENT, headers=instructor)
        url = assignment.headers["Location"]

        def submit(headers, name="student-1"):
            body = {"student": name, "answers": {"q": "x" * 300_000}}
            return api.post(f"{url}/submissions", json=body, headers=headers)

        for sender in (grader, student):
            replies = [submit(sender) for _ in range(8)]
            assert [reply.status_code for reply in replies] == [202] * 6 + [403] * 2
        assert "submitted_bytes" in replies[-1].text
        assert submit(grader, "STUDENT-1").status_code == 403
        upload = {"files": ("junk.txt", b"x" * 300_000)}
        assert api.post(f"{url}/submissions", files=upload, headers=student).status_code == 403
        assert submit(grader, "student-2").status_code == submit(instructor).status_code == 202
        assert api.get(f"{url}/scores?wait=60", headers=instructor).status_code == 200

        api.delete(replies[0].headers["Location"], headers=instructor)
        assert [submit(student).status_code for _ in range(2)] == [202, 403]
        assert api.delete(url, headers=instructor).status_code == 204
        assert api.get(replies[1].headers["Location"], headers=student).status_code == 404
        assert used(api, assignment.json()["owner"]) == 0


def test_a_reply_that_is_kept_for_retries_counts_and_goes_with_its_experiment(tmp_path):
    spec = SPEC | {"approximator": {"kind": "table", "features": [[0.125] * 20] * 1000}}
    with serving(Settings(data_dir=tmp_path)) as api:
        headers = {"Idempotency-Key": "once"}
        url = api.post("/experiments", json=spec, headers=headers).headers["Location"]
        assert used(api, "local") > 2 * 6 * 20 * 1000
        api.delete(url)
        assert used(api, "local") == quotas.OVERHEAD_BYTES
        assert api.post("/experiments", json=spec, headers=headers).status_code == 404
        assert api.get("/experiments").json()["items"] == []


@pytest.mark.parametrize("made_earlier", [False, True])
def test_deleting_shrinks_the_sqlite_file(tmp_path, made_earlier):
    settings = Settings(data_dir=tmp_path)
    if made_earlier:
        with closing(Database(settings)) as database:
            migrate(database, "0004")
        with closing(sqlite3.connect(tmp_path / "tilewalk.db")) as connection:
            connection.executescript("PRAGMA auto_vacuum=NONE; VACUUM")

    def on_disk():
        return sum(file.stat().st_size for file in tmp_path.glob("tilewalk.db*"))

    with closing(Database(Settings(data_dir=tmp_path / "empty"))) as database:
        migrate(database)
    empty = (tmp_path / "empty" / "tilewalk.db").stat().st_size
    with serving(settings) as api:
        reply = api.post("/experiments?wait=60", json=MEGABYTE | {"runs": 1250})
        assert on_disk() > 10_000_000
        api.delete(reply.headers["Location"])
        until(lambda: on_disk() < empty + 600_000, "the file to shrink", 30)
