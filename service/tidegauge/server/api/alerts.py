"""Alerts, and the series that are watched for drift."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict

from tidegauge.alerts import alert as alerts
from tidegauge.alerts.alert import Alert, Kind
from tidegauge.drift import watch as watches
from tidegauge.drift.status import SeriesStatus, statuses
from tidegauge.ledger.catalog import resolve_environment
from tidegauge.ledger.rollups import moment_of
from tidegauge.ledger.totals import Scope
from tidegauge.server.api.bodies import JsonRoute
from tidegauge.server.api.context import Service
from tidegauge.traces.fields import Name
from tidegauge.vocabulary import AlertState

router = APIRouter(prefix="/api/v1", tags=["alerts"], route_class=JsonRoute)


@dataclass(frozen=True)
class Alerts:
    alerts: list[Alert]


@dataclass(frozen=True)
class Drift:
    app: str
    environment: str
    evaluated_until: datetime | None
    series: list[SeriesStatus]


class Pin(BaseModel):
    """Without `rate`, it is all of the app's series."""

    model_config = ConfigDict(extra="forbid")

    app: Name
    environment: Name | None = None
    rate: str | None = None
    pinned: bool = True


@router.get("/alerts")
def list_alerts(
    service: Service,
    app: str | None = None,
    environment: str | None = None,
    kind: Kind | None = None,
    state: AlertState | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
) -> Alerts:
    """Those that are firing first, then the latest first."""
    with service.database.read() as connection:
        return Alerts(
            alerts.search(
                connection, limit, app=app, environment=environment, kind=kind, state=state
            )
        )


@router.get("/alerts/{alert_id}")
def get_alert(service: Service, alert_id: str) -> Alert:
    with service.database.read() as connection:
        return alerts.find(connection, alert_id)


@router.post("/alerts/{alert_id}/accept")
def accept_level(service: Service, alert_id: str) -> Alert:
    """Take a drift alert's new level as the baseline."""
    return service.monitor.accept(alert_id)


@router.get("/drift")
def get_drift(service: Service, app: str, environment: str | None = None) -> Drift:
    """Whether each series is still learning, and how small a change it can reveal."""
    with service.database.read() as connection:
        scope = Scope(app, resolve_environment(connection, app, environment))
        watch = watches.load(connection, scope)
    until = moment_of(watch.minute) if watch.detectors else None
    return Drift(app, scope.environment, until, statuses(watch))


@router.post("/drift/pin")
def pin_baseline(service: Service, pin: Pin) -> Drift:
    """A pinned baseline is not refitted on schedule, so it catches a slow ramp."""
    with service.database.read() as connection:
        environment = resolve_environment(connection, pin.app, pin.environment)
    service.monitor.pin(Scope(pin.app, environment), pin.rate, pin.pinned)
    return get_drift(service, pin.app, environment)
