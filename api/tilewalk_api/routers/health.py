"""Whether the service can take work."""

from fastapi import APIRouter
from sqlalchemy import select

from tilewalk_api.service import ServiceDep

router = APIRouter(tags=["operations"])


@router.get("/health")
def health(service: ServiceDep) -> dict[str, str]:
    """200 when the service can take work."""
    with service.database.read() as connection:
        connection.execute(select(1))
    return {"status": "ok"}
