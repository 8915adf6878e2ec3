"""What surrounds every request: its id, standing headers, log line, metric and last resort."""

import logging
import os
import re
import time
from http import HTTPMethod

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tilewalk_api import problems
from tilewalk_api.metrics import REQUEST_SECONDS
from tilewalk_worker import logs

logger = logging.getLogger(__name__)

GIVEN_ID = re.compile(rb"[\w.-]{1,64}")
JOB_ID = re.compile("[0-9a-f]{32}")
METHODS = frozenset(HTTPMethod)
STANDING_HEADERS = {
    b"content-security-policy": (
        b"default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
"""A route may set its own in place of any of them."""


class Exchanges:
    """The outermost middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        request_id = given.decode() if GIVEN_ID.fullmatch(given) else os.urandom(8).hex()
        scope["request_id"], status, started = request_id, 0, time.perf_counter()

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], dict(message.get("headers", ()))
                headers = STANDING_HEADERS | own | {b"x-request-id": request_id.encode()}
                message["headers"] = list(headers.items())
            await send(message)

        with logs.about(request_id=request_id):
            try:
                await self._app(scope, receive, send_marked)
            except Exception as error:
                if status:
                    raise
                reply = await problems.reply_to(Request(scope), error)
                await reply(scope, receive, send_marked)
            _record(scope, status, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    """By the route's pattern: a path or query is the caller's text, and might hold a key."""
    route = getattr(scope.get("route"), "path", "")
    method = scope["method"] if scope["method"] in METHODS else "other"
    REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    level = logging.DEBUG if method in ("GET", "HEAD") and status < 400 else logging.INFO
    if not logger.isEnabledFor(level):
        return
    fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
    if caller := scope.get("caller"):
        fields["owner"] = caller.owner
    if JOB_ID.fullmatch(named := scope.get("path_params", {}).get("id", "")):
        fields["id"] = named
    with logs.about(**fields):
        logger.log(level, "answered")
