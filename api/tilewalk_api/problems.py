"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from tilewalk_api.replies import Json
from tilewalk_core.errors import Fault, Refusal
from tilewalk_core.spec import MOST_FAULTS, faults_of


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    title: str
    status: int
    detail: str
    errors: list[FieldError] = []


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Json:
    body = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail, **more}
    return Json(body, status, headers, "application/problem+json")


def install(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(_request: Request, refusal: Refusal) -> Json:
        return problem(422, str(refusal), errors=[fault._asdict() for fault in refusal.faults])

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Json:
        details = [each | {"loc": each["loc"][1:]} for each in error.errors()[:MOST_FAULTS]]
        if details[0]["type"] == "json_invalid":
            reason = f"{details[0]['ctx']['error']} at character {details[0]['loc'][0]}"
            faults = [Fault("", f"the body is not valid JSON: {reason}")]
        else:
            faults = faults_of(details, error.body)
        return await refused(request, Refusal.of(faults))

    @app.exception_handler(HTTPException)
    async def plain(_request: Request, error: HTTPException) -> Json:
        return problem(error.status_code, error.detail, error.headers)
