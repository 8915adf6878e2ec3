import pytest

import tilewalk
from tests.support.servers import Deployment


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a real `tilewalk serve`."""
    with Deployment(tmp_path_factory.mktemp("client")) as deployment:
        yield deployment.api().url


@pytest.fixture(autouse=True)
def _no_inherited_service(monkeypatch):
    monkeypatch.delenv("TILEWALK_KEY", raising=False)
    monkeypatch.delenv("TILEWALK_SERVER", raising=False)


@pytest.fixture
def client(server):
    with tilewalk.Client(server) as client:
        yield client
