"""The pages of whoever is on call: the overview, an app, its alerts, and ingest."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy import Connection

from tidegauge.alerts import alert as alerts
from tidegauge.alerts.alert import Alert
from tidegauge.alerts.tails import beyond, tail_points
from tidegauge.clock import DAY, HOUR, Window
from tidegauge.drift import watch as watches
from tidegauge.drift.series import Direction
from tidegauge.drift.status import statuses
from tidegauge.errors import NotFoundError
from tidegauge.ingest.rebuild import contents
from tidegauge.ledger import catalog, search
from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.totals import Scope, totals_by, widen
from tidegauge.rates.definitions import RATES, rate
from tidegauge.rates.feedback import read_feedback_rates
from tidegauge.rates.frame import RateQuery
from tidegauge.rates.series import align, points
from tidegauge.rates.suite import read_suite, suite_names
from tidegauge.rates.traffic import read_traffic
from tidegauge.rates.usage import read_breakdown
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.reading import reading_of
from tidegauge.server.api.context import Service
from tidegauge.server.web.addresses import filters_in
from tidegauge.server.web.blinding import underway
from tidegauge.server.web.charts import Chart, Marker, chart
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.links import app_url, url
from tidegauge.server.web.rendering import page, see
from tidegauge.suites.stored import suites_of
from tidegauge.views.judges import judge_readings
from tidegauge.views.overview import app_states
from tidegauge.views.visibility import IngestQuery, anything_arrived, ingest_health
from tidegauge.vocabulary import AlertState, Layer, Sign

_FILTERS = ("environment", "version", "segment", "window", "start", "end")
_WINDOWS = ("1h", "6h", "24h", "7d", "30d")
_CHARTED = (
    *(f"failure.{layer}" for layer in Layer),
    "error",
    "abstention",
    "refusal",
    "empty_retrieval",
    *(sign.rate for sign in Sign),
)
_HEADLINE = "failure.end_to_end"
_MARKERS = 4

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/")
def overview(request: Request, service: Service) -> Response:
    now = service.clock()
    service.refusals.write()
    with service.database.read() as db:
        firing = alerts.search(db, state=AlertState.FIRING)
        apps = app_states(db, firing, now)
        has_arrivals = bool(apps) or anything_arrived(db, now)
    base = str(request.base_url).rstrip("/")
    return page(request, "overview", firing=firing, apps=apps, has_arrivals=has_arrivals, base=base)


@router.get("/apps/{app:path}")
def app_page(request: Request, service: Service, app: str) -> Response:
    now, asked = service.clock(), filters_in(request, _FILTERS)
    with service.database.read() as db:
        if not (known := catalog.known(db, app)):
            raise NotFoundError(f"no app called {app!r} has sent a trace")
        # A person can switch environment on the page, so any will do to begin with.
        environments = sorted({each.environment for each in known})
        default = {} if "production" in environments else {"environment": known[0].environment}
        query = RateQuery.model_validate(default | asked | {"app": app})
        scope, window = query.scope(db), query.period(now)
        whole = Scope(app, scope.environment)
        live = [each for each in known if each.environment == scope.environment and not each.suite]
        raised = alerts.search(db, 10, app=app, environment=scope.environment)
        series = statuses(watches.load(db, whole))
        usual = {
            s.rate: s.baseline for s in series if s.direction is Direction.RISE and scope == whole
        }
        segments = totals_by(db, whole, window, PATTERNS, "segment")
        return page(
            request,
            "app",
            asked=asked,
            query=query,
            windows=_WINDOWS,
            environments=environments,
            releases=live,
            segments=sorted({name for (name,) in segments if name} | {scope.segment or ""} - {""}),
            traffic=read_traffic(db, scope, window),
            charts=_charts(
                db, scope, window, {name: usual.get(name) for name in _CHARTED}, raised, now
            ),
            usage=read_breakdown(db, scope, window),
            alerts=raised,
            series=series,
            owners=service.settings.app(app).owners,
            feedback=read_feedback_rates(db, scope, window),
            suites=[
                read_suite(db, replace(scope, segment=None), n) for n in suite_names(db, scope)
            ],
            stored_suites=suites_of(db, app),
            revisits=[
                reading_of(db, each, scope.version, scope.segment)
                for each in revisits.latest(db, scope)
            ],
            judges=judge_readings(db, scope, window),
            underway=underway(request, service, db, app),
        )


@router.post("/pin")
def pin(
    service: Service,
    app: Annotated[str, Form()],
    environment: Annotated[str, Form()],
    pinned: Annotated[bool, Form()],
) -> Response:
    service.monitor.pin(scope := Scope(app, environment), None, pinned)
    return see(f"{app_url(scope)}#drift")


@router.get("/alerts")
def alerts_page(request: Request, service: Service) -> Response:
    with service.database.read() as db:
        return page(request, "alerts", alerts=alerts.search(db, 200))


@router.get("/alerts/{alert_id}")
def alert_page(request: Request, service: Service, alert_id: str) -> Response:
    now = service.clock()
    with service.database.read() as db:
        alert = alerts.find(db, alert_id)
        end = min(alert.resolved_at + HOUR, now) if alert.resolved_at else now
        lead = min(max(end - alert.onset, HOUR), DAY)
        window = widen(Window(alert.onset - lead, end), now)
        baselines = {alert.rate or "answer": alert.baseline.value if alert.baseline else None}
        scope, charted = Scope(alert.app, alert.environment), dict.fromkeys(alert.consequences)
        examples = sorted(
            search.find_all(db, alert.examples), key=lambda e: alert.examples.index(e.id)
        )
        of_quality = {name: b for name, b in (baselines | charted).items() if name in RATES}
        return page(
            request,
            "alert",
            alert=alert,
            charts=_tail_chart(db, alert, window, now)
            + _charts(db, scope, window, of_quality, [alert], now),
            beyond=beyond(alert.excess) if alert.excess else {},
            window=window,
            comparison=_comparison(db, alert, window),
            examples=examples,
            contents=contents(db, alert.examples, service.settings),
        )


@router.post("/alerts/{alert_id}/accept")
def accept(service: Service, alert_id: str) -> Response:
    return see(url("/alerts", service.monitor.accept(alert_id).id))


@router.get("/ingest")
def ingest_page(request: Request, service: Service) -> Response:
    query = IngestQuery.model_validate(filters_in(request, IngestQuery.model_fields))
    service.refusals.write()
    with service.database.read() as db:
        health = ingest_health(db, query, service.clock())
    return page(request, "ingest", health=health, query=query)


def _comparison(db: Connection, alert: Alert, window: Window) -> str | None:
    """The address that compares the releases of the alert's own time, if there were two."""
    known = catalog.known(db, alert.app, alert.environment)
    live = (r for r in known if r.version and not r.suite and r.first_seen < window.end)
    releases = {r.version: r for r in sorted(live, key=lambda release: release.first_seen)}
    changes = ((c.before or "", c.after) for c in alert.changes if c.what == "version")
    pair = next((c for c in changes if releases.keys() >= set(c)), tuple(releases)[-2:])
    if len(pair) < 2:
        return None
    against, version = pair
    times = {}
    if not alert.is_firing:  # Far enough back to hold some requests of the older release.
        times = {"start": min(window.start, releases[against].last_seen - HOUR), "end": window.end}
    where = {"app": alert.app, "environment": alert.environment}
    return url("/compare", **where, version=version, against=against, **times)


def _tail_chart(db: Connection, alert: Alert, window: Window, now: datetime) -> list[Chart]:
    if not (alert.excess and alert.rate and alert.baseline):
        return []
    scope = Scope(alert.app, alert.environment)
    found = tail_points(db, scope, *align(window, None, now, most=40), alert.rate, alert.excess)
    drawn = chart(alert.rate, found, alert.baseline.value, [Marker(alert.onset, "onset", "onset")])
    return [drawn] if drawn else []


def _charts(
    db: Connection,
    scope: Scope,
    window: Window,
    baselines: dict[str, float | None],
    raised: list[Alert],
    now: datetime,
) -> list[Chart]:
    window, step = align(window, None, now, most=40)
    found = points(
        db, scope, window, step, [PATTERNS], lambda p: {n: rate(n, p) for n in baselines}
    )
    releases = [r for r in catalog.known(db, scope.app, scope.environment) if not r.suite]
    newer = sorted(releases, key=lambda release: release.first_seen)[1:][-_MARKERS:]
    markers = [Marker(each.first_seen, each.version, "release") for each in newer if each.version]
    charts = []
    for name, baseline in baselines.items():
        own = [each for each in raised if name in (each.rate or name, *each.consequences)]
        onsets = [Marker(each.onset, "onset", "onset") for each in own[:_MARKERS]]
        if own or name == _HEADLINE or any(point.rates[name].numerator for point in found):
            charts.append(chart(name, found, baseline, markers + onsets))
    return [each for each in charts if each]
