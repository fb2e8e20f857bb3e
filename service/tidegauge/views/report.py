"""The report: for each app and environment, every frame that it has, side by side."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection

from tidegauge.alerts import alert as alerts
from tidegauge.alerts.alert import Alert
from tidegauge.clock import DAY, Window
from tidegauge.config import Settings
from tidegauge.errors import NotFoundError
from tidegauge.ingest.rejections import Rejected, recent
from tidegauge.judges.shadow.reading import JudgeReading
from tidegauge.ledger import catalog
from tidegauge.ledger.search import TraceFilter
from tidegauge.ledger.totals import Scope
from tidegauge.rates.feedback import FeedbackReading, read_feedback_rates
from tidegauge.rates.frame import Filters, RateQuery
from tidegauge.rates.suite import suite_names
from tidegauge.rates.traffic import TrafficReading, read_traffic
from tidegauge.rates.usage import Breakdown, read_breakdown
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.results import Results, results
from tidegauge.views.failures import FailureGroup, first_failures
from tidegauge.views.judges import judge_readings
from tidegauge.views.matrix import Matrix, read_matrix
from tidegauge.views.visibility import BlindSpot, blind_spots
from tidegauge.vocabulary import AlertState


@dataclass(frozen=True)
class AppReport:
    app: str
    environment: str
    last_request: datetime | None
    traffic: TrafficReading
    failures: list[FailureGroup]
    usage: Breakdown
    feedback: FeedbackReading
    judges: list[JudgeReading]
    suites: list[Matrix]
    revisits: list[Results]
    alerts: list[Alert]
    blind_spots: list[BlindSpot]


@dataclass(frozen=True)
class Report:
    apps: list[AppReport]
    rejections: list[Rejected]


class ReportQuery(Filters):
    app: str | None = None


def build_report(
    connection: Connection, query: ReportQuery, settings: Settings, now: datetime
) -> Report:
    """For every app and environment, unless the query names one."""
    streams = catalog.streams(connection)
    wanted = [
        (app, environment)
        for app, environment in sorted(streams)
        if query.app in (None, app) and query.environment in (None, environment)
    ]
    if not wanted and (query.app or query.environment):
        known = ", ".join(f"{app} ({environment})" for app, environment in sorted(streams))
        raise NotFoundError(f"no such app has sent a trace; seen: {known or 'none'}", "unknown_app")
    reports = []
    for app, environment in wanted:
        last = next((each.last_seen for each in streams[app, environment] if not each.suite), None)
        period = {} if query.window or query.start or query.end else _latest_day(last, now)
        one = RateQuery(**dict(query) | period | {"app": app, "environment": environment})
        reports.append(_report(connection, settings, one, last, now))
    return Report(reports, recent(connection, query.app, now))


def _latest_day(last_request: datetime | None, now: datetime) -> dict[str, datetime]:
    """The last 24 hours or, for history that is older than that, its own last 24."""
    is_old = last_request is not None and last_request < now - DAY
    return asdict(Window.trailing(DAY, last_request if last_request and is_old else now))


def _report(
    connection: Connection,
    settings: Settings,
    query: RateQuery,
    last: datetime | None,
    now: datetime,
) -> AppReport:
    scope, window, app = query.scope(connection), query.period(now), settings.app(query.app)
    suites = [name for name in suite_names(connection, scope) if query.suite in (None, name)]
    return AppReport(
        app=scope.app,
        environment=scope.environment,
        last_request=last,
        traffic=read_traffic(connection, scope, window),
        failures=first_failures(connection, scope, window, app, now),
        usage=read_breakdown(connection, scope, window),
        feedback=read_feedback_rates(connection, scope, window),
        judges=judge_readings(connection, scope, window),
        suites=[read_matrix(connection, scope, name, app, query.run) for name in suites],
        revisits=[results(connection, each, now) for each in revisits.latest(connection, scope)],
        alerts=alerts.search(
            connection, app=scope.app, environment=scope.environment, state=AlertState.FIRING
        ),
        blind_spots=blind_spots(connection, scope, window),
    )


def traffic_filter(scope: Scope, window: Window) -> TraceFilter:
    """The traces behind a traffic rate."""
    return TraceFilter(**asdict(scope), **asdict(window), suite="")
