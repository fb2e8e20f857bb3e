"""Judges, and their records against people."""

from dataclasses import dataclass

from fastapi import APIRouter

from tidegauge.server.api.context import Service
from tidegauge.views.judges import Judges, JudgeView

router = APIRouter(prefix="/api/v1", tags=["judges"])


@dataclass(frozen=True)
class JudgeList:
    judges: list[JudgeView]


@router.get("/judges")
def list_judges(service: Service) -> JudgeList:
    """Every judge over the last day: the service's own, external ones, and removed ones."""
    with service.database.read() as connection:
        return JudgeList(Judges(connection, service.settings, service.clock()).every())


@router.get("/judges/{name:path}")
def get_judge(
    service: Service,
    name: str,
    version: str | None = None,
    environment: str | None = None,
    app: str | None = None,
) -> JudgeView:
    """What it is asked, its last day's rate, its calibration and probes, and who disagreed."""
    with service.database.read() as connection:
        judges = Judges(connection, service.settings, service.clock())
        return judges.look_up(name, version, environment, app)
