"""The two latest minutes of the measures that have hundreds of keys.

Every batch adds to most of those keys. So they wait here, all in one row, until a write for another
minute spreads them over the rollups' minutes, hours and days.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Integer,
    Table,
    bindparam,
    delete,
    literal,
    or_,
    select,
)

from tidegauge.ledger.measures import COSTS, LATENCIES, SIZES, SPENDINGS, TIMINGS, Measure
from tidegauge.store.among import among, as_array
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.direct import Direct
from tidegauge.store.gathered import Gathered
from tidegauge.store.schema import Json, Key, metadata

DEFERRED = (SPENDINGS, TIMINGS, LATENCIES, COSTS, SIZES)
MOST_KEYS = 2_000
_DEFERRED_NAMES = {measure.name for measure in DEFERRED}

# For each key, the rollups' `n`, `w` and `w2`. They are negative for a request that was taken back
# after its minute had been spread.
Tallies = dict[str, Sequence[float]]


class Place(NamedTuple):
    app: str
    environment: str
    measure: str
    minute: int
    version: str
    segment: str

    @property
    def stream(self) -> tuple[str, str]:
        return self.app, self.environment


Sums = defaultdict[Place, Tallies]

latest = Table(
    "latest_rollups",
    metadata,
    *(Column(n, Integer if n == "minute" else Key, primary_key=True) for n in Place._fields),
    Column("tallies", Json, nullable=False),
)
_c = latest.c
_NAMES = ("app", "version", "segment")
_NEAR = Direct(
    select(latest).where(
        *(among(_c[name], name) for name in _NAMES), _c.minute >= bindparam("first")
    )
)
_TAKE_PASSED = (
    delete(latest)
    .where(
        _c.app == bindparam("own_app"),
        _c.environment == bindparam("own_environment"),
        or_(_c.minute < bindparam("first"), _c.minute > bindparam("last")),
    )
    .returning(latest)
)


def add_up(sums: Tallies, more: Tallies) -> None:
    if not sums:
        sums.update(more)
        return
    for key, tally in more.items():
        old = sums.get(key)
        sums[key] = (old[0] + tally[0], old[1] + tally[1], old[2] + tally[2]) if old else tally


def defer(connection: Connection, due: Sums) -> None:
    """Take from `due` what can wait here, and give it what has waited long enough."""
    changed = [p for p in due if p.measure in _DEFERRED_NAMES and any(map(any, due[p].values()))]
    last = {place.stream: place.minute for place in sorted(changed, key=attrgetter("minute"))}
    recent = {place: due.pop(place) for place in changed if place.minute >= last[place.stream] - 1}
    # An older minute may take back what still waits here. Otherwise nothing needs spreading while
    # this connection writes only the minutes that it wrote last time. A spreading that was rolled
    # back is only put off, since readers add whatever waits.
    with_older = {place.stream for place in changed if place not in recent}
    spread_at: dict[tuple[str, str], int] = connection.info.setdefault(__name__, {})
    for stream, minute in sorted(last.items()):
        if stream in with_older or spread_at.get(stream) != minute:
            for place, tallies in _take_passed(connection, stream, minute):
                add_up(due[place], tallies)
            spread_at[stream] = minute
    for place, tallies in _add(connection, recent):
        add_up(due[place], tallies)


def _add(connection: Connection, added: Mapping[Place, Tallies]) -> list[tuple[Place, Tallies]]:
    """Returns the rows that grew too large to be rewritten in every commit, and were emptied."""
    if not added:
        return []
    names = {name: as_array({getattr(place, name) for place in added}) for name in _NAMES}
    near = _NEAR.rows(connection, **names, first=min(place.minute for place in added))
    stored = {place: orjson.loads(text) for place, text in map(_parted, near) if place in added}
    for place, tallies in added.items():
        add_up(stored.setdefault(place, {}), tallies)
    large = [(place, stored.pop(place)) for place in added if len(stored[place]) > MOST_KEYS]
    upsert_rows(connection, latest, [(*place, stored.get(place, {})) for place in added])
    return large


def _take_passed(
    connection: Connection, stream: tuple[str, str], last: int
) -> Iterator[tuple[Place, Tallies]]:
    """Remove and return all but the minute `last` and the one before."""
    kept = {"own_app": stream[0], "own_environment": stream[1], "first": last - 1, "last": last}
    return map(_parted, connection.execute(_TAKE_PASSED, kept).all())


def waiting(
    connection: Connection,
    whose: Mapping[str, object],
    measures: Collection[Measure[Any]],
    minutes: tuple[int, int],
) -> Iterator[tuple[Place, Tallies]]:
    """From the first minute up to the second. `whose` gives columns' values, or several `apps`.

    Ask in the snapshot in which the rollups are read, or a minute may move between the two.
    """
    if not (names := tuple(each.name for each in measures if each in DEFERRED)):
        return iter(())
    wanted = {**whose, "start": minutes[0], "end": minutes[1]}
    return map(_parted, _waiting(names, tuple(whose)).rows(connection, wanted))


@cache
def _waiting(measures: tuple[str, ...], whose: tuple[str, ...]) -> Gathered:
    during = _c.minute >= bindparam("start"), _c.minute < bindparam("end")
    return Gathered(select(latest).where(*belonging(latest, whose, measures), *during))


def belonging(
    table: Table, whose: Sequence[str], measures: Sequence[str]
) -> list[ColumnElement[bool]]:
    """Conditions for these measures, with a parameter for each name in `whose`."""
    c = table.c
    own = [
        c.app.in_(bindparam(name, expanding=True)) if name == "apps" else c[name] == bindparam(name)
        for name in whose
    ]
    return [*own, c.measure.in_([literal(name) for name in measures])]


def _parted(row: Sequence[Any]) -> tuple[Place, Any]:
    return Place._make(row[:-1]), row[-1]
