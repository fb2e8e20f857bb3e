"""Storing an alert together with the messages that tell of it."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from tidegauge.alerts import alert as alerts
from tidegauge.alerts.alert import Alert, Kind
from tidegauge.alerts.messages import KINDS
from tidegauge.clock import HOUR
from tidegauge.config import Settings
from tidegauge.outbox import queue
from tidegauge.vocabulary import AlertState


def addressed(alert: Alert, settings: Settings) -> Alert:
    labels = {
        "alertname": f"Tidegauge{alert.kind.title()}",
        "alert_id": alert.id,
        "app": alert.app,
        "environment": alert.environment,
        "kind": alert.kind.value,
        "severity": "warning" if alert.kind is Kind.SILENCE else "critical",
    } | ({"layer": alert.layer.value} if alert.layer else {})
    return replace(
        alert,
        owner=settings.app(alert.app).owners.get(alert.layer) if alert.layer else None,
        link=settings.link(f"/alerts/{alert.id}"),
        labels=alert.labels or labels,
    )


def announce(
    connection: Connection, before: Alert | None, alert: Alert, settings: Settings, now: datetime
) -> None:
    """Receivers hear when it fires, blames another layer, and ends; not of incidents long past."""
    alert = addressed(alert, settings)
    alerts.save(connection, alert)
    is_history = not before and alert.resolved_at and alert.resolved_at < now - HOUR
    if is_history or (before and (before.state, before.layer) == (alert.state, alert.layer)):
        return
    for receiver in settings.notify:
        if receiver.wants(alert.app, alert.environment):
            queue.post(connection, receiver.key, alert.id, KINDS[receiver.kind].form(alert), now)


def remind(connection: Connection, settings: Settings, now: datetime) -> None:
    """Some receivers forget an alert that is not sent again."""
    for alert in alerts.search(connection, state=AlertState.FIRING, lock=True):
        for receiver in settings.notify:
            if (
                KINDS[receiver.kind].forgets
                and receiver.wants(alert.app, alert.environment)
                and not queue.latest(connection, receiver.key, alert.id)
            ):
                queue.post(
                    connection, receiver.key, alert.id, KINDS[receiver.kind].form(alert), now
                )


def rehearsal(settings: Settings, now: datetime) -> Alert:
    """An alert that says that it is only a test."""
    summary = "This is a test of Tidegauge's notifications. Nothing is wrong"
    alert = Alert(
        kind=Kind.SILENCE,
        app="tidegauge-test",
        environment="test",
        summary=summary,
        onset=now,
        fired_at=now,
    )
    return replace(addressed(alert, settings), link=settings.link("/"))
