"""Noticing history that arrives for minutes which the detectors have already passed.

A few late requests change only the rates and the training. History is different: without it, the
detectors would learn its incidents as the baseline. So they go over the minutes again.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from tidegauge.clock import Window
from tidegauge.drift.counts import Period
from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.rollups import moment_of, rollups
from tidegauge.ledger.totals import Scope, totals

_FEWEST_REQUESTS = 10
_FEWEST_MINUTES = 3
_LARGE_SHARE = 0.25
_SETTLED = 50  # The last round must have added less than this part of what is late.
_MORE_TO_COME = 10  # Minutes, after some history, in which any late batch is more of it.


@dataclass
class LateHistory:
    """`requests` and `busy_minutes` are what was there, from `start`, when it was evaluated."""

    start: int | None = None
    requests: int = 0
    busy_minutes: int = 0
    late: int = 0  # Requests beyond those, at the last look.
    history_until: int = 0

    @property
    def is_growing(self) -> bool:
        return self.late >= _FEWEST_REQUESTS

    def count(self, connection: Connection, scope: Scope, evaluated: Period) -> None:
        self.start, self.requests, self.busy_minutes, self.late = evaluated[0], 0, 0, 0
        self.add(connection, scope, evaluated)

    def add(self, connection: Connection, scope: Scope, period: Period) -> None:
        self.requests += _requests(connection, scope, period)
        self.busy_minutes += _busy_minutes(connection, scope, period)

    def has_history(
        self, connection: Connection, scope: Scope, evaluated: Period, now: int
    ) -> bool:
        """True once much has come late, or has filled minutes that were empty, and has paused."""
        if self.start != evaluated[0]:
            self.count(connection, scope, evaluated)
            return False
        late = _requests(connection, scope, evaluated) - self.requests
        if late < _FEWEST_REQUESTS:
            return False
        before, self.late = self.late, late
        if late - before > late // _SETTLED:
            return False
        requests, busy_minutes = self.requests, self.busy_minutes
        self.count(connection, scope, evaluated)
        if late >= _LARGE_SHARE * requests or self.busy_minutes - busy_minutes >= _FEWEST_MINUTES:
            self.history_until = now + _MORE_TO_COME
        return now < self.history_until


def _requests(connection: Connection, scope: Scope, period: Period) -> int:
    window = Window(*map(moment_of, period))
    return sum(each.n for each in totals(connection, scope, window, PATTERNS).values())


def _busy_minutes(connection: Connection, scope: Scope, period: Period) -> int:
    c = rollups.c
    query = select(func.count(c.minute.distinct())).where(
        c.minute >= period[0], c.minute < period[1]
    )
    place = {"app": scope.app, "environment": scope.environment, "measure": PATTERNS.name}
    return connection.scalar(query.filter_by(**place, grain=1)) or 0
