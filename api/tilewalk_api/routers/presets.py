"""Ready specs for the book's figures."""

from typing import Any

from fastapi import APIRouter, HTTPException

from tilewalk_core.presets import PRESETS
from tilewalk_core.spec import quoted, suggestion

router = APIRouter(prefix="/presets", tags=["presets"])


@router.get("")
async def list_presets() -> dict[str, list[dict[str, str]]]:
    """Each preset's name, description and `type`: `experiment` or `analysis`."""
    fields = ("name", "description", "type")
    return {"items": [{name: getattr(each, name) for name in fields} for each in PRESETS.values()]}


@router.get("/{name}")
async def get_preset(name: str) -> dict[str, Any]:
    """A spec to post as it is."""
    if name not in PRESETS:
        raise HTTPException(404, f"no preset is called {quoted(name)}; {suggestion(name, PRESETS)}")
    return PRESETS[name].spec
