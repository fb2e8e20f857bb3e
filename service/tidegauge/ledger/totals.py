"""Reading the rollups: a long window costs a row a day, and minutes only at its edges."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Literal

from sqlalchemy import Connection, Executable, bindparam, func, select

from tidegauge.clock import HOUR, MINUTE, Window, ceil, floor
from tidegauge.ledger.measures import K, Measure
from tidegauge.ledger.rollups import GRAINS, horizon, minute_of, rollups
from tidegauge.stats.rate import Tally
from tidegauge.traces.assessment import Pattern

Totals = Mapping[K, Tally]
Patterns = Totals[Pattern]
Dimension = Literal["minute", "version", "segment"]


@dataclass(frozen=True, slots=True)
class Scope:
    """Whose requests: always one app in one environment. None means every version or segment."""

    app: str
    environment: str
    version: str | None = None
    segment: str | None = None


def widen(window: Window, now: datetime) -> Window:
    """The window that the rollups can really answer: whole minutes, or whole hours long ago."""

    def grain(moment: datetime) -> timedelta:
        return HOUR if moment < horizon(now) else MINUTE

    return Window(floor(window.start, grain(window.start)), ceil(window.end, grain(window.end)))


def totals(connection: Connection, scope: Scope, window: Window, measure: Measure[K]) -> Totals[K]:
    return totals_by(connection, scope, window, measure).get((), {})


def totals_by(
    connection: Connection,
    scope: Scope,
    window: Window,
    measure: Measure[K],
    *dimensions: Dimension,
    step: timedelta | None = None,
) -> dict[tuple[Any, ...], dict[K, Tally]]:
    """The totals for each combination of `dimensions` that has any.

    By "minute", they are summed over each `step` from the start of the window, which must be
    a multiple of it, and are filed under the step's first minute.
    """
    stride = step // MINUTE if step else 0
    grains = tuple(grain for grain in GRAINS if stride % grain == 0)
    query = _query(dimensions, scope.version is not None, scope.segment is not None)
    found: defaultdict[tuple[Any, ...], dict[K, Tally]] = defaultdict(dict)
    for grain, start, end in _cover(minute_of(window.start), minute_of(window.end), grains):
        parameters = {
            "app": scope.app,
            "environment": scope.environment,
            "version": scope.version,
            "segment": scope.segment,
            "measure": measure.name,
            "grain": grain,
            "start": start,
            "end": end,
            "stride": stride,
        }
        for *group, spelled, n, w, w2 in connection.execute(query, parameters).all():
            sums, key, tally = found[tuple(group)], measure.decode(spelled), Tally(int(n), w, w2)
            sums[key] = sums[key].plus(tally) if key in sums else tally
    return dict(found)


def merge(parts: Iterable[Totals[K]]) -> Totals[K]:
    merged: dict[K, Tally] = {}
    for part in parts:
        for key, tally in part.items():
            merged[key] = merged[key].plus(tally) if key in merged else tally
    return merged


def _cover(start: int, end: int, grains: tuple[int, ...]) -> Iterator[tuple[int, int, int]]:
    """Tile the minutes from `start` to `end` with the coarsest grains that fit."""
    if start >= end:
        return
    finer, grain = grains[:-1], grains[-1]
    first, last = start + -start % grain, end - end % grain
    if first >= last:
        yield from _cover(start, end, finer)
    else:
        yield from _cover(start, first, finer)
        yield grain, first, last
        yield from _cover(last, end, finer)


@cache
def _query(dimensions: tuple[Dimension, ...], by_version: bool, by_segment: bool) -> Executable:
    c = rollups.c
    fixed = ["app", "environment", "measure", "grain"]
    fixed += ["version"] * by_version + ["segment"] * by_segment
    stepped = (c.minute - c.minute % bindparam("stride")).label("step")
    groups = [*(stepped if name == "minute" else c[name] for name in dimensions), c["key"]]
    return (
        select(*groups, func.sum(c.n), func.sum(c.w), func.sum(c.w2))
        .where(*(c[name] == bindparam(name) for name in fixed))
        # A row whose requests were all taken back may keep a rounding error in its weights.
        .where(c.minute >= bindparam("start"), c.minute < bindparam("end"), c.n > 0)
        .group_by(*groups)
    )
