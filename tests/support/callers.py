"""The service in this process with chosen settings, and keys for it."""

from starlette.testclient import TestClient

from tilewalk_api.app import create_app
from tilewalk_store import keys

SPEC = {
    "environment": {"kind": "random_walk"},
    "approximator": {"kind": "aggregation", "groups": 10},
    "algorithm": {"kind": "gradient_mc", "alpha": 0.01},
    "episodes": 1,
}
ENDLESS = SPEC | {"episodes": 10**10}


def serving(settings, peer="127.0.0.1"):
    """A client to use in a `with` block. `peer` is only what the service is told."""
    return TestClient(create_app(settings), base_url="http://127.0.0.1", client=(peer, 50000))


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def new_key(api, role, name="someone", owner=None):
    """The headers of a caller with a new key."""
    with api.app.state.service.database.write() as connection:
        key, _ = keys.create(connection, keys.KeySpec(role=role, name=name, owner=owner))
    return bearer(key)
