"""Choosing the requests that a judge scores, each with a known probability, within its budget.

A request is a candidate if a hash of its id is under the sample rate. Where the budget cannot pay
for all the new candidates, a random part of them is taken, and weighs that much more.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import groupby
from random import Random
from typing import NamedTuple

from sqlalchemy import Column, Connection, Double, Index, Table, select

from tidegauge.clock import DAY, HOUR, MINUTE, Window, floor
from tidegauge.judges.shadow import judgements
from tidegauge.judges.shadow.versions import Version
from tidegauge.ledger import catalog
from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.rollups import minute_of, moment_of
from tidegauge.ledger.rows import entries
from tidegauge.ledger.search import TraceFilter
from tidegauge.ledger.totals import Scope, totals_by
from tidegauge.rates.definitions import total
from tidegauge.revisits.drawing import ticket
from tidegauge.store.bulk import insert_rows, upsert_rows
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.traces.fields import CLOCK_SKEW

_RESERVE = 0.25  # Of the budget: kept back for the rest of an app's first day.


class Candidate(NamedTuple):
    """`share` is the part of its fellow candidates that was taken; 0 if it was not itself."""

    trace_id: str
    judge: str
    version: str
    environment: str
    time: datetime
    app_version: str
    segment: str
    weight: float  # The sender's.
    sample_rate: float
    share: float = 0.0


candidates = Table(
    "judge_candidates",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("judge", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("environment", Key, nullable=False),
    Column("time", Instant, nullable=False),
    Column("app_version", Key, nullable=False),
    Column("segment", Key, nullable=False),
    Column("weight", Double, nullable=False),
    Column("sample_rate", Double, nullable=False),
    Column("share", Double, nullable=False),
    Index("judge_candidates_by_time", "judge", "version", "time"),
)
# For each minute of the last day, how many requests it had when last searched, and the sample rate
# that it was first searched with. A late trace changes its minute's count.
cursors = Table(
    "judge_cursors",
    metadata,
    Column("judge", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("minutes", Json, nullable=False),
)


@dataclass(frozen=True)
class Budget:
    """In requests that can be judged."""

    daily: float
    left: float

    def share(self, new: int, to_come: float, day_left: float, *, is_first_day: bool) -> float:
        """The part of the new candidates to take, so that the evening gets its due."""
        left = max(self.left, 0.5)  # Never none: a request with no chance cannot be weighed.
        affordable = left * new / (new + to_come)
        if is_first_day:  # One burst is no forecast.
            affordable = max(affordable, left - _RESERVE * self.daily * day_left)
        return min(affordable / new, 1.0)


@dataclass(frozen=True)
class Choice:
    before: list[list[float]] | None
    minutes: list[list[float]]
    candidates: list[Candidate]


def choose(
    connection: Connection, of: Version, scope: Scope, budget: Budget, rng: Random, now: datetime
) -> Choice | None:
    """None if no minute of the last day has changed."""
    before = _cursor(connection, of, scope, lock=False)
    known = {int(minute): (n, rate) for minute, n, rate in before or ()}
    day = Window(Window.trailing(DAY, now).start, now + CLOCK_SKEW + MINUTE)
    by_minute = totals_by(connection, scope, day, PATTERNS, "minute", step=MINUTE)
    counts = {minute: total(each.values()).n for (minute,), each in by_minute.items()}
    rates = {minute: known.get(minute, (0, of.sample_rate))[1] for minute in counts}
    changed = {
        minute: rates[minute] for minute, n in counts.items() if known.get(minute, [0])[0] != n
    }
    if not changed:
        return None
    new = list(_new_candidates(connection, of, scope, changed, now))
    if new:
        last_hour = sum(n for minute, n in counts.items() if minute > minute_of(now - HOUR))
        day_left = 1 - (now - floor(now, DAY)) / DAY
        to_come = of.sample_rate * max(sum(counts.values()), 24 * last_hour) * day_left
        first = min(each.first_seen for each in catalog.known(connection, scope.app))
        share = budget.share(len(new), to_come, day_left, is_first_day=first > now - DAY)
        # Rounded up or down at random, so that each one's chance is exactly the share.
        for index in rng.sample(range(len(new)), math.floor(share * len(new) + rng.random())):
            new[index] = new[index]._replace(share=share)
    return Choice(before, [[minute, n, rates[minute]] for minute, n in counts.items()], new)


def keep(connection: Connection, of: Version, scope: Scope, choice: Choice, now: datetime) -> None:
    if _cursor(connection, of, scope, lock=True) == choice.before:  # Or a replica was quicker.
        row = of.judge, of.version, scope.environment, choice.minutes
        (upsert_rows if choice.before else insert_rows)(connection, cursors, [row])
        insert_rows(connection, candidates, choice.candidates)
        judgements.enqueue(connection, of, (c.trace_id for c in choice.candidates if c.share), now)


def environments(connection: Connection, judge: str, version: str | None = None) -> list[str]:
    """Where it has looked for requests, the latest first."""
    query = select(cursors.c.environment, cursors.c.minutes).filter_by(judge=judge)
    rows = connection.execute(query.filter_by(version=version) if version else query).all()
    latest_first = sorted(rows, key=lambda row: max(row.minutes), reverse=True)
    return list(dict.fromkeys(row.environment for row in latest_first))


def _cursor(
    connection: Connection, of: Version, scope: Scope, *, lock: bool
) -> list[list[float]] | None:
    query = select(cursors.c.minutes).filter_by(environment=scope.environment, **of.key)
    minutes: list[list[float]] | None = connection.scalar(
        query.with_for_update() if lock else query
    )
    return minutes


def _new_candidates(
    connection: Connection, of: Version, scope: Scope, rates: dict[int, float], now: datetime
) -> Iterator[Candidate]:
    c = entries.c
    is_known = select(candidates.c.trace_id).filter_by(trace_id=c.id, **of.key).exists()
    for _, run in groupby(enumerate(sorted(rates)), key=lambda pair: pair[1] - pair[0]):
        minutes = [minute for _, minute in run]
        start, end = moment_of(minutes[0]), moment_of(minutes[-1] + 1)
        among = TraceFilter(**asdict(scope), suite="", start=start, end=end).conditions(now)
        query = select(c.id, c.time, c.version, c.segment, c.weight).where(*among, ~is_known)
        for row in connection.execute(query.execution_options(yield_per=5000)):
            if ticket(of.judge, row.id) < (rate := rates[minute_of(row.time)]) * 2**64:
                place = scope.environment, row.time, row.version, row.segment
                yield Candidate(row.id, of.judge, of.version, *place, row.weight, rate)
