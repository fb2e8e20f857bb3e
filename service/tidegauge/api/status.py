"""Liveness and readiness."""

from fastapi import APIRouter
from sqlalchemy import text

from tidegauge.api.context import Service

router = APIRouter(tags=["status"])


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/readyz")
def readyz(service: Service) -> dict[str, str]:
    """The database answers."""
    with service.database.read() as connection:
        connection.execute(text("SELECT version_num FROM alembic_version"))
    return {"status": "ready"}
