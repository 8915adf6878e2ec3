"""Stepping through an algorithm."""

from fastapi import APIRouter

from tilewalk_api.replies import Json
from tilewalk_api.service import ServiceDep
from tilewalk_core.traces.trace import TraceSpec, trace

router = APIRouter(tags=["traces"])


@router.post("/traces")
def create_trace(spec: TraceSpec, service: ServiceDep) -> Json:
    """Replay or sample episodes, and get every update."""
    return Json(trace(spec, service.limits))
