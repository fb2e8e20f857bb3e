"""The release gate."""

from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import SkipValidation

from tidegauge.gate.decision import Gated, decide
from tidegauge.gate.policy import Policy, read_policy
from tidegauge.server.api.bodies import JsonRoute
from tidegauge.server.api.context import Service

router = APIRouter(prefix="/api/v1", tags=["gate"], route_class=JsonRoute)


@router.post("/gate")
def gate(service: Service, policy: Annotated[SkipValidation[Policy], Body()]) -> Gated:
    """Pass, fail or inconclusive. A judge's score, or voluntary feedback, is refused with 422."""
    checked = read_policy(policy)
    with service.database.read() as connection:
        return decide(connection, checked, service.clock())
