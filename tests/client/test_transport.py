"""Retries and failures, against scripted replies."""

import email.utils
import time
import traceback

import httpx2
import pytest

import tilewalk

KEY = "tw_very-secret"
QUEUED = httpx2.Response(202, json={"id": "a1", "status": "queued"})


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("tilewalk._transport.sleep", taken.append)
    return taken


def scripted(*replies, **options):
    """A client that gets these replies or errors in turn, and the requests that it makes."""
    requests = []

    def answer(request):
        requests.append(request)
        if isinstance(reply := replies[len(requests) - 1], Exception):
            raise reply
        return reply

    transport = httpx2.MockTransport(answer)
    return tilewalk.Client("http://mock.invalid/rl", KEY, transport=transport, **options), requests


def test_a_retry_repeats_its_idempotency_key_and_a_new_call_does_not(pauses):
    client, requests = scripted(httpx2.ReadTimeout("late"), httpx2.Response(502), QUEUED, QUEUED)
    assert client.submit("figure-9.1").id == client.submit("figure-9.1").id == "a1"
    keys = [request.headers["Idempotency-Key"] for request in requests]
    assert keys[0] == keys[1] == keys[2] != keys[3]
    assert len(pauses) == 2
    assert requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert requests[0].extensions["timeout"]["read"] == 60


def test_retry_after_is_honoured_as_seconds_and_as_a_date(pauses):
    date = email.utils.formatdate(time.time() + 100, usegmt=True)
    busy = [httpx2.Response(429, headers={"Retry-After": x}) for x in ("7", date, "soon")]
    scripted(*busy, QUEUED)[0].get("a1")
    assert 7 <= pauses[0] < 8
    assert 50 < pauses[1] < 101
    assert pauses[2] <= 1


@pytest.mark.parametrize(
    ("reply", "error", "attempts"),
    [
        (httpx2.ConnectError(f"refused {KEY}"), tilewalk.Unreachable, 3),
        (httpx2.Response(503), tilewalk.ServiceError, 3),
        (httpx2.Response(429, headers={"Retry-After": "121"}), tilewalk.ServiceError, 1),
        (httpx2.Response(500, text="<html>"), tilewalk.ServiceError, 1),
        (httpx2.Response(200, text="<html>"), tilewalk.ServiceError, 1),
        (httpx2.Response(302, headers={"Location": "/login"}), tilewalk.ServiceError, 1),
        (httpx2.Response(401, json={"detail": f"{KEY}?"}), tilewalk.NotAllowed, 1),
        (httpx2.Response(404), tilewalk.NotFound, 1),
    ],
)
def test_each_failure_has_its_exception_and_none_shows_the_key(pauses, reply, error, attempts):
    client, requests = scripted(reply, reply, reply, retries=2)
    with pytest.raises(error) as raised:
        client.get("a1")
    assert len(requests) == attempts == len(pauses) + 1
    assert KEY not in "".join(traceback.format_exception(raised.value)) + repr(client)


def test_a_delete_whose_reply_was_lost_succeeds(pauses):
    client, requests = scripted(httpx2.ReadError("reset"), httpx2.Response(404))
    client.delete("a1")
    assert len(requests) == 2


@pytest.mark.parametrize(("id", "sent"), [("a/b?c#d", b"a%2Fb%3Fc%23d"), ("..", b"%2E%2E")])
def test_an_id_stays_one_segment_of_the_path(id, sent):
    client, requests = scripted(QUEUED)
    client.get(id)
    assert requests[0].url.raw_path == b"/rl/experiments/" + sent


@pytest.mark.parametrize(
    ("url", "key"),
    [(KEY, "http://mock.invalid"), (f"http://me:{KEY}@mock.invalid", ""), ("http://x", f"{KEY} é")],
)
def test_a_key_in_the_wrong_place_or_shape_is_refused_unseen(url, key):
    with pytest.raises(tilewalk.InvalidInput) as raised:
        tilewalk.Client(url, key)
    assert KEY not in str(raised.value)


def test_a_list_follows_its_pages():
    pages = [{"items": [{"id": "b"}], "next": "7"}, {"items": [{"id": "a"}], "next": None}]
    client, requests = scripted(*(httpx2.Response(200, json=page) for page in pages))
    assert [each.id for each in client.list(tags=["x", "y"])] == ["b", "a"]
    assert requests[1].url.query == b"tag=x&tag=y&cursor=7"
