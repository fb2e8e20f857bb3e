"""Every app at a glance: its last hour, and whether it is watched or alerting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from tidegauge.alerts.alert import Alert
from tidegauge.clock import HOUR, Window
from tidegauge.drift import watch as watches
from tidegauge.drift.status import Phase, statuses
from tidegauge.ledger import catalog
from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.totals import Scope, totals
from tidegauge.rates.definitions import rate
from tidegauge.rates.frame import Reading
from tidegauge.rates.traffic import traffic_frame
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic, all_stamps

_SHOWN = ("failure.end_to_end", "error", "abstention", "refusal")
_readings, _watched = Memo[Reading](1_000), Memo[bool](1_000)


@dataclass(frozen=True)
class AppState:
    reading: Reading
    last_request: datetime | None
    firing: list[Alert]
    is_watched: bool


def app_states(connection: Connection, firing: Sequence[Alert], now: datetime) -> list[AppState]:
    """Those with alerts first."""
    stamps, revisions = all_stamps(connection), watches.revisions(connection)
    window, states = Window.trailing(HOUR, now), []
    for key, releases in sorted(catalog.streams(connection).items()):
        scope, occupied = Scope(*key), catalog.occupied(window, catalog.live_span(releases))
        basis = occupied, stamps.get(Subject(Topic.TRAFFIC, *key))
        kept = _readings.get(connection, scope, basis, partial(_read, connection, scope, window))
        is_watched = partial(_is_watched, connection, scope)
        state = AppState(
            replace(kept, frame=replace(kept.frame, start=window.start, end=window.end)),
            next((each.last_seen for each in releases if not each.suite), None),
            [alert for alert in firing if (alert.app, alert.environment) == key],
            _watched.get(connection, scope, revisions.get(scope), is_watched),
        )
        states.append(state)
    return sorted(states, key=lambda state: not state.firing)


def _read(connection: Connection, scope: Scope, window: Window) -> Reading:
    patterns = totals(connection, scope, window, PATTERNS)
    rates = {name: rate(name, patterns) for name in _SHOWN}
    return Reading(traffic_frame(connection, scope, window, patterns), rates)


def _is_watched(connection: Connection, scope: Scope) -> bool:
    return any(each.state is Phase.WATCHING for each in statuses(watches.load(connection, scope)))
