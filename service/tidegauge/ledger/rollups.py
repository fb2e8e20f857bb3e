"""Counts by minute, hour and day, kept in step with the entries inside their transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Integer,
    Table,
    delete,
    select,
)

from tidegauge.clock import DAY, EPOCH, HOUR, MINUTE, floor
from tidegauge.ledger import latest
from tidegauge.ledger.entry import Entry
from tidegauge.ledger.latest import Place, Sums, Tallies, add_up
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
    spell_timing,
)
from tidegauge.ledger.spending import MILLIONTHS, added_by
from tidegauge.stats.histogram import bin_of
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Key, metadata

V = TypeVar("V")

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
HOLDS_ANY = rollups.c.n > 0  # An emptied row may keep a rounding error in its weights.


def minute_of(moment: datetime) -> int:
    return (moment - EPOCH) // MINUTE


def moment_of(minute: int) -> datetime:
    return EPOCH + minute * MINUTE


def horizon(now: datetime) -> datetime:
    """Before this, only whole hours are kept."""
    return floor(now - MINUTES_KEPT, HOUR)


_Added = tuple[Measure[Any], Mapping[str, int], Mapping[str, float]]


def _added(spelled: Sequence[tuple[Entry, Spelled]]) -> Iterator[_Added]:
    """For each measure, how many these requests add to each key as it is spelled, and any sums."""
    for (shape, is_repeat), n in Counter([(s, entry.repeat) for entry, s in spelled]).items():
        yield PATTERNS, {shape.code: n}, {}
        if is_repeat:
            yield REPEATS, {shape.code: n}, {}
        yield FAILURES, dict.fromkeys(shape.failure_keys, n), {}
        yield TRAITS, dict.fromkeys(shape.trait_keys, n), {}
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
        if keys:
            yield measure, _spelled(measure, Counter(keys)), {}
    for side, tokens in (
        ("input", [e.input_tokens for e in entries if e.input_tokens is not None]),
        ("output", [e.output_tokens for e in entries if e.output_tokens is not None]),
    ):
        if tokens:
            yield TOKENS, {side: len(tokens)}, {side: sum(tokens)}
    counts, sums, timings = added_by(used)
    yield SPENDINGS, _spelled(SPENDINGS, counts), _spelled(SPENDINGS, sums)
    for part, bins in timings.items():
        yield TIMINGS, {spell_timing(at, part): n for at, n in bins.items()}, {}


def _spelled(measure: Measure[K], values: Mapping[K, V]) -> dict[str, V]:
    return {measure.encode(key): value for key, value in values.items()}


class _Cell(Struct, frozen=True):
    """What the requests that are added up together have in common."""

    app: str
    environment: str
    minute: int
    version: str
    segment: str
    weight: float
    sign: int


class Changes:
    """What a transaction adds to the rollups, less what it takes back."""

    def __init__(self) -> None:
        self._cells: defaultdict[_Cell, list[tuple[Entry, Spelled]]] = defaultdict(list)

    def add(self, entry: Entry, spelled: Spelled, sign: int) -> None:
        if entry.is_traffic and entry.time:
            app, environment, minute = entry.app, entry.environment, minute_of(entry.time)
            cell = _Cell(app, environment, minute, entry.version, entry.segment, entry.weight, sign)
            self._cells[cell].append((entry, spelled))

    def write(self, connection: Connection) -> None:
        """The caller must have renewed the streams' stamps, whose locks keep other replicas out."""
        due = self._summed()
        latest.defer(connection, due)
        upsert_rows(connection, rollups, _rows(due), _ADD)

    def _summed(self) -> Sums:
        sums: Sums = defaultdict(dict)
        for cell, spelled in self._cells.items():
            app, environment, minute, version, segment, weight, sign = astuple(cell)
            for measure, counts, amounts in _added(spelled):
                w = sign * weight
                tallies: Tallies = {
                    key: (sign * n, w * n, w * amounts.get(key, weight * n))
                    for key, n in counts.items()
                }
                place = Place(app, environment, measure.name, minute, version, segment)
                add_up(sums[place], tallies)
        return sums


def _rows(sums: Sums) -> list[tuple[Any, ...]]:
    """Each minute's tallies, spread over the grains."""
    spread: defaultdict[tuple[Any, ...], Tallies] = defaultdict(dict)
    for (app, environment, measure, minute, version, segment), tallies in sums.items():
        for grain in GRAINS:
            start = minute - minute % grain
            add_up(spread[app, environment, measure, grain, start, version, segment], tallies)
    return [
        (*group, key, *tally)
        for group, tallies in spread.items()
        for key, tally in tallies.items()
        if any(tally)
    ]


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
