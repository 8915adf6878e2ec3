"""What surrounds every request: its id, the reply's standing headers, and the last resort."""

import os
import re

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tilewalk_api import problems

GIVEN_ID = re.compile(rb"[\w.-]{1,64}")
STANDING_HEADERS = {
    b"content-security-policy": (
        b"default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"no-referrer",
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
        scope["request_id"], status = request_id, 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], dict(message.get("headers", ()))
                headers = STANDING_HEADERS | own | {b"x-request-id": request_id.encode()}
                message["headers"] = list(headers.items())
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except Exception as error:
            if status:
                raise
            reply = await problems.reply_to(Request(scope), error)
            await reply(scope, receive, send_marked)
