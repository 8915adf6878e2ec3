import json
import re
import socket

import httpx2
import pytest
from click.testing import CliRunner

from tests.support.callers import SPEC, bearer
from tests.support.processes import Process, until
from tests.support.servers import TILEWALK
from tilewalk.cli import main


@pytest.fixture
def tilewalk(embedded):
    def run(*words, **settings):
        return CliRunner().invoke(main, list(map(str, words)), env=embedded.environment(**settings))

    return run


def test_a_running_server_follows_the_keys_commands_and_logs_no_key(embedded, tilewalk, tmp_path):
    command = [*TILEWALK, "serve", "--port", 0]
    with Process(command, tmp_path / "log", env=embedded.environment(log_level="debug")) as server:
        first_line = r"Tilewalk is at (http://127\.0\.0\.1:\d+/)\n"
        url = until(lambda: re.match(first_line, server.output()))[1]
        api = httpx2.Client(base_url=url, trust_env=False, timeout=90)
        offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
        assert api.post("/traces", json=SPEC, headers=offer).status_code == 200
        with socket.create_connection((api.base_url.host, api.base_url.port), 90) as connection:
            connection.sendall(b"GET /health HTTP/1.1\r\nEndless: " + b"x" * 2**16)
            assert connection.recv(100).startswith(b"HTTP/1.1 400")

        printed = tilewalk("keys", "create", "--role", "student", "--name", "student-1").output
        assert re.fullmatch(r"tilewalk_[0-9a-f]{64}\n", printed)
        key = printed.strip()
        assert api.get("/experiments").status_code == 401
        api.headers.update(bearer(key))
        posted = api.post("/experiments?wait=60", json=SPEC, headers={"X-Request-Id": "trace-1"})
        assert api.get(f"/experiments/{key}?key={key}").status_code == 404

        id_, _, role, _, state, name = tilewalk("keys", "list").output.splitlines()[1].split()
        assert (role, state, name) == ("student", "valid", "student-1")
        assert tilewalk("keys", "revoke", id_).exit_code == 0
        assert api.get("/experiments").status_code == 401
        assert "revoked" in tilewalk("keys", "list").output

    assert key[-32:] not in server.output()
    lines = [json.loads(line) for line in server.output().splitlines()[1:]]
    of_job = {line["message"]: line for line in lines if line.get("job_id") == posted.json()["id"]}
    assert of_job["accepted a job"]["request_id"] == "trace-1"
    assert of_job["ended a job"]["logger"].startswith("tilewalk_worker")


@pytest.mark.parametrize(
    ("words", "settings", "message"),
    [
        (["serve", "--host", "0.0.0.0"], {}, "will not listen on 0.0.0.0 without keys"),
        (["serve"], {"workers": "many"}, "TILEWALK_WORKERS: Input should be a valid integer"),
        (["serve"], {"limits__runz": 1}, "TILEWALK_LIMITS__RUNZ"),
        (["serve"], {"limits__requests_per_minute": 0}, "greater than"),
        (["serve"], {"database_url": "secret"}, "cannot use the database at TILEWALK_DATABASE_URL"),
        (["keys", "revoke", "abc"], {}, "no key has this id"),
        (["keys", "create", "--role", "admin", "--name", ""], {}, "name: must have at least 1"),
    ],
)
def test_mistakes_get_one_line(tilewalk, words, settings, message):
    result = tilewalk(*words, **settings)
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert message in line
    assert "secret" not in line


def test_a_busy_port_gets_one_line(tilewalk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = tilewalk("serve", "--port", taken.getsockname()[1])
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert "already in use" in line
