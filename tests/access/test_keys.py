import re

import pytest

from tests.support.callers import SPEC, bearer, new_key, serving
from tilewalk_store.settings import Settings

PUBLIC = {"/", "/health", "/ready", "/openapi.json", "/docs", "/docs/start.js"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(Settings(data_dir=tmp_path_factory.mktemp("data"), require_keys=True)) as client:
        yield client


def calls(api, prefix="/"):
    for route in api.app.routes:
        if route.path.startswith(prefix):
            for method in getattr(route, "methods", None) or ["GET"]:
                yield method, route.path


def test_every_route_needs_a_key_unless_it_is_public(api):
    private = [
        (method, re.sub(r"{\w+}", "abc", path))
        for method, path in calls(api)
        if path not in PUBLIC and not path.startswith(("/static", "/docs/assets"))
    ]
    assert len(private) > 15
    for method, path in [*private, ("GET", "/not-yet-written"), ("POST", "/health")]:
        for headers in ({}, bearer("tilewalk_" + "0" * 64), {"Authorization": "Basic abc"}):
            reply = api.request(method, path, headers=headers)
            assert reply.status_code == 401, (method, path)
            assert reply.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    "path",
    ["/health", "/openapi.json", "/docs", "/docs/start.js", "/docs/assets/swagger-ui-bundle.js"],
)
def test_public_pages_need_no_key(api, path):
    reply = api.get(path)
    assert reply.status_code == 200
    assert "default-src 'self'" in reply.headers["content-security-policy"]
    assert reply.headers["x-content-type-options"] == "nosniff"


def test_a_key_in_the_url_is_not_accepted(api):
    key = new_key(api, "admin")["Authorization"].split()[1]
    assert api.get("/me", params={"key": key, "access_token": key}).status_code == 401


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("POST", "/experiments", {"student", "instructor", "admin"}),
        ("GET", "/experiments", {"student", "instructor", "admin"}),
        ("POST", "/traces", {"student", "grader", "instructor", "admin"}),
        ("GET", "/metrics", {"instructor", "admin"}),
        ("POST", "/keys", {"admin"}),
        ("GET", "/keys", {"admin"}),
        ("DELETE", "/keys/abc", {"admin"}),
    ],
)
def test_the_role_is_checked_before_the_body(api, method, path, allowed):
    for role in ("student", "grader", "instructor", "admin"):
        reply = api.request(method, path, headers=new_key(api, role), content="not JSON")
        assert (reply.status_code != 403) == (role in allowed), role


def test_an_experiment_is_hidden_on_every_route_from_all_but_its_owner_and_admins(api):
    owner, namesake, instructor, admin = (
        new_key(api, role, "same name") for role in ("student", "student", "instructor", "admin")
    )
    id_ = api.post("/experiments", json=SPEC, headers=owner).json()["id"]
    for other in (namesake, instructor):
        for method, path in calls(api, "/experiments/{id}"):
            reply = api.request(method, path.format(id=id_, config=0, run=0), headers=other)
            assert reply.status_code == 404, (method, path)
        assert api.get("/experiments", headers=other).json()["items"] == []
    for caller in (owner, admin):
        assert api.get(f"/experiments/{id_}", headers=caller).status_code == 200
        assert api.get("/experiments", headers=caller).json()["items"][0]["id"] == id_


def test_a_replacement_key_takes_over_from_a_revoked_one(api):
    admin = new_key(api, "admin")
    old = api.post("/keys", json={"role": "student", "name": "student-1"}, headers=admin).json()
    location = api.post("/experiments", json=SPEC, headers=bearer(old["key"])).headers["location"]
    assert api.delete(f"/keys/{old['id']}", headers=admin).status_code == 204
    assert api.get(location, headers=bearer(old["key"])).status_code == 401

    request = {"role": "student", "name": "student-1", "owner": old["owner"]}
    new = api.post("/keys", json=request, headers=admin).json()
    assert api.get(location, headers=bearer(new["key"])).status_code == 200
    mistyped = api.post("/keys", json=request | {"owner": "nobody"}, headers=admin)
    assert mistyped.json()["errors"][0]["field"] == "owner"


def test_keys_are_not_stored_or_listed(api):
    admin = new_key(api, "admin")
    secret = admin["Authorization"][-64:]
    assert secret not in api.get("/keys", headers=admin).text
    stored = b"".join(
        path.read_bytes() for path in api.app.state.service.settings.data_dir.iterdir()
    )
    assert b"someone" in stored
    assert secret.encode() not in stored


def test_the_first_key_closes_every_process_for_good(database_settings):
    with serving(database_settings) as one, serving(database_settings) as other:
        location = other.post("/experiments", json=SPEC).headers["location"]
        first = one.post("/keys", json={"role": "admin", "name": "staff"}).json()
        assert other.get(location).status_code == 401
        assert other.get(location, headers=bearer(first["key"])).status_code == 200

        heir, stranger = new_key(one, "instructor", owner="local"), new_key(one, "instructor")
        assert other.get(location, headers=heir).status_code == 200
        assert other.get(location, headers=stranger).status_code == 404

        admin = bearer(first["key"])
        for record in reversed(one.get("/keys", headers=admin).json()["items"]):
            assert other.get(location, headers=admin).status_code == 200
            one.delete(f"/keys/{record['id']}", headers=admin)
        assert other.get(location, headers=admin).status_code == 401
    with serving(database_settings) as restarted:
        assert restarted.get(location).status_code == 401
