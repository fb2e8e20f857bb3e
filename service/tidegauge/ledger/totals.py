"""Reading the rollups: a long window costs a row a day, and minutes only at its edges."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, func, select, union_all

from tidegauge.clock import HOUR, MINUTE, Window, ceil, floor
from tidegauge.ledger import latest
from tidegauge.ledger.measures import K, Measure
from tidegauge.ledger.rollups import GRAINS, HOLDS_ANY, horizon, minute_of, rollups
from tidegauge.stats.rate import Tally
from tidegauge.store.bulk import chunks
from tidegauge.store.gathered import Gathered
from tidegauge.traces.assessment import Pattern

Totals = Mapping[K, Tally]
Patterns = Totals[Pattern]
Dimension = Literal["minute", "version", "segment"]
_Groups = dict[tuple[Any, ...], dict[Any, Tally]]

_APPS_A_QUERY = 500
_OF_SCOPE = ("app", "environment", "version", "segment")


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
    return _totals(connection, _named(scope), window, [measure], dimensions, stride)[measure]


class Measured:
    """The totals of several measures, read in one query."""

    def __init__(
        self, connection: Connection, scope: Scope, window: Window, *measures: Measure[Any]
    ) -> None:
        self._found = _totals(connection, _named(scope), window, measures)

    def __getitem__(self, measure: Measure[K]) -> Totals[K]:
        return self._found[measure].get((), {})


def totals_of_apps(
    connection: Connection,
    apps: Sequence[str],
    environment: str,
    window: Window,
    measure: Measure[K],
) -> Totals[K]:
    """Of all the apps together."""
    parts = (
        _totals(connection, {"apps": some, "environment": environment}, window, [measure])
        for some in chunks(apps, _APPS_A_QUERY)
    )
    return merge(each[measure].get((), {}) for each in parts)


def _named(scope: Scope) -> dict[str, str]:
    return {name: value for name in _OF_SCOPE if (value := getattr(scope, name)) is not None}


def _totals(
    connection: Connection,
    named: Mapping[str, object],
    window: Window,
    measures: Sequence[Measure[Any]],
    dimensions: tuple[Dimension, ...] = (),
    stride: int = 0,
) -> dict[Measure[Any], _Groups]:
    grains = tuple(grain for grain in GRAINS if stride % grain == 0)
    minutes = minute_of(window.start), minute_of(window.end)
    tiles = list(_cover(*minutes, grains))
    parameters = {**named, "stride": stride}
    for at, (grain, start, end) in enumerate(tiles):
        parameters |= {f"grain_of_{at}": grain, f"start_of_{at}": start, f"end_of_{at}": end}
    by_name = {measure.name: measure for measure in measures}
    found: dict[Measure[Any], _Groups] = {m: {} for m in measures}
    if not tiles:
        return found
    query = _query(tuple(by_name), dimensions, tuple(named), len(tiles))
    rows = query.rows(connection, parameters)
    for place, tallies in latest.waiting(connection, named, measures, minutes):
        stepped = place._replace(minute=place.minute - place.minute % (stride or 1))
        group = [getattr(stepped, name) for name in dimensions]
        rows += ([place.measure, *group, key, *tally] for key, tally in tallies.items())
    for name, *group, spelled, n, w, w2 in sorted(rows):
        measure, tally = by_name[name], Tally(n, w, w2)
        sums, key = found[measure].setdefault(tuple(group), {}), measure.decode(spelled)
        sums[key] = sums[key].plus(tally) if key in sums else tally
    return {measure: _without_emptied(groups) for measure, groups in found.items()}


def _without_emptied(groups: _Groups) -> _Groups:
    """What waits in `latest` may have taken back all that a key had."""
    held = ((g, {key: t for key, t in sums.items() if t.n > 0}) for g, sums in groups.items())
    return {group: sums for group, sums in held if sums}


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
def _query(
    measures: tuple[str, ...], dimensions: tuple[Dimension, ...], names: tuple[str, ...], tiles: int
) -> Gathered:
    c = rollups.c
    stepped = (c.minute - c.minute % bindparam("stride")).label("step")
    groups = [
        c.measure,
        *(stepped if name == "minute" else c[name] for name in dimensions),
        c["key"],
    ]
    rows = select(*groups, c.n, c.w, c.w2).where(
        *latest.belonging(rollups, names, measures), HOLDS_ANY
    )
    each_tile = (
        rows.where(
            c.grain == bindparam(f"grain_of_{at}"),
            c.minute >= bindparam(f"start_of_{at}"),
            c.minute < bindparam(f"end_of_{at}"),
        )
        for at in range(tiles)
    )
    *keys, n, w, w2 = union_all(*each_tile).subquery().c
    return Gathered(select(*keys, func.sum(n), func.sum(w), func.sum(w2)).group_by(*keys))
