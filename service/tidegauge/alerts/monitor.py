"""Keeping every app's alerts up to date, and what an operator can do about them.

Each round reads a snapshot, then writes only if the app's watch is still as it was read. So an
alert is raised once, however many replicas and operators are at work.
"""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from tidegauge.alerts import alert as alerts
from tidegauge.alerts.alert import Alert, Kind
from tidegauge.alerts.announcing import announce
from tidegauge.alerts.incidents import drift_alerts, replayed_alerts
from tidegauge.alerts.invariants import invariant_alert
from tidegauge.alerts.outage import levels_to_accept, outage_alert, still_accepted
from tidegauge.alerts.silence import RETIRED, silence_alert, turning_points
from tidegauge.alerts.traffic import AppTraffic
from tidegauge.clock import HOUR, MINUTE, Clock, Window, floor
from tidegauge.config import Settings
from tidegauge.drift import watch as watches
from tidegauge.drift.detector import LONGEST_EPISODE
from tidegauge.drift.series import SERIES, Direction
from tidegauge.drift.watch import Progress, Watch
from tidegauge.errors import ConflictError, InputError, UnavailableError
from tidegauge.ingest import breaches
from tidegauge.ledger import catalog
from tidegauge.ledger.entry import Entry
from tidegauge.ledger.totals import Scope
from tidegauge.store.database import Database
from tidegauge.store.stamps import Subject, Topic, all_stamps
from tidegauge.vocabulary import AlertState

log = structlog.get_logger(__name__)


class _Rest(NamedTuple):
    """A round that found nothing to do. Nor will another, in that `time`, on the same `basis`."""

    basis: object
    time: Window


@dataclass(frozen=True)
class Monitor:
    database: Database
    settings: Settings
    clock: Clock
    _rests: dict[Scope, _Rest] = field(default_factory=dict, init=False)

    def run(self) -> None:
        with self.database.read() as connection:
            streams, queued = catalog.streams(connection), breaches.unnoticed(connection)
            stamps, revisions = all_stamps(connection), watches.revisions(connection)
        faults = []
        for key, releases in streams.items():
            if live := [release for release in releases if not release.suite]:
                scope = Scope(*key)
                seen = Window(min(each.first_seen for each in live), live[0].last_seen)
                own = [entry for entry in queued if (entry.app, entry.environment) == key]
                basis = stamps.get(Subject(Topic.TRAFFIC, *key)), revisions.get(scope), seen
                try:
                    if own or not self._is_resting(scope, basis):
                        self._rests.pop(scope, None)
                        if time := self._round(scope, seen, own):
                            self._rests[scope] = _Rest(basis, time)
                except UnavailableError:
                    raise
                except Exception as error:  # One app must not leave the others unwatched.
                    faults.append(error)
        if faults:
            raise faults[0]

    def accept(self, alert_id: str) -> Alert:
        """Take the new level of a drift alert's rates as their baseline."""
        with self.database.read() as connection:
            alert = alerts.find(connection, alert_id)
        if alert.kind is not Kind.DRIFT or not alert.is_firing:
            raise ConflictError("only a drift alert that is firing has a new level", "not_drifting")

        def accept(watch: Watch, traffic: AppTraffic) -> None:
            # Series on their way to firing would do so later. So would the other outcomes' shares.
            rates = (alert.rate, *alert.consequences)
            affected = (s.name for s in SERIES if s.rate in rates or s.direction is Direction.FALL)
            quiet = (name for name in affected if not watch.detectors[name].firing)
            watch.accept({*alert.series, *quiet}, alert.onset)
            watch.accepted = levels_to_accept(traffic, alert.onset)

        self._alter(Scope(alert.app, alert.environment), accept)
        with self.database.read() as connection:
            return alerts.find(connection, alert_id)

    def pin(self, scope: Scope, rate: str | None, pinned: bool) -> None:
        """Stop, or resume, the scheduled refits of one rate's baseline or of all."""
        names = [series.name for series in SERIES if rate in (None, series.rate)]
        if not names:
            watched = ", ".join(dict.fromkeys(series.rate for series in SERIES))
            raise InputError(f"rate: must be one of {watched}", "unknown_rate")

        def pin(watch: Watch, _scene: AppTraffic) -> None:
            for name in names:
                watch.detectors[name].pinned = pinned

        self._alter(scope, pin)

    def _is_resting(self, scope: Scope, basis: object) -> bool:
        rest = self._rests.get(scope)
        return bool(
            rest and rest.basis == basis and rest.time.start <= self.clock() < rest.time.end
        )

    def _round(self, scope: Scope, seen: Window, queued: Sequence[Entry]) -> Window | None:
        """With nothing to do, it returns the time in which the clock alone cannot change that."""
        now, settings = self.clock(), self.settings.app(scope.app).drift
        with self.database.read() as connection:
            traffic, watch = AppTraffic(connection, scope, now), watches.load(connection, scope)
            firing, since, accepted = _firing(connection, scope), watch.minute, watch.accepted
            of_kind = {alert.kind: alert for alert in firing}
            drifts = [alert for alert in firing if alert.kind is Kind.DRIFT]
            progress = watch.catch_up(connection, scope, seen, settings, now)
            if progress is Progress.REPLAYED:
                told = alerts.search(
                    connection, app=scope.app, environment=scope.environment, kind=Kind.DRIFT
                )
                drifts = replayed_alerts(traffic, watch, told, settings)
            elif progress is Progress.ADVANCED:
                drifts = drift_alerts(traffic, watch, since, drifts, settings)
            for alert in drifts:
                if _has_outlasted(alert) and Kind.OUTAGE not in of_kind:
                    watch.accepted = levels_to_accept(traffic, alert.onset)
            watch.accepted = still_accepted(traffic, watch.accepted)
            # History that is still to be evaluated may show that the failures are a drift.
            is_drifting = (
                any(each.is_firing and not each.excess for each in drifts)
                or watch.late_history.is_growing
            )
            found = [
                *drifts,
                invariant_alert(traffic, of_kind.get(Kind.INVARIANT), queued),
                outage_alert(
                    traffic, of_kind.get(Kind.OUTAGE), watch.accepted, is_drifting=is_drifting
                ),
                silence_alert(traffic, of_kind.get(Kind.SILENCE), seen, watch.latest_noticed_at),
            ]
        changed = [alert for alert in found if alert and alert not in firing]

        def write(connection: Connection) -> None:
            if self._write(connection, scope, watch, firing, changed, now):
                breaches.notice(connection, queued, now)

        if progress is not Progress.NONE or changed or queued or watch.accepted != accepted:
            self.database.transact(write)
            return None
        return _rest(watch, of_kind.keys(), seen, now)

    def _alter(self, scope: Scope, change: Callable[[Watch, AppTraffic], None]) -> None:
        while not self._try_to_alter(scope, change):
            pass

    def _try_to_alter(self, scope: Scope, change: Callable[[Watch, AppTraffic], None]) -> bool:
        now, settings = self.clock(), self.settings.app(scope.app).drift
        with self.database.read() as connection:
            traffic, watch = AppTraffic(connection, scope, now), watches.load(connection, scope)
            if not watch.detectors:
                raise ConflictError(f"no minute of {scope.app} has been watched yet", "not_watched")
            firing = [each for each in _firing(connection, scope) if each.kind is Kind.DRIFT]
            change(watch, traffic)
            changed = drift_alerts(traffic, watch, watch.minute, firing, settings)
        return self.database.transact(
            lambda connection: self._write(connection, scope, watch, firing, changed, now)
        )

    def _write(
        self,
        connection: Connection,
        scope: Scope,
        watch: Watch,
        firing: Sequence[Alert],
        changed: Sequence[Alert],
        now: datetime,
    ) -> bool:
        if not watches.save(connection, scope, watch):
            return False
        for alert in changed:
            before = next((each for each in firing if each.id == alert.id), None)
            announce(connection, before, alert, self.settings, now)
            if not before or before.state is not alert.state:
                log.info("alert", id=alert.id, kind=alert.kind.value, state=alert.state.value)
        return True


def _rest(watch: Watch, firing: Set[Kind], seen: Window, now: datetime) -> Window | None:
    if Kind.INVARIANT in firing:  # It ends an hour after its last breach, to the second.
        return None
    # Windows move by the minute, but those of an app that is long gone stay empty.
    is_settled = not (watch.accepted or watch.is_firing) and now - seen.end > 2 * HOUR
    is_told = firing == {Kind.SILENCE} or (not firing and now - seen.end > RETIRED)
    step = HOUR if is_settled and is_told else MINUTE
    turns = (each for each in turning_points(seen, watch.latest_noticed_at) if each >= now)
    return Window(now, min([floor(now, step) + step, *turns]))


def _firing(connection: Connection, scope: Scope) -> list[Alert]:
    return alerts.search(
        connection, app=scope.app, environment=scope.environment, state=AlertState.FIRING
    )


def _has_outlasted(alert: Alert) -> bool:
    """Whether its level was accepted for having lasted so long, and not for a change of checks."""
    lasted = (alert.resolved_at or alert.fired_at) - alert.fired_at
    return alert.state is AlertState.REBASELINED and lasted >= LONGEST_EPISODE * MINUTE
