import logging
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select, update

from tests.support.callers import ENDLESS, SPEC, bearer, serving
from tests.support.school import ESSAY, PAPER
from tilewalk_api import retention
from tilewalk_core.limits import Limits
from tilewalk_store import tables
from tilewalk_store.settings import Settings
from tilewalk_worker import logs


def metric(api, name, **labels):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


def test_metrics_of_jobs_are_the_same_from_every_service(database_settings):
    with serving(database_settings) as one:
        posts = {"method": "POST", "route": "/experiments", "status": "200"}
        before = metric(one, "tilewalk_request_seconds_count", **posts)
        for _ in range(3):
            assert one.post("/experiments?wait=60", json=SPEC).status_code == 200
        assert metric(one, "tilewalk_request_seconds_count", **posts) == before + 3
    with serving(database_settings) as other:
        assert metric(other, "tilewalk_jobs", kind="experiment", status="succeeded") == 3
        assert metric(other, "tilewalk_jobs_ended_per_second") == pytest.approx(3 / 300)
        assert metric(other, "tilewalk_job_latency_seconds", until="finished", quantile="0.5") > 0
        assert metric(other, "tilewalk_queue_depth") == 0
        with other.app.state.service.database.write() as connection:
            connection.execute(update(tables.jobs).values(retries=2))
        assert metric(other, "tilewalk_retries") == 6
        other.post("/experiments", json=ENDLESS | {"runs": 1000})
        assert metric(other, "tilewalk_queue_depth", lane="large") > 0


@pytest.mark.parametrize("days", [None, 30])
def test_retention_deletes_only_old_experiments_that_ended(database_settings, days):
    with serving(database_settings.model_copy(update={"retention_days": days})) as api:
        old, recent, graded = (
            api.post("/experiments?wait=60", json=SPEC, headers={"Idempotency-Key": key}).json()
            for key in ("old", "recent", "graded")
        )
        running = api.post("/experiments", json=ENDLESS).json()
        service, jobs, replies = api.app.state.service, tables.jobs, tables.first_replies
        with service.database.write() as connection:
            connection.execute(update(jobs).values(created_at=0))
            connection.execute(update(jobs).filter_by(id=old["id"]).values(finished_at=1))
            connection.execute(
                update(jobs).filter_by(id=graded["id"]).values(finished_at=1, kind="submission")
            )
            connection.execute(update(replies).filter_by(idempotency_key="old"), {"created_at": 1})
        api.portal.call(retention.delete_old, service)
        with service.database.read() as connection:
            kept = set(connection.scalars(select(jobs.c.id)))
            assert connection.scalar(select(func.count()).select_from(replies)) == 2
    assert kept == {job["id"] for job in [recent, graded, running] + ([] if days else [old])}


def test_an_experiment_whose_plugin_is_gone_says_so_and_can_be_deleted(tmp_path):
    with serving(Settings(data_dir=tmp_path)) as api:
        url = api.post("/experiments?wait=60", json=SPEC).headers["Location"]
        with api.app.state.service.database.write() as connection:
            renamed = func.replace(tables.experiments.c.spec, '"random_walk"', '"ladder"')
            connection.execute(update(tables.experiments).values(spec=renamed))
        assert api.get(url).json()["spec"]["environment"]["kind"] == "ladder"
        for part in ("curves", "weights", "values", "plot", "charts"):
            reply = api.get(f"{url}/{part}")
            assert (reply.status_code, "unknown kind 'ladder'" in reply.text) == (409, True)
        assert api.delete(url).status_code == 204


def test_an_assignment_whose_plugin_is_gone_says_so_and_spoils_no_other(tmp_path):
    with serving(Settings(data_dir=tmp_path)) as api:

        def key_of(role):
            return bearer(api.post("/keys", json={"role": role, "name": role}).json()["key"])

        def rename(old, new):
            with api.app.state.service.database.write() as connection:
                for table in (tables.assignments, tables.versions):
                    connection.execute(
                        update(table).values(spec=func.replace(table.c.spec, old, new))
                    )

        api.headers.update(key_of("admin"))
        student, spec = key_of("student"), {"title": "t", "open_to_students": True}
        url, other = (
            api.post("/assignments", json=spec | {"questions": [x]}).headers["Location"]
            for x in (PAPER, ESSAY)
        )
        work = {"student": "student", "answers": {"paper": [{"weights": [3, 4]}]}}
        graded = api.post(f"{url}/submissions?wait=60", json=work, headers=student).json()
        rename('"random_walk"', '"ladder"')

        listed = api.get("/assignments", headers=student).json()["items"]
        assert [(x["max_score"], x["accepting"]) for x in listed] == [(1, True), (3, False)]
        assert api.get(f"{other}/worksheet", headers=student).status_code == 200
        for reply in (
            *(api.get(x, headers=student) for x in (url, f"{url}/worksheet")),
            *(api.get(x) for x in (url, f"{url}/gradebook", f"/submissions/{graded['id']}")),
            api.post(f"{url}/submissions", json=work, headers=student),
        ):
            assert (reply.status_code, "unknown kind 'ladder'" in reply.text) == (409, True)
        rename('"ladder"', '"random_walk"')
        assert api.get(url, headers=student).json()["grade"]["score"] == 3


def test_a_key_that_an_exception_quotes_is_not_logged():
    error = ValueError("tilewalk_" + "ab" * 32)
    record = logging.LogRecord("", logging.ERROR, "", 0, "failed", (), (ValueError, error, None))
    assert "ValueError: [key]" in logs.JsonLines().format(record)


def test_listing_filters_and_pages(tmp_path):
    with serving(Settings(data_dir=tmp_path)) as api:
        for name, tags in (("100%", ["b", "a"]), ("1000", ["a"]), ("other", [])):
            api.post("/experiments?wait=60", json=SPEC | {"name": name, "tags": tags})

        def names(**params):
            page = api.get("/experiments", params=params).json()
            rest = names(**params | {"cursor": page["next"]}) if page["next"] else []
            return [item["name"] for item in page["items"]] + rest

        assert names(limit=1) == ["other", "1000", "100%"]
        assert names(tag="a") == ["1000", "100%"]
        assert names(tag=["a", "b"]) == names(name="0%") == ["100%"]
        assert names(status="failed") == []
        assert api.get("/experiments").json()["items"][-1]["tags"] == ["a", "b"]


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    for name, default in Limits():
        assert f"| `{name}` | {default:,} |" in page
