"""Whether the service can take work."""

import shutil
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel
from sqlalchemy import select

from tilewalk_api.replies import Json, described
from tilewalk_api.service import ServiceDep
from tilewalk_store.database import Unavailable
from tilewalk_store.migrate import NewerSchema, is_current

router = APIRouter(tags=["operations"])

LEAST_FREE_BYTES = 2**20
WELL = {"status": "ok"}


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/health", responses={200: described(Health, WELL)})
def health(service: ServiceDep) -> Json:
    """200 when the service can take work, else 503. It can without the broker and the workers."""
    database = service.database
    with database.read() as connection:
        connection.execute(select(1))
    file = Path(database.engine.url.database or "")
    if database.is_sqlite and shutil.disk_usage(file.parent).free < LEAST_FREE_BYTES:
        raise Unavailable("the disk is full")
    return Json(WELL)


@router.get("/ready", responses={200: described(Health, WELL)})
def ready(service: ServiceDep) -> Json:
    """For load balancers: as `/health`, but 503 too once another version has migrated the data."""
    try:
        if not is_current(service.database):
            raise Unavailable("its schema is older than this version of Tilewalk")
    except NewerSchema as error:
        raise Unavailable(str(error)) from None
    return health(service)
