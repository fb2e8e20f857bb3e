"""Which figures follow from others that the answer itself states.

Operands are never looked for in the evidence: some pair in a table gives almost any number.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, permutations
from typing import TypeVar

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.figures import prices
from tidegauge.attribution.figures.equations import Side, equations
from tidegauge.attribution.figures.known import Known
from tidegauge.attribution.figures.reading import CENTS, Figure
from tidegauge.attribution.figures.words import EACH

_NEIGHBOURS = 6  # How many operands on each side of a figure may be combined to give it.
_PASSES = 3  # A result may be stated before the steps that lead to it.
_MAX_FIGURES = 1000
_MAX_RESULTS = 200
_MAX_QUANTITY = 1000

_FACTORS = {12, 24, 52, 60, 100, 360, 365, 366, 1000, 1_000_000}
_TIMES = re.compile(r"(?:[×*]|\bx|\btimes|\bmultipl[a-z ]{1,20} by|乘以?)[ (]{0,3}\Z", re.I)
_TIMES_AFTER = re.compile(r"(?: [a-z]{1,8})? ?(?:[×*/÷]|x |times )")
_OVER = re.compile(r"(?:[/÷]|\bdivid[a-z ]{1,20} by|除以)[ (]{0,3}\Z", re.IGNORECASE)
_BASIS_POINTS = re.compile(r" ?(?:basis points?|bps?)\b")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_MONTH_BEFORE = re.compile(rf"{_MONTH} \Z")
_MONTH_AFTER = re.compile(rf" {_MONTH}|[月日]")

Item = TypeVar("Item")


class Working:
    """The arithmetic of one answer. A figure is known here by where it starts."""

    def __init__(
        self, text: str, figures: Sequence[Figure], known: Known, allowance: Allowance
    ) -> None:
        self._text, self._known, self._allowance = text, known, allowance
        if len(figures) > _MAX_FIGURES:
            # Whole lines only, so that no equation is cut short.
            text = text[: figures[_MAX_FIGURES].start].rpartition("\n")[0]
            figures = [figure for figure in figures if figure.end <= len(text)]
        allowance.spend(prices.OPERAND * len(figures) + 4 * prices.CHARACTER * len(text))
        self._figures = [figure for figure in figures if figure.written]
        self._equations = list(equations(text, figures))
        self._sums = [side for sides in self._equations for side in sides if side.calculates]
        self.operands = {figure.start for side in self._sums for figure in side.operands}

    def miscalculated(self) -> Iterator[Figure]:
        """The results that are not what the other side of their equation comes to."""
        for sides in self._equations:
            sums = [side for side in sides if side.calculates]
            results = [steps[-1] for side in sums for steps in side.steps]
            # After its result, an equation may go on to restate it in another unit.
            stated = sides[sides.index(sums[-1]) + 1 :][:1] or sides[:1]
            if results and all(side.exact for side in (*sums, *stated)):
                figure, *others = stated[0].operands
                if not others and not figure.year and not self._is_among(figure, results):
                    yield figure

    def unexplained(self, missing: Sequence[Figure]) -> list[Figure]:
        """Those of the figures that the evidence lacks which no working leads to."""
        self._allowance.spend(prices.FIGURE * len(missing))
        left = [figure for figure in missing if not self._needs_no_working(figure)]
        pending = {figure.start for figure in left}
        for _ in range(_PASSES):
            before = len(pending)
            operands = [f for f in self._figures if f.start not in pending and not f.year]
            for figure in left[:_MAX_RESULTS]:
                if figure.start in pending and self._follows(figure, operands, pending):
                    pending.remove(figure.start)
                    operands.insert(bisect_left(operands, figure.start, key=_start), figure)
            if len(pending) == before:
                break
        return [figure for figure in left if figure.start in pending]

    def is_near_sum(self, start: int, end: int) -> bool:
        """Whether working in symbols begins in this stretch of the answer."""
        at = bisect_left(self._sums, start, key=_first_operand)
        return at < len(self._sums) and _first_operand(self._sums[at]) < end

    def _needs_no_working(self, figure: Figure) -> bool:
        """A constant of a formula, or an operand whose scale is left until the result."""
        if not figure.written:
            return False
        value, reach = figure.written[0], (max(figure.start - 40, 0), figure.start)
        priced = figure.percent or self._text.endswith(tuple("$€£¥"), *reach)
        if _OVER.search(self._text, *reach) and (value in _FACTORS or value in range(13)):
            return True
        leads = figure.start in self.operands and _TIMES_AFTER.match(self._text, figure.end)
        constant = value in _FACTORS or (value == 4 and "quarter" in self._text.lower())
        if constant and (_TIMES.search(self._text, *reach) or (leads and not priced)):
            return True
        if value == 1 and self._text.endswith((":", " to "), *reach) and not figure.measured:
            return True
        in_sum = figure.start in self.operands
        return in_sum and (value in (0, 1) or self._known.has_digits_of(figure))

    def _follows(self, figure: Figure, operands: list[Figure], pending: set[int]) -> bool:
        if not figure.written:
            return False
        self._allowance.spend(prices.RESULT)
        at = bisect_left(self._sums, figure.start, key=_first_operand)
        sound = (side for side in _around(self._sums, at) if _is_sound(side, pending))
        if self._is_among(figure, (v for side in sound for steps in side.steps for v in steps)):
            return True
        near = _around(operands, bisect_left(operands, figure.start, key=_start))
        near = [each for each in near if not self._is_day(each)]
        return self._is_among(figure, _in_prose(figure, near)) or self._is_multiple(figure, near)

    def _is_day(self, figure: Figure) -> bool:
        dated = _MONTH_BEFORE.search(self._text, max(figure.start - 12, 0), figure.start)
        return figure.is_count and bool(dated or _MONTH_AFTER.match(self._text, figure.end))

    def _is_multiple(self, figure: Figure, near: Sequence[Figure]) -> bool:
        """In "4.95 each, so 9.90" the quantity is the one operand that the evidence may supply."""
        for price in near:
            if price.written[0] and is_for_each(self._text, price):
                times = round(figure.written[0] * figure.scale / price.written[0] / price.scale, 6)
                if times % 1 == 0 and times <= _MAX_QUANTITY and times in self._known.amounts:
                    return True
        return False

    def _is_among(self, figure: Figure, results: Iterable[float]) -> bool:
        """Whether a result, in a scale that the evidence uses, rounds to the figure."""
        if not (results := list(results)):  # Then the evidence's headings need not be read.
            return False
        if figure.percent or CENTS.match(self._text, figure.end):
            factors = {1.0, 100.0}
        elif _BASIS_POINTS.match(self._text, figure.end):
            factors = {100.0, 10_000.0}
        else:
            stated = self._known.scales_for(figure)
            factors = {scale / figure.scale for scale in (1, *stated)}
            if not stated or figure.scale in self._known.own_scales:
                factors.add(1)
        # Decimals are often cut short instead of rounded.
        margin = figure.place * (0.99 if figure.place < 1 else 0.500001)
        return any(
            abs(abs(result) * factor - written) <= margin
            for result in results
            for factor in factors
            for written in figure.written
        )


def is_for_each(text: str, figure: Figure) -> bool:
    return EACH.search(text, max(figure.start - 30, 0), figure.end + 20) is not None


def _start(figure: Figure) -> int:
    return figure.start


def _first_operand(side: Side) -> int:
    return side.operands[0].start


def _around(items: Sequence[Item], at: int) -> Sequence[Item]:
    return items[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]


def _is_sound(side: Side, pending: set[int]) -> bool:
    return pending.isdisjoint(figure.start for figure in side.operands)


def _in_prose(figure: Figure, near: Sequence[Figure]) -> Iterator[float]:
    """What one step gives, of the kind that the figure is, when the operation is not spelled."""
    for reading in {0, -1}:
        amounts = [f.written[reading] * f.scale for f in near if not f.percent]
        rates = [f.written[reading] / 100 for f in near if f.percent]
        pairs = [(a, b) for a, b in permutations(dict.fromkeys(amounts), 2) if b]
        if figure.percent:
            yield from (amount for amount in amounts if amount % 1)
            yield from (a / b + shift for a, b in pairs for shift in (0, -1, 1))
            # Under a heading that says %, the operands may have no sign of their own.
            yield from _added([amount for amount in amounts if amount <= 100] * (not rates))
            yield from (share * 100 for share in _added(rates))
            yield from (100 - share * 100 for share in rates)
            continue
        yield from _added(amounts)
        yield from (result for a, b in pairs for result in (a * b, a / b))
        yield from (a * share for a in amounts for r in rates for share in (r, 1 + r, 1 - r))
        if figure.scale == 1:
            yield from _added([f.written[reading] for f in near if f.percent or f.scale != 1])
            yield from (a / b - 1 for a, b in pairs if figure.place < 0.1)


def _added(values: Sequence[float]) -> Iterator[float]:
    """Each value, sums, differences and means of two, and sums and means of a run."""
    for first, a in enumerate(values):
        for b in values[first + 1 :]:
            yield from (a + b, a - b, (a + b) / 2, (a - b) / 2)
        for count, total in enumerate(accumulate(values[first:]), 1):
            yield from (total, total / count, 2 * a - total)
