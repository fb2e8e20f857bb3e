"""Liveness and readiness."""

from fastapi import APIRouter
from sqlalchemy import text

from tidegauge.api.context import Service

router = APIRouter(tags=["status"])


@router.get("/healthz")
@router.head("/healthz", include_in_schema=False)
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/readyz")
@router.head("/readyz", include_in_schema=False)
def readyz(service: Service) -> dict[str, str]:
    """The database answers."""
    with service.database.read() as connection:
        connection.execute(text("SELECT version_num FROM alembic_version"))
    return {"status": "ready"}
