"""The limits in force, and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from tilewalk_api.callers import Instructor
from tilewalk_api.metrics import JobMetrics
from tilewalk_api.replies import Json, described
from tilewalk_api.service import ServiceDep
from tilewalk_core.limits import Limits

router = APIRouter(tags=["operations"])


@router.get("/limits", responses={200: described(Limits, Limits().model_dump())})
async def get_limits(service: ServiceDep) -> Json:
    """The limits in force. A refusal names the one that was passed."""
    return Json(service.limits.model_dump())


@router.get(
    "/metrics",
    response_class=PlainTextResponse,
    responses={
        200: {"content": {"text/plain": {"example": 'tilewalk_queue_depth{lane="small"} 0'}}}
    },
)
def get_metrics(_caller: Instructor, service: ServiceDep) -> Response:
    """Queue depth, latency, throughput and retries, for Prometheus."""
    text = generate_latest() + generate_latest(JobMetrics(service.database))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
