"""What an app's traces do not reveal, and what never got in."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from tidegauge.attribution.gaps import Gap
from tidegauge.clock import HOUR, Window
from tidegauge.ingest.rejections import Rejected, recent
from tidegauge.ledger import catalog
from tidegauge.ledger.measures import TRAITS, About
from tidegauge.ledger.totals import Scope, totals, widen
from tidegauge.rates.traffic import requests_by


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
        BlindSpot(gap, counts[gap], everything, gap.hides, gap.remedy)
        for gap in Gap
        if counts[gap] and counts[gap] >= gap.shown_from * everything
    ]


@dataclass(frozen=True)
class AppVisibility:
    app: str
    environment: str
    last_request: datetime
    blind_spots: list[BlindSpot]


@dataclass(frozen=True)
class IngestHealth:
    apps: list[AppVisibility]
    rejections: list[Rejected]


def ingest_health(connection: Connection, app: str | None, now: datetime) -> IngestHealth:
    """Blind spots are those of each app's latest hour of requests, so that a remedy soon shows."""
    apps = []
    for (name, environment), releases in sorted(catalog.streams(connection).items()):
        last = next((release.last_seen for release in releases if not release.suite), None)
        if last and app in (None, name):
            window = widen(Window.trailing(HOUR, last), now)
            spots = blind_spots(connection, Scope(name, environment), window)
            apps.append(AppVisibility(name, environment, last, spots))
    return IngestHealth(apps, recent(connection, app, now))
