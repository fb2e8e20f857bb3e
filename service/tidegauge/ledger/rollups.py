"""Counts by minute, hour and day, kept in step with the entries inside their transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterator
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
    K,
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


class _Cell:
    """The net change to one minute of one version and segment, for requests of one weight."""

    def __init__(self) -> None:
        self.shapes: Counter[tuple[Spelled, bool]] = Counter()
        self.keys: Counter[tuple[Measure[Any], Any]] = Counter()
        self.sums: defaultdict[tuple[Measure[Any], Any], float] = defaultdict(float)

    def add(self, entry: Entry, spelled: Spelled, sign: int) -> None:
        keys = self.keys
        self.shapes[spelled, bool(entry.repeat)] += sign
        if entry.latency_ms is not None:
            keys[LATENCIES, bin_of(entry.latency_ms)] += sign
        for side, tokens in (("input", entry.input_tokens), ("output", entry.output_tokens)):
            if tokens is not None:
                self._add_to_sum(TOKENS, side, tokens, sign)
        if entry.satisfied is not None:
            keys[RATINGS, entry.satisfied] += sign
        for name, passed in (entry.scores or {}).items():
            keys[SCORES, Score(name, passed)] += sign
        if entry.uses:
            self._add_usage(entry, sign)

    def _add_usage(self, entry: Entry, sign: int) -> None:
        added = added_by(entry)
        for key, count in added.counts.items():
            self.keys[TIMINGS if isinstance(key, Timing) else SPENDINGS, key] += sign * count
        for key, amount in added.sums.items():
            self._add_to_sum(SPENDINGS, key, amount, sign)
        if entry.cost is not None:
            self.keys[COSTS, bin_of(entry.cost * MILLIONTHS)] += sign
        elif entry.tokens is not None:
            self.keys[SIZES, bin_of(entry.tokens)] += sign

    def _add_to_sum(self, measure: Measure[K], key: K, amount: float, sign: int) -> None:
        self.keys[measure, key] += sign
        self.sums[measure, key] += sign * amount

    def amounts(self) -> Iterator[tuple[Measure[Any], str, int, float | None]]:
        """Each key as it is spelled, its change in number, and in its sum if it has one."""
        for (spelled, is_repeat), n in self.shapes.items():
            yield PATTERNS, spelled.code, n, None
            if is_repeat:
                yield REPEATS, spelled.code, n, None
            yield from ((FAILURES, key, n, None) for key in spelled.failure_keys)
            yield from ((TRAITS, key, n, None) for key in spelled.trait_keys)
        for (measure, key), n in self.keys.items():
            yield measure, measure.encode(key), n, self.sums.get((measure, key))


class Changes:
    """What a transaction adds to the rollups, less what it takes back."""

    def __init__(self) -> None:
        self._cells: defaultdict[tuple[str, str, int, str, str, float], _Cell] = defaultdict(_Cell)

    def add(self, entry: Entry, spelled: Spelled, sign: int) -> None:
        if entry.is_traffic and entry.time:
            minute = minute_of(entry.time)
            place = entry.app, entry.environment, minute, entry.version, entry.segment, entry.weight
            self._cells[place].add(entry, spelled, sign)

    def write(self, connection: Connection) -> None:
        sums: defaultdict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0.0, 0.0])
        for (app, environment, minute, version, segment, weight), cell in self._cells.items():
            for measure, key, n, amount in cell.amounts():
                w2 = weight * (n * weight if amount is None else amount)
                for grain in GRAINS:
                    start = minute - minute % grain
                    row = sums[app, environment, measure.name, grain, start, version, segment, key]
                    row[0] += n
                    row[1] += n * weight
                    row[2] += w2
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
