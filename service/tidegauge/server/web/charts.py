"""The geometry of a rate over time. Coordinates are percentages, so a chart fits any width."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from tidegauge.clock import DAY, Window
from tidegauge.rates.series import Point
from tidegauge.stats.rate import Rate

_TOPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


class Marker(NamedTuple):
    time: datetime
    label: str
    kind: str


class Column(NamedTuple):
    x: float
    width: float
    point: Point
    rate: Rate


@dataclass(frozen=True)
class Chart:
    name: str
    top: float
    line: str
    band: str
    baseline: float | None
    baseline_y: float | None
    markers: list[tuple[float, Marker]]
    columns: list[Column]
    ticks: list[str]


def chart(
    name: str,
    points: Sequence[Point],
    baseline: float | None = None,
    markers: Iterable[Marker] = (),
) -> Chart | None:
    """None where the rate was never defined. A step with no data is a gap, never a zero."""
    window, width = Window(points[0].start, points[-1].end), 100 / len(points)
    columns = [
        Column(round(i * width, 2), round(width, 2), p, p.rates[name]) for i, p in enumerate(points)
    ]
    defined = [column for column in columns if column.rate.value is not None]
    if not defined:
        return None
    # A thin step's wide interval is cut off at the top, or it would flatten all the rest.
    highs = sorted(column.rate.high or 0 for column in defined)
    needed = max(
        *(column.rate.value or 0 for column in defined), highs[len(highs) // 2], baseline or 0
    )
    top = next((each for each in _TOPS if each >= needed * 1.05), 1.0)

    def y(value: float | None) -> float:
        return round(100 - 100 * min((value or 0) / top, 1), 1)

    def steps(run: Sequence[Column], bound: str) -> list[str]:
        corners = ((x, y(getattr(c.rate, bound))) for c in run for x in (c.x, c.x + c.width))
        return [f"{x:.2f},{height}" for x, height in corners]

    runs = [list(run) for has, run in groupby(columns, lambda c: c.rate.value is not None) if has]
    spelling = "%d %b %H:%M" if window.length > DAY / 2 else "%H:%M"
    return Chart(
        name,
        top,
        line="".join(f"M{' '.join(steps(run, 'value'))}" for run in runs),
        band="".join(f"M{' '.join(steps(run, 'high') + steps(run, 'low')[::-1])}Z" for run in runs),
        baseline=baseline,
        baseline_y=None if baseline is None else y(baseline),
        markers=[
            (round(100 * ((marker.time - window.start) / window.length), 2), marker)
            for marker in markers
            if window.start < marker.time < window.end
        ],
        columns=defined,
        ticks=[f"{window.start + window.length * part:{spelling}}" for part in (0, 0.5, 1)],
    )
