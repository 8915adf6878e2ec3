"""One HTTP request to a service: its key, its retries, and its failure as an exception."""

import email.utils
import json
import random
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from time import sleep, time
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2
import orjson

from tilewalk.errors import FileError, InvalidInput, NotAllowed, NotFound, ServiceError, Unreachable
from tilewalk_core.base.errors import Fault

RETRIED = (429, 502, 503, 504)
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 120.0
CONNECT_SECONDS = 5.0
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def route(*segments: str) -> str:
    """A path in which each id stays one segment, whatever it holds."""
    if not all(segments):
        raise InvalidInput("id", "must not be empty")
    escaped = (quote(each, safe="", errors="replace").replace(".", "%2E") for each in segments)
    return "/" + "/".join(escaped)


class Form(NamedTuple):
    """A body that is sent as multipart/form-data."""

    texts: Mapping[str, str | None]
    files: Sequence[tuple[str, str, bytes | Path]] = ()
    """Each with its field and its name. One that is given by its path is not held in memory."""


class Transport:
    def __init__(
        self,
        url: str,
        key: str,
        timeout: float,
        retries: int,
        carrier: httpx2.BaseTransport | None,
    ) -> None:
        self._base, self._key = _address(url), key.strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise InvalidInput("key", "holds a space or a character that no key has; copy it again")
        self.url = str(self._base).rstrip("/")
        self._timeout, self._retries, self._carrier = timeout, retries, carrier

    @cached_property
    def _http(self) -> httpx2.Client:
        return httpx2.Client(
            base_url=self._base,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            transport=self._carrier,
            trust_env=self._base.host not in LOOPBACK,  # no proxy can reach this machine
        )

    def close(self) -> None:
        """Drop the connections. A later request, such as for a result's plot, opens another."""
        if http := vars(self).pop("_http", None):
            http.close()

    def json(self, method: str, path: str, body: Any = None, /, **options: Any) -> dict[str, Any]:
        return self.parsed(self.send(method, path, body, **options))

    def parsed(self, reply: httpx2.Response) -> dict[str, Any]:
        if (document := _document(reply)) is None:
            raise ServiceError(reply.status_code, f"{self.url} does not answer as Tilewalk does")
        return document

    def picture(self, method: str, path: str, body: Any, format: str, **options: Any) -> bytes:
        return self.send(method, path, body, options | {"format": format}).content

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        patience: float = 0,
    ) -> httpx2.Response:
        """Every request is tried again, so one that stores something needs its key."""
        params = {name: value for name, value in (query or {}).items() if value is not None}
        headers = (
            {} if body is None or isinstance(body, Form) else {"Content-Type": "application/json"}
        )
        if idempotency_key is not None:
            headers["Idempotency-Key"] = quote(idempotency_key, errors="replace")
        seconds = self._timeout + params.get("wait", patience)
        timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        attempt = 0
        while True:
            pause = min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.5, 1)
            try:
                with ExitStack() as opened:
                    content = _encoded(body, opened)
                    reply = self._http.request(
                        method, path, params=params, headers=headers, timeout=timeout, **content
                    )
            except httpx2.RequestError as error:
                if attempt >= self._retries:
                    reason = self._redacted(str(error) or type(error).__name__)
                    raise Unreachable(f"no reply from {self.url}: {reason}") from None
            else:
                # An earlier attempt may have deleted it, and lost only its reply.
                if reply.is_success or (attempt and (method, reply.status_code) == ("DELETE", 404)):
                    return reply
                pause += (asked := _asked_pause(reply))
                hopeless = attempt >= self._retries or asked > LONGEST_PAUSE
                if reply.status_code not in RETRIED or hopeless:
                    raise self._failure(reply)
            sleep(pause)
            attempt += 1

    def _failure(self, reply: httpx2.Response) -> Exception:
        status, problem = reply.status_code, _document(reply) or {}
        if status == 422 and problem.get("errors"):
            faults = [Fault(each["field"], each["message"]) for each in problem["errors"]]
            return InvalidInput(*faults[0], *faults[1:])
        detail = str(problem.get("detail") or f"{self.url} replied: {reply.reason_phrase}")
        if reply.has_redirect_location:
            detail += f"; it points to {reply.headers['Location']}"
        if status == 401 and not self._key:
            detail = f"{self.url} needs a key; set TILEWALK_KEY"
        kind = {401: NotAllowed, 403: NotAllowed, 404: NotFound}.get(status, ServiceError)
        return kind(status, self._redacted(detail))

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


class Stored:
    """The results of an experiment that a service holds."""

    def __init__(self, transport: Transport, id: str) -> None:
        self._transport, self._path = transport, route("experiments", id)

    def report(self, name: str, **options: Any) -> dict[str, Any]:
        return self._transport.json("GET", f"{self._path}/{name}", query=options)

    def weights_of_run(self, config: int, run: int) -> dict[str, Any]:
        return self._transport.json("GET", self._path + route("weights", str(config), str(run)))

    def config(self, number: int) -> Any:
        from tilewalk_core.experiments.spec import ExperimentSpec
        from tilewalk_core.limits import UNLIMITED

        return ExperimentSpec.parse(self.report("settings", config=number)).resolved(UNLIMITED)

    def plot(self, format: str, **options: Any) -> bytes:
        return self._transport.picture("GET", f"{self._path}/plot", None, format, **options)


def _encoded(body: Any, opened: ExitStack) -> dict[str, Any]:
    if not isinstance(body, Form):
        return {"content": None if body is None else json.dumps(body)}
    # As parts without a file's name, since a form of texts alone would be sent URL-encoded.
    parts: list[Any] = [(x, (None, text)) for x, text in body.texts.items() if text is not None]
    for field, name, content in body.files:
        try:
            source = (
                opened.enter_context(content.open("rb")) if isinstance(content, Path) else content
            )
        except OSError as error:
            raise FileError(str(content), f"cannot be read: {error.strerror}") from None
        parts.append((field, (name.encode(errors="replace").decode(), source)))
    return {"files": parts}


def _address(url: str) -> httpx2.URL:
    """The text is never echoed, since it may be a key in the wrong place."""
    try:
        address = httpx2.URL(url.strip())
        if address.scheme in ("http", "https") and address.host:
            if address.userinfo or address.query:
                raise InvalidInput("server", "must hold no password or query; set TILEWALK_KEY")
            if (address.port or 0) < 2**16:
                return address
    except (httpx2.InvalidURL, UnicodeError):
        pass
    raise InvalidInput("server", "must be an address such as http://127.0.0.1:8000")


def _document(reply: httpx2.Response) -> dict[str, Any] | None:
    try:
        document = orjson.loads(reply.content)
    except orjson.JSONDecodeError:
        return None
    return document if isinstance(document, dict) else None


def _asked_pause(reply: httpx2.Response) -> float:
    """Retry-After holds seconds or a date."""
    text = reply.headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return float(text)
    date = email.utils.parsedate_tz(text)
    return max(0, email.utils.mktime_tz(date) - time()) if date else 0
