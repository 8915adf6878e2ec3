import pytest

from tests.support.callers import SPEC, new_key, serving
from tilewalk_store.settings import Settings


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:8000"},
        {"Host": "[::1]:8000"},
        {"Host": "[::1]"},
        {"Host": "localhost:8000", "Origin": "http://localhost:8000"},
        {"Sec-Fetch-Site": "same-origin"},
        {"Authorization": "Bearer left-over-from-another-service"},
    ],
)
def test_this_machine_is_served(api, headers):
    assert api.get("/experiments", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ({"Host": "rebound.example"}, "Host"),
        ({"Host": "localhost.example:8000"}, "Host"),
        ({"Host": "127.0.0.1.example"}, "Host"),
        ({"Host": ""}, "Host"),
        ({"Origin": "https://other.example"}, "another site"),
        ({"Origin": "http://127.0.0.1:3000"}, "another site"),
        ({"Origin": "null"}, "another site"),
        ({"Sec-Fetch-Site": "cross-site"}, "another site"),
        ({"Sec-Fetch-Site": "same-site"}, "another site"),
        ({"X-Forwarded-For": "127.0.0.1"}, "proxy"),
        ({"Forwarded": "for=192.0.2.1"}, "proxy"),
    ],
)
def test_others_are_refused(api, headers, reason):
    posted = api.post("/experiments", json=SPEC, headers=headers | {"Content-Type": "text/plain"})
    for reply in (posted, api.get("/health", headers=headers)):
        assert reply.status_code == 403
        assert reason in reply.json()["detail"]
    assert api.get("/experiments").json()["items"] == []


def test_a_link_from_another_site_opens_public_pages_only(api):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert api.get("/docs", headers=link).status_code == 200
    assert api.get("/experiments", headers=link).status_code == 403


def test_another_machine_is_served_only_with_a_key(tmp_path):
    with serving(Settings(data_dir=tmp_path), peer="192.0.2.1") as api:
        assert api.get("/experiments").status_code == 403
        assert api.get("/health").status_code == 403
        proxied = {"Host": "tilewalk.example", "X-Forwarded-For": "192.0.2.2"}
        assert api.get("/experiments", headers=new_key(api, "student") | proxied).status_code == 200
        assert api.get("/health", headers=proxied).status_code == 200
        assert api.get("/experiments").status_code == 401
