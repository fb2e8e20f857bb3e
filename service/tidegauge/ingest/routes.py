"""Which routes usually lead to a model, so that an outage before the first model call shows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import BigInteger, Column, Connection, Table, select

from tidegauge.config import Settings
from tidegauge.ingest.arrivals import Ready
from tidegauge.otlp.request import Request, Route
from tidegauge.store.bulk import chunks, upsert_rows
from tidegauge.store.schema import Key, metadata
from tidegauge.traces.trace import Trace

routes = Table(
    "routes",
    metadata,
    Column("service", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("name", Key, primary_key=True),
    Column("app", Key, nullable=False),
    Column("led", BigInteger, nullable=False),  # Traces that reached a model, retriever or tool.
    Column("idle", BigInteger, nullable=False),  # Traces that succeeded without.
)
_ADD = (
    "led = routes.led + excluded.led, idle = routes.idle + excluded.idle,"
    " app = CASE WHEN excluded.led > 0 THEN excluded.app ELSE routes.app END"
)


def learn(
    connection: Connection, requests: Iterable[tuple[Request, bool]], ready: Iterable[Ready]
) -> None:
    """A request comes with whether it had been taken for idle, its root having arrived alone."""
    served = [(route, each.checked.entry.app) for each in ready for route in each.routes]
    idle: Counter[Route] = Counter()
    for request, was_idle in requests:
        is_idle = not (request.has_work or request.trace.error)
        for route in request.routes:
            idle[route] += is_idle - (was_idle and not request.trace.error)
            if request.has_work:
                served.append((route, request.trace.app))
    led, apps = Counter([route for route, _ in served]), dict(served)
    # A route that never led to a model gets no row: a scanner's URLs are without number.
    wanted = led.keys() | _known(connection, [route for route in idle if route not in led]).keys()
    rows = [(*route, apps.get(route, ""), led[route], idle[route]) for route in wanted]
    upsert_rows(connection, routes, rows, _ADD)


def outages(connection: Connection, failed: Sequence[Request], settings: Settings) -> list[Trace]:
    """Those of the traces, which failed before doing any work, that were requests of an app."""
    usual = _known(connection, [route for request in failed for route in request.routes])
    found = []
    for request in failed:
        for route in reversed(request.routes):
            named = settings.app(route.service).routes
            is_named = route.name in named or route.name.partition(" ")[2] in named
            if app := route.service if is_named else usual.get(route):
                found.append(replace(request.trace, app=app, environment=route.environment))
                break
    return found


def _known(connection: Connection, wanted: Sequence[Route]) -> dict[Route, str | None]:
    """For each route that has a row, the app that it usually leads to, if any."""
    found: dict[Route, str | None] = {}
    for chunk in chunks(sorted({route.name for route in wanted})):
        for *key, app, led, idle in connection.execute(
            select(routes).where(routes.c.name.in_(chunk))
        ):
            found[Route(*key)] = app if led >= idle else None
    return {route: found[route] for route in wanted if route in found}
