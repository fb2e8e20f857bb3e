"""Liveness, readiness and the gauges."""

from fastapi import APIRouter, Response
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from sqlalchemy import text
from starlette.responses import PlainTextResponse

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


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Service) -> Response:
    """The gauges, in Prometheus's text format."""
    with service.database.precedence.taken():
        page = generate_latest(service.health.registry)
    return Response(page, media_type=CONTENT_TYPE_PLAIN_0_0_4)
