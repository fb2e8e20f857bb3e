"""Which apps, environments, suites and versions have been seen, and when."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, bindparam, select

from tidegauge.clock import MINUTE, Window, floor
from tidegauge.errors import InputError
from tidegauge.ledger.entry import Entry, State
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.gathered import Gathered
from tidegauge.store.schema import Instant, Key, metadata
from tidegauge.traces.trace import PRODUCTION


class Release(NamedTuple):
    """One version of an app, in live traffic (`suite` is "") or in one suite."""

    app: str
    environment: str
    suite: str
    version: str
    first_seen: datetime
    last_seen: datetime


releases = Table(
    "releases",
    metadata,
    Column("app", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("suite", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("first_seen", Instant, nullable=False),
    Column("last_seen", Instant, nullable=False),
)
_WIDEN = ", ".join(
    f"{end} = CASE WHEN excluded.{end} {beyond} releases.{end}"
    f" THEN excluded.{end} ELSE releases.{end} END"
    for end, beyond in (("first_seen", "<"), ("last_seen", ">"))
)


def note(connection: Connection, written: Iterable[Entry]) -> None:
    times: dict[tuple[str, str, str, str], list[datetime]] = {}
    for entry in written:
        if entry.state is State.ASSESSED and entry.time:
            release = entry.app, entry.environment, entry.suite, entry.version
            times.setdefault(release, []).append(entry.time)
    rows = [Release(*release, min(seen), max(seen)) for release, seen in times.items()]
    upsert_rows(connection, releases, rows, _WIDEN)


def known(
    connection: Connection, app: str | None = None, environment: str | None = None
) -> list[Release]:
    """The most recently seen first."""
    named = {"app": app, "environment": environment}
    wanted = {name: value for name, value in named.items() if value is not None}
    found = (Release(*row) for row in _releases_by(*wanted).rows(connection, wanted))
    return sorted(sorted(found), key=lambda each: (each.last_seen, each.version), reverse=True)


@cache
def _releases_by(*names: str) -> Gathered:
    return Gathered(select(releases).where(*(releases.c[n] == bindparam(n) for n in names)))


def live_span(own: Iterable[Release]) -> Window | None:
    """The whole minutes from the first live request of these releases to the last."""
    if not (live := [release for release in own if not release.suite]):
        return None
    first, last = min(each.first_seen for each in live), max(each.last_seen for each in live)
    return Window(floor(first, MINUTE), floor(last, MINUTE) + MINUTE)


def occupied(window: Window, span: Window | None) -> Window | None:
    """The part of a window that is in the `live_span`. Where it is the same, so are the totals."""
    if span is None:
        return None
    start, end = max(window.start, span.start), min(window.end, span.end)
    return Window(start, end) if start < end else None


def streams(connection: Connection) -> dict[tuple[str, str], list[Release]]:
    """The releases of each app in each environment, the most recently seen first."""
    found: dict[tuple[str, str], list[Release]] = {}
    for release in known(connection):
        found.setdefault((release.app, release.environment), []).append(release)
    return found


def resolve_environment(
    connection: Connection, app: str, given: str | None, *, suites: bool = False
) -> str:
    """The given one, else the app's only one, else production. They are never pooled."""
    if given:
        return given
    seen = known(connection, app)
    # An app's suites often run in an environment of their own, which has no traffic.
    relevant = [release for release in seen if bool(release.suite) == suites] or seen
    names = sorted({release.environment for release in relevant})
    if len(names) == 1:
        return names[0]
    if not names or PRODUCTION in names:
        return PRODUCTION
    raise InputError(
        f"{app} has several environments; choose one of: {', '.join(names)}",
        "ambiguous_environment",
    )
