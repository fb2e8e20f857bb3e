"""What the evidence holds: its values, and the scales that its headings state."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from tidegauge.attribution import numerals
from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.alternatives import any_of
from tidegauge.attribution.figures.notation import narrow, plain
from tidegauge.attribution.figures.reading import Figure, Role, Value, figures_in, role_of
from tidegauge.attribution.figures.records import implied_amounts, list_lengths
from tidegauge.attribution.figures.scales import stated_scales
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.spelling import unescaped

_MAX_HITS = 24  # Past this, one reading of the whole evidence is cheaper than more searches.
_HIT_PRICE = 500
_MAX_ROUNDING = 0.05  # 1.4 million is not "1 million".

_MID_NUMBER = re.compile(r"(?<=\d)|(?<=\d[.,:/'’])|(?<=\d{4}-)|(?<=-\d\d-)|(?<=百分之)")
_PERIOD = re.compile(r"(?<![a-z])(?:business |working )?(hour|day|week|month)")
_CALENDAR = re.compile(
    rf"\b(?:({any_of(numerals.ORDINALS)})|({any_of(numerals.MONTHS)})"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?)\b"
)
_IDIOMS: dict[str, tuple[Value, ...]] = {
    "half": (50, 0.5),
    "一半": (50, 0.5),
    "twice": (2,),
    "double": (2,),
    "noon": ("12:00",),
    "midnight": ("0:00",),
    "half an hour": ("1800 s",),
    "半小时": ("1800 s",),
    "半年": ("6 months",),
    "an hour": (1, "3600 s"),
    "a day": (1, "86400 s"),
    "a week": (1, "604800 s"),
    "a month": (1, "2592000 s"),
    "a year": (1, "12 months"),
    "a decade": ("120 months",),
}


def is_copied(numeral: str, evidence: Sequence[str], allowance: Allowance) -> bool:
    """Whether the evidence has this very numeral as an amount, which spares reading all of it."""
    for text in evidence:
        allowance.spend(len(text) + _MAX_HITS * _HIT_PRICE)
        at = text.find(numeral)
        for _ in range(_MAX_HITS):
            if at < 0:
                break
            end = at + len(numeral)
            found = not _MID_NUMBER.match(text, at) and numerals.IN_DIGITS.match(text, at)
            if found and found.end() == end and role_of(text, at, end) is Role.AMOUNT:
                # An escape may hide a scale: 750\u4e07 is 750万.
                return not text.startswith("\\u", end)
            at = text.find(numeral, end)
    return False


class Known:
    """The values of the evidence. The digits of its dates, names and marks support no amount."""

    def __init__(self, evidence: Sequence[str]) -> None:
        self.texts = [narrow(unescaped(plain(text))) for text in evidence]
        self.amounts: set[Value] = set()
        self.own_scales: set[float] = set()
        self._evidence = evidence
        self._parts: set[Value] = set()  # Of dates, names and marks.
        self._unscaled: set[float] = set()  # The 4.3 of "4.3 million".
        bare: set[Value] = set()  # Those that a heading's scale applies to.
        for text in self.texts:
            for figure in figures_in(text):
                self.amounts.update(figure.values)
                (bare if figure.role is Role.AMOUNT else self._parts).update(figure.parts)
                if figure.scale != 1:
                    self.own_scales.add(figure.scale)
                    self._unscaled.update(figure.written)
                elif not figure.percent and not figure.year:
                    bare.update(figure.written)
            self.amounts.update(implied_amounts(text))
            lower = text.lower()
            for idiom in filter(lower.__contains__, _IDIOMS):
                self.amounts.update(_IDIOMS[idiom])
        self.amounts |= bare
        self.numbers, self._bare = _in_order(self.amounts), _in_order(bare)

    def scales_for(self, figure: Figure) -> set[float]:
        """The headings' scales, which are not looked for if the figure is too small for any."""
        return self._scales if figure.scale > 1 or max(figure.written) >= 1000 else set()

    @lazy
    def _labels(self) -> set[Value]:
        """All that supports a figure without a unit."""
        labels = self._parts | self.amounts | self._unscaled
        labels.update(length for text in self._evidence for length in list_lengths(text))
        for text in self.texts:
            for ordinal, month in _CALENDAR.findall(text.lower()):
                labels.add(numerals.ORDINALS.get(ordinal) or numerals.MONTHS[month])
        return labels

    @lazy
    def _scales(self) -> set[float]:
        return {scale for text in self.texts for scale in stated_scales(text)}

    @lazy
    def periods(self) -> set[str]:
        """The units of time that it uses, in prose or in a key such as `eta_days`."""
        found = (unit for text in self.texts for unit in _PERIOD.finditer(text.lower()))
        return {name for unit in found for name in (unit[0], unit[1])}

    def supports(self, figure: Figure) -> bool:
        known = self.amounts if figure.measured else self._labels
        if not known.isdisjoint(figure.values):
            return True
        # 640,90 is a decimal, which the 640 and the 90 of other figures do not make up.
        one_number = figure.values and (figure.measured or figure.place < 1)
        if figure.parts and not one_number and known.issuperset(figure.parts):
            return True
        return not figure.year and any(self._rounds_to(each, figure) for each in figure.written)

    def has_digits_of(self, figure: Figure) -> bool:
        """Whether it is a figure of the evidence with the scale left off, as in working."""
        return figure.scale == 1 and not self._unscaled.isdisjoint(figure.written)

    def is_rounded(self, figure: Figure) -> bool:
        """Whether a scaled figure has digits of its own, as 1.2 billion has for 1,234 million."""
        spelled = (self.amounts, self._unscaled)
        return figure.scale > 1 and all(each.isdisjoint(figure.written) for each in spelled)

    def _rounds_to(self, written: float, figure: Figure) -> bool:
        # Read as 1200, the last digit of 1.200 is a unit.
        margin = (figure.place if written == figure.written[0] else 1) / 2
        if figure.place >= 1:
            margin = min(margin, written * _MAX_ROUNDING)
        value, margin = written * figure.scale, margin * figure.scale
        if _has(self.numbers, value, margin):
            return True
        if figure.percent:
            return _has(self.numbers, value / 100, margin / 100)
        scales = self.scales_for(figure)
        return any(_has(self._bare, value / scale, margin / scale) for scale in scales)


def _in_order(values: set[Value]) -> list[float]:
    return sorted(value for value in values if not isinstance(value, str))


def _has(numbers: list[float], value: float, margin: float) -> bool:
    at = bisect_left(numbers, numerals.exact(value - margin))
    return at < len(numbers) and numbers[at] <= numerals.exact(value + margin)
