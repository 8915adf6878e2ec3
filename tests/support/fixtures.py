"""Fixtures for tests that need real servers. See `servers` for what each can do."""

import os

import pytest

from tests.support.servers import Deployment, NotInstalled, Postgres, Redis
from tilewalk_core.jit import plain
from tilewalk_store.settings import Settings


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    try:
        return (yield)
    except NotInstalled as missing:
        if os.environ.get("TILEWALK_TEST_NO_SKIP"):
            raise
        pytest.skip(str(missing))


pytest_runtest_call = pytest_runtest_setup


@pytest.fixture(autouse=True)
def small_jobs_are_compiled_too(monkeypatch):
    """Or which code a test runs would depend on what the compile cache holds."""
    monkeypatch.setattr(plain, "MOST_SECONDS", 0)


@pytest.fixture(scope="session")
def postgres():
    """One server for all tests. A test that stops it starts it again."""
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_settings(request, tmp_path):
    """`Settings` for an empty database of each kind."""
    if request.param == "sqlite":
        return Settings(data_dir=tmp_path)
    url = request.getfixturevalue("postgres").new_database()
    return Settings(data_dir=tmp_path, database_url=url)


@pytest.fixture
def embedded(tmp_path):
    """A `Deployment` on SQLite: `embedded.api().client.get("/health")`."""
    with Deployment(tmp_path) as deployment:
        yield deployment


@pytest.fixture
def cluster(tmp_path, postgres, redis):
    """A `Deployment` on Postgres and Redis. Start what you need with `api()` and `worker()`."""
    urls = {"database_url": postgres.new_database(), "broker_url": redis.url}
    with Deployment(tmp_path, **urls) as deployment:
        yield deployment
