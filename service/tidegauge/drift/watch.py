"""All the detectors of one app in one environment, kept up with its traces' own time."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from pydantic import TypeAdapter
from sqlalchemy import Column, Connection, Integer, Table, insert, select, update

from tidegauge.clock import EPOCH, MINUTE, Window, ceil
from tidegauge.config.apps import DriftSettings
from tidegauge.drift.baseline import DAY
from tidegauge.drift.counts import Period
from tidegauge.drift.detector import TRAINING, Detector
from tidegauge.drift.late_history import LateHistory
from tidegauge.drift.series import SERIES, EventWeight, Minutes, tolerance_of
from tidegauge.drift.tails import Histograms
from tidegauge.ledger.measures import TRAITS, About
from tidegauge.ledger.rollups import horizon, minute_of, moment_of
from tidegauge.ledger.totals import Scope, totals, totals_by
from tidegauge.rates.traffic import requests_by
from tidegauge.store.gathered import Gathered
from tidegauge.store.schema import Json, Key, metadata

_STALE = 10  # Minutes.

watches = Table(
    "watches",
    metadata,
    Column("app", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("state", Json, nullable=False),
)


class Progress(Enum):
    NONE = auto()
    NOTED = auto()  # Its state changed, but it evaluated no minute.
    ADVANCED = auto()
    REPLAYED = auto()  # It began again from its first minute, so all its episodes are new.


@dataclass
class Watch:
    began: int = 0
    minute: int = 0  # The first that has not been evaluated.
    checks: str | None = None
    detectors: dict[str, Detector] = field(default_factory=dict)
    weights: dict[str, EventWeight] = field(default_factory=dict)
    revision: int = 0
    late_history: LateHistory = field(default_factory=LateHistory)
    latest: int = 0  # The minute of the app's latest request,
    latest_noticed_at: datetime = EPOCH  # and when that first showed.
    accepted_from: int = 0  # The onset of the last level that was accepted.
    accepted: dict[str, float] = field(default_factory=dict)  # Levels that are no outage.

    @property
    def is_firing(self) -> bool:
        return any(detector.firing for detector in self.detectors.values())

    def catch_up(
        self,
        connection: Connection,
        scope: Scope,
        seen: Window,
        settings: DriftSettings,
        now: datetime,
    ) -> Progress:
        """Evaluate the minutes that ended over a minute ago.

        `seen` is from the app's first request to its last. The watch waits at the last for about
        a day, so that a backlog which arrives late is still evaluated.
        """
        before = replace(self, late_history=replace(self.late_history))
        current, latest = minute_of(now), minute_of(seen.end)
        first = max(minute_of(max(seen.start, horizon(now))), self.accepted_from)
        if latest != self.latest:
            self.latest, self.latest_noticed_at = latest, now
            if current - latest > _STALE:  # An import is under way, and its incidents may be over.
                return Progress.NOTED
        # Whole days, so that the count starts afresh once a day and not once an hour.
        counted_from = minute_of(ceil(horizon(now), timedelta(days=1)))
        is_replay = not self.detectors or self.late_history.has_history(
            connection, scope, (counted_from, self.minute), current
        )
        if is_replay:
            self._begin(first)
            self.late_history.count(connection, scope, (counted_from, first))
        given_up = current - DAY
        if not self.is_firing:
            given_up -= given_up % 60  # Or an app that is gone would be saved again every minute.
        until = max(min(current - 1, latest + 1), given_up)
        if until <= self.minute:
            return (
                Progress.REPLAYED
                if is_replay
                else Progress.NONE
                if self == before
                else Progress.NOTED
            )
        self.late_history.add(connection, scope, (max(self.minute, counted_from), until))
        self._advance(connection, scope, (first, until), settings)
        return Progress.REPLAYED if is_replay else Progress.ADVANCED

    def accept(self, names: Collection[str], onset: datetime) -> None:
        """Take the level of these series since the onset for their usual one."""
        self.accepted_from = minute_of(onset)
        for name in self.detectors.keys() & names:
            self.detectors[name].accept(self.accepted_from)

    def _begin(self, first: int) -> None:
        """A pinned baseline stays."""
        self.began, self.minute, self.checks = first, first, None
        for series in SERIES:
            old = self.detectors.get(series.name, Detector(first))
            if not (old.pinned and old.baseline):
                self.detectors[series.name] = Detector(first, pinned=old.pinned)
        self.weights = {}

    def _advance(
        self, connection: Connection, scope: Scope, known: Period, settings: DriftSettings
    ) -> None:
        until = known[1]
        self._follow_checks(connection, scope, known)
        start = min(self.detectors[series.name].needs(until) for series in SERIES)
        minutes = Minutes(connection, scope, (start, until))
        for series in SERIES:
            if start < self.minute or series.name not in self.weights:
                self.weights[series.name] = EventWeight()
            detector = self.detectors[series.name]
            oldest = self.minute - 2 * TRAINING
            detector.episodes = [e for e in detector.episodes if (e.ended or until) > oldest]
            twins = (each for each in SERIES if each.rate == series.rate and each != series)
            opposite = [e for twin in twins for e in self.detectors[twin.name].episodes]
            counts = (
                Histograms(connection, scope, (detector.needs(until), until), series.rate)
                if series.is_tail
                else minutes.counts(series, self.weights[series.name])
            )
            detector.advance(counts, until, settings, opposite, tolerance_of(series.name, settings))
        self.minute = until

    def _follow_checks(self, connection: Connection, scope: Scope, known: Period) -> None:
        """Rates under other checks are other rates, so learning starts where those ended."""
        new = totals(connection, scope, window_of((self.minute, known[1])), TRAITS)
        if requests_by(About.CHECKS, new).keys() <= {self.checks}:
            return
        by_minute = totals_by(connection, scope, window_of(known), TRAITS, "minute", step=MINUTE)
        counted = {
            minute: requests_by(About.CHECKS, traits) for (minute,), traits in by_minute.items()
        }
        commonest = {minute: max(n, key=n.__getitem__) for minute, n in counted.items()}
        latest = commonest[max(commonest)]
        others = [minute + 1 for minute, checks in commonest.items() if checks != latest]
        if latest != self.checks and (others or self.checks):
            for series in SERIES:
                if not series.is_tail:
                    self.detectors[series.name].learn_again(max(others, default=min(commonest)))
        self.checks = latest


_STATE = TypeAdapter(Watch)
_REVISIONS = Gathered(select(watches.c.app, watches.c.environment, watches.c.revision))


def window_of(period: Period) -> Window:
    return Window(moment_of(period[0]), moment_of(period[1]))


def load(connection: Connection, scope: Scope) -> Watch:
    stored = connection.scalar(
        select(watches.c.state).filter_by(app=scope.app, environment=scope.environment)
    )
    watch = _STATE.validate_python(stored or {})
    for series in SERIES if watch.detectors else ():  # An earlier release watched fewer.
        watch.detectors.setdefault(series.name, Detector(watch.minute))
    return watch


def revisions(connection: Connection) -> dict[Scope, int]:
    """An app's changes with its watch, and with any of its alerts."""
    return {Scope(app, place): revision for app, place, revision in _REVISIONS.rows(connection)}


def save(connection: Connection, scope: Scope, watch: Watch) -> bool:
    """False, with nothing written, if it was saved by someone else since it was loaded."""
    key = {"app": scope.app, "environment": scope.environment}
    revision = watch.revision + 1
    row = {"revision": revision, "state": _STATE.dump_python(watch) | {"revision": revision}}
    stored = connection.scalar(select(watches.c.revision).filter_by(**key).with_for_update())
    if (stored or 0) != watch.revision:
        return False
    statement = update(watches).filter_by(**key) if stored else insert(watches).values(key)
    connection.execute(statement.values(row))
    return True
