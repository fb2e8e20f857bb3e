"""One scrape: a single snapshot of the database, with a bounded number of label values."""

import shutil
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import chain

from prometheus_client import generate_latest
from sqlalchemy import Connection

from tidegauge.alerts import alert as alerts
from tidegauge.clock import DAY
from tidegauge.config import Settings
from tidegauge.drift import watch as watches
from tidegauge.errors import UnavailableError
from tidegauge.judges.shadow import versions
from tidegauge.ledger import catalog
from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.totals import Scope, merge, totals_of_apps
from tidegauge.outbox.queue import backlog
from tidegauge.server.exporter.alerting import alert_gauges, drift_gauges
from tidegauge.server.exporter.frames import (
    labels_of,
    live_gauges,
    suite_gauges,
    traffic_gauges,
)
from tidegauge.server.exporter.gauges import Gauges, Section, exposition
from tidegauge.server.exporter.judges import judge_gauges
from tidegauge.server.exporter.revisits import revisit_gauges
from tidegauge.server.exporter.snapshot import Snapshot
from tidegauge.server.runtime import Runtime
from tidegauge.store.leases import job_states
from tidegauge.traces.trace import OVERFLOW
from tidegauge.vocabulary import FrameKind

APP_LIMIT = 100
_RETIRED_AFTER = 14 * DAY

Stream = tuple[str, str]


def scrape(runtime: Runtime) -> Iterator[bytes]:
    """The database has been read by the time that it returns."""
    gauges, is_up = Gauges(), runtime.readiness.fault() is None
    try:
        stored = [] if runtime.readiness.is_silent else _stored_gauges(runtime)
    except UnavailableError:  # The process's own counters matter most just now.
        stored, is_up = [], False
    gauges.gauge("database_up", is_up, {})
    if path := runtime.database.path:
        disk = shutil.disk_usage(path.parent)
        gauges.gauge("disk_free_bytes", disk.free, {})
        gauges.gauge("disk_size_bytes", disk.total, {})
    own = generate_latest(runtime.health.registry)
    return chain([own], exposition([*stored, gauges.section()]))


def _stored_gauges(runtime: Runtime) -> list[Section]:
    gauges, now = Gauges(), runtime.clock()
    with runtime.database.read() as connection:
        runtime.database.limit_lock_waits(connection)
        _app_gauges(snapshot := Snapshot(connection, now))
        _health_gauges(gauges, connection, runtime.settings, now)
    return [*snapshot.sections, gauges.section()]


def _app_gauges(snapshot: Snapshot) -> None:
    connection, streams = snapshot.connection, snapshot.streams
    firing = alerts.firing_by_scope(connection)
    judges, revisions = versions.current(connection), watches.revisions(connection)
    named, unnamed = _share_names(streams, firing, snapshot.now)
    for key in named:
        gauges = Gauges(scope := Scope(*key))
        if live := [release for release in streams[key] if not release.suite]:
            live_gauges(gauges, snapshot, scope, live)
            revisit_gauges(gauges, snapshot, scope)
            judge_gauges(gauges, snapshot, scope, judges)
            write = partial(drift_gauges, connection, scope)
            snapshot.add(scope, "drift", revisions.get(scope), write)
            alert_gauges(gauges, firing.get(scope, []))
        if in_suites := [release for release in streams[key] if release.suite]:
            suite_gauges(gauges, snapshot, scope, in_suites)
        snapshot.sections.append(gauges.section())
    environments = {environment for _, environment in named}
    rest: dict[str, list[Scope]] = {}
    for app, environment in unnamed:
        label = environment if environment in environments else OVERFLOW
        rest.setdefault(label, []).append(Scope(app, environment))
    for environment, scopes in rest.items():
        gauges = Gauges(shown_as := Scope(OVERFLOW, environment))
        for name, window in snapshot.windows.items():
            basis = [(scope, snapshot.traffic_basis(scope, [window])) for scope in scopes]
            write = partial(_overflow_gauges, snapshot, scopes, name)
            snapshot.add(shown_as, (OVERFLOW, name), basis, write)
        alert_gauges(gauges, [alert for scope in scopes for alert in firing.get(scope, [])])
        snapshot.sections.append(gauges.section())


def _share_names(
    streams: Mapping[Stream, Sequence[catalog.Release]], firing: Container[Scope], now: datetime
) -> tuple[list[Stream], list[Stream]]:
    """Who has gauges of their own, and who shares some. The retired have none in a shortage."""
    # Those that came first keep their names, so that a flood of new ones displaces none.
    oldest = sorted(streams, key=lambda key: (min(r.first_seen for r in streams[key]), key))
    if len(oldest) <= APP_LIMIT:
        return oldest, []
    retired = {key for key in oldest if streams[key][0].last_seen < now - _RETIRED_AFTER}
    alerting = {key for key in retired if Scope(*key) in firing}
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


def _overflow_gauges(
    snapshot: Snapshot, scopes: Sequence[Scope], name: str, gauges: Gauges
) -> None:
    window, apps = snapshot.windows[name], defaultdict(list)
    for scope in scopes:
        if snapshot.occupied(scope, window):
            apps[scope.environment].append(scope.app)
    patterns = merge(
        totals_of_apps(snapshot.connection, own, environment, window, PATTERNS)
        for environment, own in apps.items()
    )
    traffic_gauges(gauges, patterns, labels_of(FrameKind.TRAFFIC, window=name))
