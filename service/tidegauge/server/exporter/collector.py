"""One scrape: a single snapshot of the database, with a bounded number of label values."""

import shutil
from collections.abc import Mapping, Sequence
from datetime import datetime

from prometheus_client import generate_latest
from sqlalchemy import Connection

from tidegauge.alerts import alert as alerts
from tidegauge.alerts.alert import Alert
from tidegauge.clock import DAY, Window
from tidegauge.config import Settings
from tidegauge.errors import UnavailableError
from tidegauge.judges.shadow import versions
from tidegauge.ledger import catalog
from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.totals import Scope, merge, totals
from tidegauge.outbox.queue import backlog
from tidegauge.server.exporter.alerting import alert_gauges, drift_gauges
from tidegauge.server.exporter.frames import (
    WINDOWS,
    labels_of,
    live_gauges,
    suite_gauges,
    traffic_gauges,
)
from tidegauge.server.exporter.gauges import Gauges
from tidegauge.server.exporter.judges import judge_gauges
from tidegauge.server.exporter.revisits import revisit_gauges
from tidegauge.server.runtime import Runtime
from tidegauge.store.leases import job_states
from tidegauge.traces.trace import OVERFLOW
from tidegauge.vocabulary import AlertState, FrameKind

APP_LIMIT = 100
_RETIRED_AFTER = 14 * DAY

Stream = tuple[str, str]


def scrape(runtime: Runtime) -> bytes:
    is_up = runtime.readiness.fault() is None
    try:
        gauges = Gauges() if runtime.readiness.is_silent else _stored_gauges(runtime)
    except UnavailableError:  # The process's own counters matter most just now.
        gauges, is_up = Gauges(), False
    gauges.gauge("database_up", is_up, {})
    if path := runtime.database.path:
        disk = shutil.disk_usage(path.parent)
        gauges.gauge("disk_free_bytes", disk.free, {})
        gauges.gauge("disk_size_bytes", disk.total, {})
    return generate_latest(runtime.health.registry) + gauges.text()


def _stored_gauges(runtime: Runtime) -> Gauges:
    gauges, now = Gauges(), runtime.clock()
    with runtime.database.read() as connection:
        runtime.database.limit_lock_waits(connection)
        _app_gauges(gauges, connection, now)
        _health_gauges(gauges, connection, runtime.settings, now)
    return gauges


def _app_gauges(gauges: Gauges, connection: Connection, now: datetime) -> None:
    streams = catalog.streams(connection)
    firing = alerts.search(connection, state=AlertState.FIRING)
    judges = versions.current(connection)
    named, unnamed = _share_names(streams, firing, now)
    for key in named:
        if live := [release for release in streams[key] if not release.suite]:
            live_gauges(gauges, connection, Scope(*key), live, now)
            revisit_gauges(gauges, connection, Scope(*key), now)
            judge_gauges(gauges, connection, Scope(*key), judges, now)
            drift_gauges(gauges, connection, Scope(*key))
            alert_gauges(gauges, Scope(*key), _among(firing, [Scope(*key)]))
        if in_suites := [release for release in streams[key] if release.suite]:
            suite_gauges(gauges, connection, Scope(*key), in_suites)
    environments = {environment for _, environment in named}
    rest: dict[str, list[Scope]] = {}
    for app, environment in unnamed:
        label = environment if environment in environments else OVERFLOW
        rest.setdefault(label, []).append(Scope(app, environment))
    for environment, scopes in rest.items():
        _overflow_gauges(gauges, connection, Scope(OVERFLOW, environment), scopes, now)
        alert_gauges(gauges, Scope(OVERFLOW, environment), _among(firing, scopes))


def _share_names(
    streams: Mapping[Stream, Sequence[catalog.Release]], firing: Sequence[Alert], now: datetime
) -> tuple[list[Stream], list[Stream]]:
    """Who has gauges of their own, and who shares some. The retired have none in a shortage."""
    # Those that came first keep their names, so that a flood of new ones displaces none.
    oldest = sorted(streams, key=lambda key: (min(r.first_seen for r in streams[key]), key))
    if len(oldest) <= APP_LIMIT:
        return oldest, []
    retired = {key for key in oldest if streams[key][0].last_seen < now - _RETIRED_AFTER}
    alerting = retired & {(alert.app, alert.environment) for alert in firing}
    # Each has its own allowance, so that alerts which nobody ends crowd out no live app.
    live = [key for key in oldest if key not in retired]
    silent = [key for key in oldest if key in alerting]
    return live[:APP_LIMIT] + silent[:APP_LIMIT], live[APP_LIMIT:] + silent[APP_LIMIT:]


def _health_gauges(
    gauges: Gauges, connection: Connection, settings: Settings, now: datetime
) -> None:
    receivers = [receiver.key for receiver in settings.receivers]
    waiting, since = backlog(connection, receivers)
    gauges.gauge("outbox_pending", waiting, {})
    gauges.gauge("outbox_oldest_age_seconds", (now - (since or now)).total_seconds(), {})
    for job in job_states(connection):
        finished = job.succeeded_at.timestamp() if job.succeeded_at else None
        gauges.gauge("job_last_success_timestamp_seconds", finished, {"task": job.name})
        gauges.gauge("job_overdue_seconds", job.overdue(now).total_seconds(), {"task": job.name})


def _among(firing: Sequence[Alert], scopes: Sequence[Scope]) -> list[Alert]:
    return [alert for alert in firing if Scope(alert.app, alert.environment) in scopes]


def _overflow_gauges(
    gauges: Gauges, connection: Connection, shown_as: Scope, scopes: Sequence[Scope], now: datetime
) -> None:
    for name, length in WINDOWS.items():
        window = Window.trailing(length, now)
        patterns = merge(totals(connection, scope, window, PATTERNS) for scope in scopes)
        traffic_gauges(gauges, patterns, labels_of(shown_as, FrameKind.TRAFFIC, window=name))
