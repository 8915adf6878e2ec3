"""What a spec can name."""

from typing import Any

from fastapi import APIRouter

from tilewalk_api.replies import Json
from tilewalk_core.catalog import catalog

router = APIRouter(tags=["catalog"])


@router.get("/catalog", responses={200: {"model": dict[str, Any]}})
def get_catalog() -> Json:
    """Every environment, approximator, algorithm, policy and metric, with fields and examples."""
    return Json(catalog())
