"""The series that are watched for every app, and their counts from the rollups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from tidegauge.config.apps import DriftSettings
from tidegauge.drift.baseline import Tolerance
from tidegauge.drift.counts import Counts, Floats, Period, sums
from tidegauge.ledger.measures import PATTERNS, REPEATS
from tidegauge.ledger.rollups import rollups
from tidegauge.ledger.totals import Scope
from tidegauge.rates.definitions import RATES
from tidegauge.rates.tails import COSTLY, SLOW, TAILS
from tidegauge.vocabulary import Layer, Sign, Word

_EVENTS_REMEMBERED = 30


class Direction(Word):
    RISE = "rise"
    FALL = "fall"


class Series(NamedTuple):
    rate: str
    layer: Layer
    direction: Direction = Direction.RISE

    @property
    def name(self) -> str:
        return self.rate if self.direction is Direction.RISE else f"{self.rate}.fall"

    @property
    def is_tail(self) -> bool:
        """Whether it is of time or cost, and not of what the checks found."""
        return self.rate in TAILS


# In the order in which one may cause another.
SERIES = (
    Series("failure.selection", Layer.SELECTION),
    Series(Sign.LOOPING.rate, Layer.SELECTION),
    Series("failure.retrieval", Layer.RETRIEVAL),
    Series("empty_retrieval", Layer.RETRIEVAL),
    Series(Sign.OFF_TOPIC.rate, Layer.RETRIEVAL),
    Series("failure.context", Layer.CONTEXT),
    Series("failure.generation", Layer.GENERATION),
    Series(Sign.UNGROUNDED.rate, Layer.GENERATION),
    Series("failure.tool", Layer.TOOL),
    Series("error", Layer.END_TO_END),
    Series("refusal", Layer.END_TO_END),
    Series("abstention", Layer.END_TO_END),
    Series("failure.end_to_end", Layer.END_TO_END),
    Series(Sign.ASKED_AGAIN.rate, Layer.END_TO_END),
    Series("refusal", Layer.END_TO_END, Direction.FALL),
    Series("abstention", Layer.END_TO_END, Direction.FALL),
    Series(COSTLY, Layer.END_TO_END),
    Series(SLOW, Layer.END_TO_END),
)


def tolerance_of(name: str, settings: DriftSettings) -> Tolerance:
    if name in TAILS:  # Time and cost follow the hour of the day.
        return Tolerance(young_wander=0.12)
    # Some topics are answered in freer words than others, which moves the overlap of words.
    is_of_words = name in (Sign.OFF_TOPIC.rate, Sign.UNGROUNDED.rate)
    return Tolerance(floor=settings.sign_floor if is_of_words else 0)


@dataclass
class EventWeight:
    """How heavy recent events were, relative to all the requests of their minutes.

    Relative, so that it holds through a change of sample rate; and over many events, so that a
    minute's own outcomes hardly decide how much that minute counts.
    """

    total: float = 1e-3
    squares: float = 1e-3

    def follow(self, events: Floats, weights: Floats, squares: Floats) -> Floats:
        """Take in each minute's events, and return the typical weight as of each."""
        typical = []
        kept = (1 - 1 / _EVENTS_REMEMBERED) ** events
        for keep, weight, square in np.column_stack([kept, weights, squares]).tolist():
            self.total, self.squares = self.total * keep + weight, self.squares * keep + square
            typical.append(self.squares / self.total)
        return np.array(typical)


class Minutes:
    """An app's requests by minute, segment and pattern, less each user's repeats."""

    def __init__(self, connection: Connection, scope: Scope, period: Period) -> None:
        c = rollups.c
        query = select(c.minute, c.segment, c["key"], c.measure, c.n, c.w, c.w2).where(
            c.app == scope.app,
            c.environment == scope.environment,
            c.measure.in_([PATTERNS.name, REPEATS.name]),
            c.grain == 1,
            c.minute.between(period[0], period[1] - 1),
            c.n > 0,
        )
        cells: dict[tuple[int, str], int] = {}
        codes: dict[str, int] = {}
        rows: list[Sequence[float]] = []
        for minute, segment, code, measure, *tally in connection.execute(query).all():
            cell = cells.setdefault((minute, segment), len(cells))
            sign = -1 if measure == REPEATS.name else 1
            rows.append((cell, codes.setdefault(code, len(codes)), sign, *tally))
        table = np.array(rows, np.float64).reshape(-1, 6)
        self._cell, self._code = table[:, :2].T.astype(np.int64)
        self._tallies = table[:, 3:].T * table[:, 2]
        self._patterns = [PATTERNS.decode(code) for code in codes]
        self._minutes = [minute for minute, _ in cells]
        self._segments = [segment for _, segment in cells]

    def counts(self, series: Series, weight: EventWeight) -> Counts:
        """Weighted counts over the typical weight of an event: the right rate, and its noise."""
        definition = RATES[series.rate]
        trials = self._tally([definition.is_trial(each) for each in self._patterns])
        events = self._tally([definition.is_event(each) for each in self._patterns])
        seen = np.flatnonzero(trials[0])
        if not len(seen):
            return Counts.of([], [], [], [])
        _, minute = np.unique(np.array(self._minutes)[seen], return_inverse=True)
        _, all_w, all_w2, k, w, w2 = (sums(minute, column[seen]) for column in (*trials, *events))
        usual = all_w2 / all_w
        relative = weight.follow(k, w / usual, w2 / usual**2)
        is_fall = series.direction is Direction.FALL
        # A fall shows as events that are missing, and those cannot say what they would weigh.
        typical = np.maximum(usual * np.maximum(relative, is_fall), 1)[minute]
        counts = Counts.of(
            [self._minutes[cell] for cell in seen],
            [self._segments[cell] for cell in seen],
            trials[1][seen] / typical,
            events[1][seen] / typical,
        )
        return counts.inverted() if is_fall else counts

    def _tally(self, wanted: Sequence[bool]) -> list[Floats]:
        """The requests, weights and squared weights of the wanted patterns in each cell."""
        counted = np.array(wanted, bool)[self._code]
        n, w, w2 = (sums(self._cell, column * counted) for column in self._tallies)
        return [n, w * (n > 0), w2 * (n > 0)]
