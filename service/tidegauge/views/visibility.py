"""What an app's traces do not reveal, and what never got in."""

from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from tidegauge.attribution.gaps import Gap
from tidegauge.clock import HOUR, Window
from tidegauge.ingest import refusals, rejections
from tidegauge.ingest.rejections import Rejected
from tidegauge.ledger import catalog
from tidegauge.ledger.entry import State
from tidegauge.ledger.measures import TRAITS, About
from tidegauge.ledger.rollups import moment_of
from tidegauge.ledger.rows import entries
from tidegauge.ledger.totals import Scope, totals, totals_by, widen
from tidegauge.rates.traffic import requests_by
from tidegauge.views import remedies
from tidegauge.views.unread import Unread, latest_ids, scope_names, unread_spans

_EXAMPLES = 10


@dataclass(frozen=True)
class BlindSpot:
    gap: Gap
    requests: int
    of: int
    hides: str
    remedy: str


def blind_spots(connection: Connection, scope: Scope, window: Window) -> list[BlindSpot]:
    traits = totals(connection, scope, window, TRAITS)
    everything = requests_by(About.CHECKS, traits).total()
    counts = requests_by(About.GAPS, traits)
    return [
        BlindSpot(gap, counts[gap], everything, gap.hides, _remedy(connection, scope, window, gap))
        for gap in Gap
        if counts[gap] and counts[gap] >= gap.shown_from * everything
    ]


def _remedy(connection: Connection, scope: Scope, window: Window, gap: Gap) -> str:
    """In the terms of the libraries that sent the latest requests with the gap."""
    if gap not in remedies.CONTENT_GAPS:
        return gap.remedy
    # The rollups say when it last showed, which spares reading every request since.
    hours = totals_by(
        connection, replace(scope, version=None, segment=None), window, TRAITS, "minute", step=HOUR
    )
    last = max(hour for (hour,), traits in hours.items() if requests_by(About.GAPS, traits)[gap])
    c = entries.c
    latest = select(c.id).filter_by(app=scope.app, environment=scope.environment)
    latest = latest.where(
        c.time >= window.start,
        c.time < min(window.end, moment_of(last) + HOUR),
        c.traits.regexp_match(f"(^|\n){About.GAPS}:[a-z_,]*{gap}"),
    )
    ids = connection.scalars(latest.order_by(c.time.desc()).limit(_EXAMPLES))
    return remedies.for_gap(gap, scope_names(connection, list(ids)))


@dataclass(frozen=True)
class AppVisibility:
    app: str
    environment: str
    last_request: datetime
    blind_spots: list[BlindSpot]


@dataclass(frozen=True)
class RefusedPosts:
    """`path` has … for each unfamiliar part, and `sender` is empty unless it is a known library."""

    code: str
    status: int
    path: str
    sender: str
    posts: int
    last_at: datetime
    detail: str
    remedy: str


class IngestQuery(BaseModel):
    app: str | None = None
    limit: int = Field(rejections.SHOWN, ge=1, le=1000, description="Of rejections")
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,9}$", description="The `next` of the page before"
    )
    unread_cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,9}$", description="The `unread_next` of the page before"
    )


@dataclass(frozen=True)
class IngestHealth:
    """`next` leads to more rejections. `unread_next` leads to earlier spans."""

    apps: list[AppVisibility]
    rejections: list[Rejected]
    next: str | None
    unread: list[Unread]
    unread_next: str | None
    refused: list[RefusedPosts]


def ingest_health(connection: Connection, query: IngestQuery, now: datetime) -> IngestHealth:
    skip = int(query.cursor or 0)
    rejected = rejections.recent(connection, query.app, now, query.limit + 1, skip)
    unread, more = unread_spans(connection, query.app, now, int(query.unread_cursor or 0))
    return IngestHealth(
        _apps(connection, query.app, now),
        rejected[: query.limit],
        str(skip + query.limit) if len(rejected) > query.limit else None,
        unread,
        str(more) if more else None,
        [
            RefusedPosts(*each, posts, last_at, remedies.cause_of(each), remedies.for_refusal(each))
            for each, posts, last_at in refusals.recent(connection, now)
        ],
    )


def anything_arrived(connection: Connection, now: datetime) -> bool:
    """Whether anything came in the last day that made no request."""
    return bool(
        any(latest_ids(connection, state, now, 1) for state in (State.IGNORED, State.OPEN))
        or rejections.recent(connection, None, now, 1)
        or refusals.recent(connection, now)
    )


def _apps(connection: Connection, app: str | None, now: datetime) -> list[AppVisibility]:
    """Blind spots are those of each app's latest hour of requests, so that a remedy soon shows."""
    apps = []
    for (name, environment), releases in sorted(catalog.streams(connection).items()):
        last = next((release.last_seen for release in releases if not release.suite), None)
        if last and app in (None, name):
            window = widen(Window.trailing(HOUR, last), now)
            spots = blind_spots(connection, Scope(name, environment), window)
            apps.append(AppVisibility(name, environment, last, spots))
    return apps
