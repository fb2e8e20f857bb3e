"""Rates over time: the same rates, for each step of a window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from tidegauge.clock import DAY, HOUR, MINUTE, Window, ceil, floor, spell_duration
from tidegauge.errors import InputError
from tidegauge.ledger.measures import Measure
from tidegauge.ledger.rollups import horizon, minute_of
from tidegauge.ledger.totals import Scope, totals_by
from tidegauge.stats.rate import Rate

POINT_LIMIT = 1500
_STEPS = (
    *(n * MINUTE for n in (1, 2, 5, 10, 30)),
    HOUR,
    6 * HOUR,
    DAY,
    7 * DAY,
    30 * DAY,
)


@dataclass(frozen=True)
class Point:
    start: datetime
    end: datetime
    rates: dict[str, Rate]


def align(
    window: Window, step: timedelta | None, now: datetime, most: int = 120
) -> tuple[Window, timedelta]:
    """The step and window that can really be used. By default, at `most` so many steps."""
    finest = HOUR if window.start < horizon(now) else MINUTE
    wanted = step or next((s for s in _STEPS if window.length / s <= most), 365 * DAY)
    step = wanted + -wanted % finest
    aligned = Window(floor(window.start, step), ceil(window.end, step))
    if aligned.length / step > POINT_LIMIT:
        raise InputError(
            f"a step of {spell_duration(step)} makes more than {POINT_LIMIT} points",
            "too_many_points",
        )
    return aligned, step


def points(
    connection: Connection,
    scope: Scope,
    window: Window,
    step: timedelta,
    measures: Sequence[Measure[Any]],
    rates: Callable[..., dict[str, Rate]],
) -> list[Point]:
    """`rates` takes the totals of each of the `measures`. A step with no data is undefined."""
    found = [totals_by(connection, scope, window, each, "minute", step=step) for each in measures]
    starts = (window.start + index * step for index in range(window.length // step))
    return [
        Point(start, start + step, rates(*(each.get((minute_of(start),), {}) for each in found)))
        for start in starts
    ]
