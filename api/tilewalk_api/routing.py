"""How every route takes a request: the caller's role first, and then the body, off the loop."""

import asyncio
import inspect
import warnings
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator
from contextlib import nullcontext
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.datastructures import Headers

from tilewalk_api import bodies
from tilewalk_api.callers import Permit
from tilewalk_core.limits import Limits

INLINE_BYTES = 4096
"""A smaller body is validated sooner than a thread could be woken."""
LARGE_BYTES = 2**20
"""Larger bodies take turns: together they would be no faster, and need many times the memory."""
THREADS = 4
"""For one caller on one route that computes, so that a burst of traces holds up nobody's polls."""


def threads_by_owner() -> dict[str, asyncio.Semaphore]:
    return defaultdict(lambda: asyncio.Semaphore(THREADS))


class Validated(Request):
    """Hands FastAPI a finished model, which it would otherwise parse and validate on the loop.

    The content type is not looked at, so `curl -d` works. It is the gate that stops other sites.
    """

    def __init__(self, request: Request, model: Any) -> None:
        super().__init__(request.scope, request.receive)
        others = [pair for pair in request.headers.raw if pair[0] != b"content-type"]
        self._headers = Headers(raw=[*others, (b"content-type", b"application/json")])
        self._body, self._json = b"{}", model


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, field = super().get_route_handler(), self.body_field
        if field is None:
            return handle
        permits, large_bodies = list(_permits_of(self.dependant)), asyncio.Lock()
        with warnings.catch_warnings(action="ignore", category=UnsupportedFieldAttributeWarning):
            # Specs are built on first use, after FastAPI has stopped hiding its own warning.
            field.validate(None)
        computes = not inspect.iscoroutinefunction(self.endpoint)
        threads = threads_by_owner()

        def validate(body: bytes, limits: Limits) -> Any:
            data = bodies.parse(body, limits)
            model, errors = field.validate(data, loc=("body",))
            if errors:
                raise RequestValidationError(errors, body=data)
            return model

        async def handle_body(request: Request) -> Response:
            for permit in permits:
                await permit(request)
            limits = request.app.state.service.limits
            body = await bodies.read(request, limits)
            async with threads[request.scope["caller"].owner] if computes else nullcontext():
                if len(body) < INLINE_BYTES:
                    model = validate(body, limits)
                else:
                    async with large_bodies if len(body) > LARGE_BYTES else nullcontext():
                        model = await run_in_threadpool(validate, body, limits)
                return await handle(Validated(request, model))

        return handle_body


def _permits_of(dependant: Dependant) -> Iterator[Permit]:
    for inner in dependant.dependencies:
        if isinstance(inner.call, Permit):
            yield inner.call
        yield from _permits_of(inner)


def include(app: FastAPI, router: APIRouter) -> None:
    """As `app.include_router`, but each route becomes a `Route`, so that none can be forgotten."""
    names = inspect.signature(app.router.add_api_route).parameters
    for route in router.routes:
        options = {name: value for name, value in vars(route).items() if name in names}
        app.router.add_api_route(**options, route_class_override=Route)
