"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http.client import responses
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from tilewalk_api.replies import Json
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spec import MOST_FAULTS, faults_of
from tilewalk_store.database import Unavailable
from tilewalk_store.quotas import OverQuota
from tilewalk_store.stored_specs import UnreadableSpec

logger = logging.getLogger(__name__)


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    title: str
    status: int
    detail: str
    errors: list[FieldError] = []
    request_id: str | None = None


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Json:
    body = {"title": responses.get(status, "Error"), "status": status, "detail": detail, **more}
    return Json(body, status, headers, "application/problem+json")


def install(app: FastAPI) -> None:
    @app.exception_handler(InvalidSpec)
    async def refused(_request: Request, refusal: InvalidSpec) -> Json:
        return problem(422, str(refusal), errors=[fault._asdict() for fault in refusal.faults])

    @app.exception_handler(UnreadableSpec)
    async def unreadable(_request: Request, error: UnreadableSpec) -> Json:
        return problem(409, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Json:
        details = [each | {"loc": each["loc"][1:]} for each in error.errors()[:MOST_FAULTS]]
        return await refused(request, InvalidSpec.of(faults_of(details, error.body)))

    @app.exception_handler(Unavailable)
    async def unavailable(_request: Request, error: Unavailable) -> Json:
        logger.warning("the database is unavailable: %s", error)
        detail = "the database is unavailable or its disk is full; try again shortly"
        return problem(503, detail, {"Retry-After": "2"})

    @app.exception_handler(OverQuota)
    async def over_quota(_request: Request, error: OverQuota) -> Json:
        return problem(403, str(error))

    @app.exception_handler(HTTPException)
    async def plain(_request: Request, error: HTTPException) -> Json:
        return problem(error.status_code, error.detail, error.headers)


async def reply_to(request: Request, error: Exception) -> Response:
    """For an exception from the gate, or one that no handler took."""
    for kind in type(error).__mro__:
        if handler := request.app.exception_handlers.get(kind):
            reply: Response = await handler(request, error)
            return reply
    logger.error("unexpected exception", exc_info=error)
    request_id = request.scope["request_id"]
    detail = f"a fault in Tilewalk, which the service's log shows under request {request_id}"
    return problem(500, detail, request_id=request_id)
