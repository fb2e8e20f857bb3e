"""Judges, and their records against people."""

from fastapi import APIRouter

from tidegauge.server.api.context import Service
from tidegauge.views.judges import JudgeView, look_up_judge

router = APIRouter(prefix="/api/v1", tags=["judges"])


@router.get("/judges/{name:path}")
def get_judge(
    service: Service, name: str, version: str | None = None, environment: str | None = None
) -> JudgeView:
    """What it is asked, its rate, its calibration and probes, and where people disagreed."""
    with service.database.read() as connection:
        return look_up_judge(connection, name, version, environment, service.clock())
