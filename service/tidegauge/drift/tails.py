"""The series `slow` and `costly`: requests beyond the app's own usual 90th percentile.

Each baseline has its own limits, learned from the same minutes as its rate. A limit is a bin of the
rollups' histograms, by the name of their measure: cost for priced requests, and tokens for others.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from tidegauge.drift.counts import Counts, Period, sums
from tidegauge.ledger import latest
from tidegauge.ledger.measures import COSTS, LATENCIES, SIZES, Measure
from tidegauge.ledger.rollups import HOLDS_ANY, rollups
from tidegauge.ledger.totals import Scope, Totals
from tidegauge.rates.definitions import total
from tidegauge.rates.tails import COSTLY, SLOW
from tidegauge.stats.histogram import bin_of, quantile
from tidegauge.stats.rate import Rate, weighted_rate

Limits = Mapping[str, int]

MEASURES: dict[str, Sequence[Measure[int]]] = {SLOW: (LATENCIES,), COSTLY: (COSTS, SIZES)}
_USUAL = 0.9
# Where nearly all requests are alike, one a few percent dearer is no outlier.
_ABOVE_THE_MEDIAN = 1.2
_FEWEST_REQUESTS = 20


class Histograms:
    """An app's requests by minute, segment and bin."""

    def __init__(self, connection: Connection, scope: Scope, period: Period, rate: str) -> None:
        c, self._names = rollups.c, [measure.name for measure in MEASURES[rate]]
        query = select(c.minute, c.segment, c.measure, c["key"], c.n, c.w, c.w2).where(
            c.app == scope.app,
            c.environment == scope.environment,
            c.measure.in_(self._names),
            c.grain == 1,
            c.minute.between(period[0], period[1] - 1),
            HOLDS_ANY,
        )
        stream = {"app": scope.app, "environment": scope.environment}
        waiting: list[Sequence[Any]] = [
            (place.minute, place.segment, place.measure, key, *tally)
            for place, tallies in latest.waiting(connection, stream, MEASURES[rate], period)
            for key, tally in tallies.items()
        ]
        cells: dict[tuple[int, str], int] = {}
        rows = [
            (
                cells.setdefault((minute, segment), len(cells)),
                self._names.index(name),
                int(key),
                *tally,
            )
            for minute, segment, name, key, *tally in [*connection.execute(query), *waiting]
        ]
        table = np.array(rows, np.float64).reshape(-1, 6)
        self._cell, self._measure, self._bin = table[:, :3].T.astype(np.int64)
        self._n, self._w, self._w2 = table[:, 3:].T
        self._minutes = np.array([minute for minute, _ in cells], np.int64)
        self._segments = [segment for _, segment in cells]

    def limits(self, periods: Sequence[Period]) -> dict[str, int]:
        minute = self._minutes[self._cell]
        is_usual = np.zeros(len(minute), bool)
        for start, end in periods:
            is_usual |= (start <= minute) & (minute < end)
        limits = {}
        for number, name in enumerate(self._names):
            rows = is_usual & (self._measure == number)
            if self._n[rows].sum() >= _FEWEST_REQUESTS:
                bins, where = np.unique(self._bin[rows], return_inverse=True)
                weights = dict(zip(bins.tolist(), sums(where, self._w[rows]).tolist(), strict=True))
                median, high = (quantile(weights, share) or 0 for share in (0.5, _USUAL))
                limits[name] = bin_of(max(high, _ABOVE_THE_MEDIAN * median))
        return limits

    def counts(self, limits: Limits) -> Counts:
        """Until there are limits, every request is a trial and none an event."""
        limit = np.array([limits.get(name, np.inf) for name in self._names])[self._measure]
        is_trial = np.isfinite(limit) | (not limits)
        trials, squares, events = (
            sums(self._cell, column)
            for column in (self._w * is_trial, self._w2 * is_trial, self._w * (self._bin > limit))
        )
        # Weights over their typical size give the right rate, and about the right noise.
        typical = np.maximum(squares / np.maximum(trials, 1e-9), 1)
        return Counts.of(self._minutes, self._segments, trials / typical, events / typical)


def share_beyond(limits: Limits, bins: Mapping[str, Totals[int]]) -> Rate:
    """`bins` are the totals of each measure that has a limit."""
    sides = [
        total(
            t
            for name, limit in limits.items()
            for at, t in bins[name].items()
            if (at > limit) is side
        )
        for side in (True, False)
    ]
    return weighted_rate(*sides)
