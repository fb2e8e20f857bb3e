"""Counts by minute, hour and day, kept in step with the entries inside their transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Double, Integer, Table, delete, select

from tidegauge.clock import DAY, EPOCH, HOUR, MINUTE, floor
from tidegauge.ledger.entry import Entry
from tidegauge.ledger.measures import (
    COSTS,
    FAILURES,
    LATENCIES,
    MEASURES,
    PATTERNS,
    RATINGS,
    REPEATS,
    SCORES,
    SIZES,
    SPENDINGS,
    TIMINGS,
    TOKENS,
    TRAITS,
    Measure,
    Score,
    Spelled,
    Timing,
)
from tidegauge.ledger.spending import MILLIONTHS, added_by
from tidegauge.stats.histogram import bin_of
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Key, metadata

GRAINS = (1, 60, 1440)  # In minutes.
MINUTES_KEPT = 14 * DAY


rollups = Table(
    "rollups",
    metadata,
    Column("app", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("measure", Key, primary_key=True),
    Column("grain", Integer, primary_key=True),
    Column("minute", Integer, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("segment", Key, primary_key=True),
    Column("key", Key, primary_key=True),
    Column("n", BigInteger, nullable=False),
    Column("w", Double, nullable=False),
    Column("w2", Double, nullable=False),
    sqlite_with_rowid=False,
)
_ADD = ", ".join(f"{name} = rollups.{name} + excluded.{name}" for name in ("n", "w", "w2"))


def minute_of(moment: datetime) -> int:
    return (moment - EPOCH) // MINUTE


def moment_of(minute: int) -> datetime:
    return EPOCH + minute * MINUTE


def horizon(now: datetime) -> datetime:
    """Before this, only whole hours are kept."""
    return floor(now - MINUTES_KEPT, HOUR)


_Added = tuple[Measure[Any], str, int, float | None]


def _added(spelled: Sequence[tuple[Entry, Spelled]]) -> Iterator[_Added]:
    """Each key that these requests add to, as it is spelled, with a number and any sum."""
    for (shape, is_repeat), n in Counter([(s, entry.repeat) for entry, s in spelled]).items():
        yield PATTERNS, shape.code, n, None
        if is_repeat:
            yield REPEATS, shape.code, n, None
        yield from ((FAILURES, key, n, None) for key in shape.failure_keys)
        yield from ((TRAITS, key, n, None) for key in shape.trait_keys)
    entries = [entry for entry, _ in spelled]
    used = [each for each in entries if each.uses]
    counted: dict[Measure[Any], list[Any]] = {
        LATENCIES: [bin_of(e.latency_ms) for e in entries if e.latency_ms is not None],
        RATINGS: [e.satisfied for e in entries if e.satisfied is not None],
        SCORES: [Score(*each) for e in entries if e.scores for each in e.scores.items()],
        COSTS: [bin_of(e.cost * MILLIONTHS) for e in used if e.cost is not None],
        SIZES: [bin_of(e.tokens) for e in used if e.cost is None and e.tokens is not None],
    }
    for measure, keys in counted.items():
        yield from ((measure, measure.encode(key), n, None) for key, n in Counter(keys).items())
    for side, tokens in (
        ("input", [e.input_tokens for e in entries if e.input_tokens is not None]),
        ("output", [e.output_tokens for e in entries if e.output_tokens is not None]),
    ):
        if tokens:
            yield TOKENS, side, len(tokens), sum(tokens)
    counts, sums = added_by(used)
    for key, n in counts.items():
        if isinstance(key, Timing):
            yield TIMINGS, TIMINGS.encode(key), n, None
        else:
            yield SPENDINGS, SPENDINGS.encode(key), n, sums.get(key)


class Changes:
    """What a transaction adds to the rollups, less what it takes back."""

    def __init__(self) -> None:
        self._cells: defaultdict[tuple[Any, ...], list[tuple[Entry, Spelled]]] = defaultdict(list)

    def add(self, entry: Entry, spelled: Spelled, sign: int) -> None:
        if entry.is_traffic and entry.time:
            place = entry.app, entry.environment, entry.version, entry.segment
            self._cells[place, minute_of(entry.time), entry.weight, sign].append((entry, spelled))

    def write(self, connection: Connection) -> None:
        sums: defaultdict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0.0, 0.0])
        for (place, minute, weight, sign), spelled in self._cells.items():
            app, environment, version, segment = place
            starts = [(grain, minute - minute % grain) for grain in GRAINS]
            for measure, key, n, amount in _added(spelled):
                w2 = weight * (n * weight if amount is None else amount)
                for grain, start in starts:
                    row = sums[app, environment, measure.name, grain, start, version, segment, key]
                    row[0] += sign * n
                    row[1] += sign * n * weight
                    row[2] += sign * w2
        rows = [(*key, *row) for key, row in sums.items() if any(row)]
        upsert_rows(connection, rollups, rows, _ADD)


def compact(connection: Connection, app: str, environment: str, now: datetime) -> bool:
    """Drop the oldest day of minutes that is past the horizon. Returns whether there was one."""
    c, end, dropped = rollups.c, minute_of(horizon(now)), False
    for measure in MEASURES:
        old = c.app == app, c.environment == environment, c.measure == measure.name, c.grain == 1
        oldest = connection.scalar(select(c.minute).where(*old).order_by(c.minute).limit(1))
        if oldest is not None and oldest < end:
            connection.execute(delete(rollups).where(*old, c.minute < min(oldest + 1440, end)))
            dropped = True
    return dropped
