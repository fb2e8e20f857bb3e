"""Replaying the detector over a table of counts, or over an app's stored minutes."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from sqlalchemy import Connection

from tidegauge.config.apps import DriftSettings
from tidegauge.drift.baseline import STRICT, Tolerance
from tidegauge.drift.counts import Counts
from tidegauge.drift.detector import Detector
from tidegauge.drift.series import SERIES, EventWeight, Minutes, tolerance_of
from tidegauge.errors import InputError
from tidegauge.files.table import Row, read_table
from tidegauge.files.times import date_orders
from tidegauge.ledger.rollups import minute_of, moment_of
from tidegauge.ledger.totals import Scope
from tidegauge.vocabulary import AlertState

UNNAMED = "all"


@dataclass(frozen=True)
class PastAlert:
    series: str
    onset: datetime
    fired_at: datetime
    resolved_at: datetime | None
    state: AlertState


@dataclass(frozen=True)
class Replayed:
    series: str
    start: datetime
    end: datetime
    watched: bool  # False if it was too short to get past learning.


@dataclass(frozen=True)
class Backtest:
    alerts: list[PastAlert]
    series: list[Replayed]


def replay(
    counts: Counts, settings: DriftSettings, *, pinned: bool = False, tolerance: Tolerance = STRICT
) -> Detector:
    detector = Detector(int(counts.minute[0]), pinned=pinned)
    detector.advance(counts, int(counts.minute[-1]) + 1, settings, tolerance=tolerance)
    return detector


def backtest(series: Mapping[str, Counts], settings: DriftSettings, *, pinned: bool) -> Backtest:
    alerts, replayed = [], []
    for name, counts in series.items():
        if not counts:
            continue
        detector = replay(counts, settings, pinned=pinned, tolerance=tolerance_of(name, settings))
        start, end = moment_of(int(counts.minute[0])), moment_of(detector.minute)
        replayed.append(Replayed(name, start, end, detector.baseline is not None))
        for each in detector.episodes:
            ended = None if each.ended is None else moment_of(each.ended)
            alerts.append(
                PastAlert(name, moment_of(each.onset), moment_of(each.fired), ended, each.state)
            )
    if not replayed:
        raise InputError("there are no trials to replay", "no_data")
    return Backtest(sorted(alerts, key=lambda alert: (alert.fired_at, alert.series)), replayed)


def read_counts(stream: BinaryIO) -> dict[str, Counts]:
    """Rows may be in any order. Those of one series, minute and segment add up."""
    found: defaultdict[str, list[tuple[str, str, int, int]]] = defaultdict(list)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    first_at: dict[str, Row] = {}
    for row in read_table(stream, ("time", "trials", "events"), ("series", "segment")):
        trials, events, time = row.count("trials"), row.count("events"), row.cells["time"]
        if events > trials:
            raise InputError(f"line {row.line}: {events} events are more than {trials} trials")
        time = first_at.setdefault(time, row).cells["time"]  # One string for all rows of a time.
        found[row.name("series")].append((time, row.name("segment"), trials, events))
        spellings[row.name("series")][row.cells["series"] or UNNAMED] += 1
    orders = date_orders((row.line, time) for time, row in first_at.items())
    minutes = {time: minute_of(row.time("time", orders)) for time, row in first_at.items()}
    counts = {}
    for name, rows in found.items():
        times, *others = zip(*rows, strict=True)
        spelling = spellings[name].most_common(1)[0][0]
        counts[spelling] = Counts.of([minutes[time] for time in times], *others)
    return counts


def stored_counts(connection: Connection, scope: Scope, now: datetime) -> dict[str, Counts]:
    minutes = Minutes(connection, scope, (0, minute_of(now)))
    return {
        series.name: minutes.counts(series, EventWeight())
        for series in SERIES
        if not series.is_tail
    }
