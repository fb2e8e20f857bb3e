"""All the detectors of one app in one environment, kept up with its traces' own time."""

from dataclasses import dataclass, field
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import Column, Connection, Integer, Table, insert, select, update

from tidegauge.clock import MINUTE, Window
from tidegauge.config.apps import DriftSettings
from tidegauge.drift.baseline import DAY
from tidegauge.drift.counts import Period
from tidegauge.drift.detector import LEARNING, TRAINING, Detector
from tidegauge.drift.series import SERIES, EventWeight, Minutes, floor_of
from tidegauge.rates.traffic import of_kind
from tidegauge.store.schema import Json, Key, metadata
from tidegauge.traces.rollups import Measure, horizon, minute_of, moment_of
from tidegauge.traces.totals import Scope, totals, totals_by

watches = Table(
    "watches",
    metadata,
    Column("app", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("state", Json, nullable=False),
)


@dataclass
class Watch:
    began: int = 0
    minute: int = 0  # The first that has not been evaluated.
    checks: str | None = None
    backfilled: int = 0  # Requests from before it began, when last counted.
    detectors: dict[str, Detector] = field(default_factory=dict)
    weights: dict[str, EventWeight] = field(default_factory=dict)
    revision: int = 0

    def catch_up(
        self,
        connection: Connection,
        scope: Scope,
        seen: Window,
        settings: DriftSettings,
        now: datetime,
    ) -> bool:
        """Evaluate the minutes that ended over a minute ago. Returns whether anything changed.

        `seen` is from the app's first request to its last. The watch waits at the last for up to
        a day, so that a backlog which arrives late is still evaluated.
        """
        first, current = minute_of(max(seen.start, horizon(now))), minute_of(now)
        until = max(min(current - 1, minute_of(seen.end) + 1), current - DAY)
        if first < self.began and self._is_learning:
            earlier = totals(connection, scope, window_of((first, self.began)), Measure.PATTERN)
            before, self.backfilled = self.backfilled, sum(each.n for each in earlier.values())
            if before != self.backfilled:  # History is still being imported.
                return True
            self.detectors.clear()
        if not self.detectors:
            self.began = self.minute = first
            self.checks, self.backfilled = None, 0
            self.detectors = {series.name: Detector(first) for series in SERIES}
        if until <= self.minute:
            return not self.revision
        self._follow_checks(connection, scope, (first, until))
        start = min(detector.needs(until) for detector in self.detectors.values())
        minutes = Minutes(connection, scope, (start, until))
        for series in SERIES:
            if start < self.minute or series.name not in self.weights:
                self.weights[series.name] = EventWeight()
            detector = self.detectors[series.name]
            oldest = self.minute - 2 * TRAINING
            detector.episodes = [e for e in detector.episodes if (e.ended or until) > oldest]
            twins = (each for each in SERIES if each.rate == series.rate and each != series)
            opposite = [e for twin in twins for e in self.detectors[twin.name].episodes]
            counts = minutes.counts(series, self.weights[series.name])
            detector.advance(counts, until, settings, opposite, floor_of(series.name, settings))
        self.minute = until
        return True

    @property
    def _is_learning(self) -> bool:
        return self.minute - self.began <= LEARNING

    def _follow_checks(self, connection: Connection, scope: Scope, known: Period) -> None:
        """Rates under other checks are other rates, so learning starts where those ended."""
        new = totals(connection, scope, window_of((self.minute, known[1])), Measure.TRAIT)
        if of_kind("checks", new).keys() <= {self.checks}:
            return
        by_minute = totals_by(
            connection, scope, window_of(known), Measure.TRAIT, "minute", step=MINUTE
        )
        counted = {minute: of_kind("checks", traits) for (minute,), traits in by_minute.items()}
        commonest = {minute: max(n, key=n.__getitem__) for minute, n in counted.items()}
        latest = commonest[max(commonest)]
        others = [minute + 1 for minute, checks in commonest.items() if checks != latest]
        if latest != self.checks and (others or self.checks):
            for detector in self.detectors.values():
                detector.learn_again(max(others, default=min(commonest)))
        self.checks = latest


_STATE = TypeAdapter(Watch)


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
