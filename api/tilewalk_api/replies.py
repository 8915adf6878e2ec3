"""Strict JSON replies, straight from NumPy arrays. NaN and infinity become null."""

from datetime import UTC, datetime
from typing import Any

import orjson
from fastapi.responses import JSONResponse


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def moment(seconds: float | None) -> datetime | None:
    """A stored time, as replies show it."""
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def described(model: type, example: Any, *other_media_types: str) -> dict[str, Any]:
    """An entry for a route's `responses`."""
    others: dict[str, Any] = {media_type: {} for media_type in other_media_types}
    return {"model": model, "content": {"application/json": {"example": example}, **others}}
