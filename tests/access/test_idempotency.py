from concurrent.futures import ThreadPoolExecutor

from tests.support.callers import ENDLESS, SPEC, new_key, serving
from tilewalk_core.limits import Limits
from tilewalk_store.settings import Settings


def post(api, spec, key, headers=None, **params):
    headers = {"Idempotency-Key": key, **(headers or {})}
    return api.post("/experiments", json=spec, headers=headers, params=params)


def test_concurrent_retries_through_two_services_make_one_experiment(database_settings):
    with serving(database_settings) as one, serving(database_settings) as other:
        with ThreadPoolExecutor(12) as pool:
            replies = list(pool.map(lambda api: post(api, SPEC, "retry"), [one, other] * 6))
        assert len({(r.status_code, r.headers["location"], r.content) for r in replies}) == 1
        assert replies[0].status_code == 202
        assert sum("idempotent-replayed" not in reply.headers for reply in replies) == 1
        assert post(other, SPEC | {"seed": 1}, "retry").status_code == 422
        assert len(one.get("/experiments").json()["items"]) == 1


def test_a_retry_that_waits_gets_the_same_finished_experiment(api):
    first = post(api, SPEC, "waiting", wait=60)
    again = post(api, dict(reversed(SPEC.items())), "waiting", wait=60)
    assert (first.status_code, first.json()["status"]) == (200, "succeeded")
    assert (again.status_code, again.content) == (200, first.content)


def test_the_order_of_a_sweep_makes_a_different_request(api):
    sweep = {"seed": [1, 2], "algorithm.alpha": [0.1, 0.2]}
    assert post(api, SPEC | {"sweep": sweep}, "sweep").status_code == 202
    refusal = post(api, SPEC | {"sweep": dict(reversed(sweep.items()))}, "sweep")
    assert refusal.json()["errors"][0]["field"] == "Idempotency-Key"


def test_the_order_of_answers_makes_no_difference(api):
    question = {name: SPEC[name] for name in ("environment", "approximator", "algorithm")}
    questions = [question | {"id": id, "kind": "trace"} for id in ("q1", "q2")]
    made = api.post("/assignments", json={"title": "Test", "questions": questions})
    first, again = (
        api.post(
            f"{made.headers['location']}/submissions",
            json={"student": "student-1", "answers": answers},
            headers={"Idempotency-Key": "answers"},
        )
        for answers in ({"q1": [], "q2": []}, {"q2": [], "q1": []})
    )
    assert (again.status_code, again.content) == (202, first.content)


def test_unusable_keys_are_refused(api):
    for key in ("k" * 256, "a\x00b"):
        assert post(api, SPEC, key).json()["errors"][0]["field"] == "Idempotency-Key"


def test_a_full_queue_replays_what_it_took_and_keeps_nothing_of_what_it_refused(tmp_path):
    limits = Limits(caller_jobs=1, queued_jobs=2)
    with serving(Settings(data_dir=tmp_path, limits=limits, require_keys=True, workers=1)) as api:
        one, two, three = (new_key(api, "student") for _ in range(3))
        first = post(api, ENDLESS, "a", one)
        assert post(api, ENDLESS, "a", one).content == first.content
        too_many = post(api, ENDLESS, "b", one)
        assert post(api, ENDLESS, "a", two).json()["id"] != first.json()["id"]
        full = post(api, ENDLESS, "a", three)
        for reply, status, limit in ((too_many, 429, "caller_jobs"), (full, 503, "queued_jobs")):
            assert (reply.status_code, reply.headers["retry-after"]) == (status, "5")
            assert limit in reply.json()["detail"]

        api.post(f"{first.headers['location']}/cancel", headers=one)
        assert post(api, ENDLESS, "b", one).status_code == 202
        assert len(api.get("/experiments", headers=one).json()["items"]) == 2
