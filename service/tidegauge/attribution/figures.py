"""Whether the figures of an answer are in its evidence, compared by value and not by spelling."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import prod

from tidegauge.attribution import numerals
from tidegauge.attribution.passages import compact, unescaped

# A number, or a tagged value such as "14:30" or "86400 s" that only its own kind can equal.
Value = float | str

# Past these, one reading of the whole evidence is cheaper than more searches of it.
_MAX_SEARCHES = 64
_MAX_HITS = 24
_MAX_ROUNDING = 0.05

_WIDE = re.compile("[０-９Ａ-Ｚａ-ｚ％．＄]|：(?<=\\d.)(?=\\d)")
_RUN = re.compile(r"\d+")
_MID_NUMBER = re.compile(r"(?<=\d)|(?<=\d[.,:/'’])|(?<=\d{4}-)|(?<=-\d\d-)|(?<=百分之)")
_PERCENT = re.compile(r" ?(?:%|per ?cent)", re.IGNORECASE)
_RANGE_SCALE = re.compile(rf" ?(?:[-–~到至]|to|and) ?\$?[\d.]{{1,9}}+({numerals.SCALE})")
_HEDGE = re.compile(
    r"(?:about|around|approximately|roughly|nearly|almost|over|than|~|约|近|超过)\W{0,2}\Z", re.I
)
_HAN_MINUTES = re.compile(r"[点时](?:(\d\d?)|(半))?")
_AFTERNOON = re.compile(r"(?:下午|晚上|傍晚) ?\Z")
_CALENDAR = re.compile(
    rf"\b(?:({'|'.join(numerals.ORDINALS)})|({'|'.join(numerals.MONTHS)})"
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
_DURATIONS = (
    (re.compile("sec|秒"), {"s": 1}),
    (re.compile("min|分钟"), {"s": 60}),
    (re.compile("hour|hr|小时"), {"s": 3600}),
    (re.compile("day|天"), {"s": 86400}),
    (re.compile("week|周|星期"), {"s": 7 * 86400}),
    (re.compile("month|个月"), {"s": 30 * 86400, "months": 1}),
    (re.compile("year|年"), {"s": 365 * 86400, "months": 12}),
)
# "One day" and 一次 are turns of phrase more often than amounts.
_AMOUNT_WORDS = frozenset(numerals.CARDINALS) - {"zero", "one"} | {"hundred", "thousand"}
_ASCII_WORDS = bytes(ord(c.lower() if c.isalpha() else " ") for c in map(chr, range(128))) * 2
_AMOUNT_BYTES = frozenset(word.encode() for word in _AMOUNT_WORDS)
_OPERATOR = re.compile(r"[+×*÷/=]|\s[-−x]\s")


class Role(Enum):
    AMOUNT = auto()
    DATE = auto()
    NAME = auto()
    MARK = auto()


@dataclass(frozen=True, slots=True)
class Figure:
    """A numeral in a text: one of its `values`, or else all of its `parts` side by side."""

    start: int
    end: int
    role: Role
    values: Sequence[Value] = ()
    parts: Sequence[Value] = ()
    measured: bool = False
    rounding: float = 0


def unsupported_figures(answer: str, evidence: Sequence[str]) -> list[str]:
    """The figures of the answer, each once and as spelled there, that no evidence holds."""
    text = _narrow(answer)
    doubtful = [
        _from_digits(text, number)
        for count, number in enumerate(numerals.IN_DIGITS.finditer(text))
        if not numerals.is_mark(text, *number.span())
        and not (count < _MAX_SEARCHES and _is_copied(number[0], evidence))
        and not numerals.is_name(text, *number.span())
    ]
    doubtful += _spelled_amounts(text)
    if not doubtful:
        return []
    known = _Known(evidence)
    missing = [figure for figure in doubtful if not known.supports(figure)]
    if missing:
        figures = [_from_digits(text, number) for number in numerals.IN_DIGITS.finditer(text)]
        worked = _worked_out(text, figures)
        # "There are 3 ways" counts the answer's own list.
        listed = {part for f in figures if f.role is Role.MARK for part in f.parts}
        missing = [
            figure
            for figure in sorted(missing, key=lambda figure: figure.start)
            if worked.isdisjoint(figure.values)
            and (figure.measured or listed.isdisjoint(figure.values))
        ]
    return list(dict.fromkeys(answer[figure.start : figure.end] for figure in missing))


def mentions(text: str, expected: str) -> bool:
    """Whether the text contains what is expected, with figures matched whole and by value."""
    wanted = _narrow(expected)
    if not _RUN.search(wanted) and not _spelled_amounts(wanted):
        if expected in text or compact(expected) in compact(text):
            return True
        if not any(_figures(wanted)):
            return False
    return _by_value(expected) in _by_value(text)


def _narrow(text: str) -> str:
    """The text with full-width figures made ordinary, and every character in its place."""
    return text if text.isascii() else _WIDE.sub(lambda char: chr(ord(char[0]) - 0xFEE0), text)


def _by_value(text: str) -> str:
    text = _narrow(unescaped(text))
    pieces, at = [], 0
    for figure in sorted(_figures(text), key=lambda figure: figure.start):
        if figure.role is not Role.MARK and figure.start >= at:
            values = figure.values[:1] or figure.parts
            pieces += [text[at : figure.start], *(f"⟦{value}⟧" for value in values)]
            at = figure.end
    return compact("".join(pieces) + text[at:])


def _is_copied(numeral: str, evidence: Sequence[str]) -> bool:
    """Whether the evidence has this very numeral as an amount, which spares reading all of it."""
    for text in evidence:
        at = text.find(numeral)
        for _ in range(_MAX_HITS):
            if at < 0:
                break
            end = at + len(numeral)
            found = not _MID_NUMBER.match(text, at) and numerals.IN_DIGITS.match(text, at)
            if found and found.end() == end and _role(text, at, end) is Role.AMOUNT:
                # An escape may hide a scale: 750\u4e07 is 750万.
                return not text.startswith("\\u", end)
            at = text.find(numeral, end)
    return False


class _Known:
    """The values of the evidence. The digits of its dates, names and marks support no amount."""

    def __init__(self, evidence: Sequence[str]) -> None:
        self._amounts: set[Value] = set()
        self._labels: set[Value] = set()
        for raw in evidence:
            text = _narrow(unescaped(raw))
            for figure in _figures(text):
                self._amounts.update(figure.values)
                (self._amounts if figure.role is Role.AMOUNT else self._labels).update(figure.parts)
            text = text.lower()
            for ordinal, month in _CALENDAR.findall(text):
                self._labels.add(numerals.ORDINALS.get(ordinal) or numerals.MONTHS[month])
            self._amounts.update(*(values for idiom, values in _IDIOMS.items() if idiom in text))
        self._labels |= self._amounts
        self._sorted = sorted(value for value in self._amounts if not isinstance(value, str))

    def supports(self, figure: Figure) -> bool:
        known = self._amounts if figure.measured else self._labels
        if not known.isdisjoint(figure.values) or (figure.parts and known.issuperset(figure.parts)):
            return True
        if not figure.rounding or isinstance(value := figure.values[0], str):
            return False
        at = bisect_left(self._sorted, value - figure.rounding)
        return at < len(self._sorted) and self._sorted[at] < value + figure.rounding


def _worked_out(text: str, figures: list[Figure]) -> set[Value]:
    """The results of the sums that the answer shows and gets right, as in `750 × 2 = 1500`."""
    results: set[Value] = set()
    terms: list[list[float]] = []
    at = 0
    for figure in figures:
        gap, at = text[at : figure.start], figure.end
        if not figure.values or isinstance(value := figure.values[0], str):
            terms = []
            continue
        if _PERCENT.match(text, at):
            value /= 100
        # The last sign is the operator: the stroke of "750 CNY/night × 2" is part of a unit.
        signs = _OPERATOR.findall(gap) if terms and len(gap) < 30 else []
        sign = signs[-1].strip() if signs else ""
        if sign == "=" and abs(sum(map(prod, terms)) - value) < 0.006:
            results.add(figure.values[0])
        if sign in ("×", "*", "x"):
            terms[-1].append(value)
        elif sign in ("÷", "/") and value:
            terms[-1].append(1 / value)
        elif sign in ("+", "-", "−"):
            terms.append([value if sign == "+" else -value])
        else:
            terms = [[value]]
    return results


def _figures(text: str) -> Iterator[Figure]:
    for number in numerals.IN_DIGITS.finditer(text):
        yield _from_digits(text, number)
    yield from _from_han(text)
    yield from _from_words(text)


def _spelled_amounts(text: str) -> list[Figure]:
    """The figures written out in words that have a unit. The others are seldom claims."""
    figures = [] if text.isascii() else list(_from_han(text))
    if not _AMOUNT_BYTES.isdisjoint(
        text.encode("ascii", "replace").translate(_ASCII_WORDS).split()
    ):
        figures += _from_words(text)
    return [figure for figure in figures if figure.measured and figure.values[0] not in (0, 1)]


def _from_han(text: str) -> Iterator[Figure]:
    for numeral in numerals.IN_HAN.finditer(text):
        start, end = numeral.span()
        # The 万 of 1.2万 belongs to its digits, and that of 万一 or 数万 is no figure.
        before = text[max(start - 2, 0) : start].rstrip()[-1:]
        if end - start > 30 or before.isdecimal() or numeral[0][0] in "百千万萬亿億":
            continue
        if text[end - 1] == "千" and text.startswith(("克", "米", "瓦"), end):
            end -= 1
        figure = _amount(text, start, end, [numerals.han_value(text[start:end])])
        # 第三天 is a place in a row, 周三晚 a weekday, and 两三天 a guess.
        guess = end - start == 2 and set(numeral[0]).isdisjoint("十百千万亿")
        vague = guess or before in ("第", "周", "期", "几", "数")
        yield Figure(start, end, Role.AMOUNT, figure.values) if vague else figure


def _from_words(text: str) -> Iterator[Figure]:
    for numeral in numerals.IN_WORDS.finditer(text):
        start, end = numeral.span()
        if not text[max(start - 2, 0) : start].rstrip(" -")[-1:].isdecimal() or (
            numeral[0].lower() not in numerals.SCALES
        ):
            yield _amount(text, start, end, [numerals.word_value(numeral[0])])


def _role(text: str, start: int, end: int) -> Role:
    if numerals.is_mark(text, start, end):
        return Role.MARK
    return Role.NAME if numerals.is_name(text, start, end) else Role.AMOUNT


def _from_digits(text: str, number: re.Match[str]) -> Figure:
    start, end = number.span()
    runs = _RUN.findall(number[0])
    parts: list[Value] = [float(run) if len(run) <= numerals.MAX_DIGITS else run for run in runs]
    if number["date"]:
        return Figure(start, end, Role.DATE, parts=parts)
    if number["clock"]:
        return _clock(number, runs)
    role = _role(text, start, end)
    if role is not Role.AMOUNT:
        return Figure(start, end, role, parts=parts)
    scale = number["scale"] or ""
    digits = number[0].removesuffix(scale)
    exact = len(digits) < 40 and len(runs[0]) <= numerals.MAX_DIGITS
    values = numerals.digit_values(digits) if exact else []
    if not values:
        return Figure(start, end, role, parts=parts)

    place = 10.0 ** -len(digits.partition(".")[2])
    if place == 1 and _HEDGE.search(text, max(start - 16, 0), start):
        place = 10.0 ** (len("".join(runs)) - len("".join(runs).rstrip("0")))
    elif place == 1 and not scale:
        place = 0
    if scale:
        # 5m may be metres or minutes.
        unscaled = values if scale == "m" else []
        values = [numerals.scaled(value, scale) for value in values] + unscaled
        place *= numerals.scaled(1, scale)
    elif shared := _RANGE_SCALE.match(text, end):
        values += [numerals.scaled(value, shared[1]) for value in values]
    elif len(digits) == 2 and numerals.is_year(year := text[max(start - 5, 0) : start][:-1]):
        values += [float(year[:2] + digits)] if year.isdecimal() else []
    rounding = min(place / 2, values[0] * _MAX_ROUNDING)
    return _amount(text, start, end, values, parts if _may_be_list(number) else (), rounding)


def _may_be_list(number: re.Match[str]) -> bool:
    """Whether the separators may stand between numbers, as in a table row or `[600,750]`."""
    if number["scale"] or "." in number[0]:
        return False
    start, end = number.span()
    in_row = number.string[start - 1 : start] in ("[", ",") or number.string.startswith("]", end)
    return bool(re.search(r"[ ，]|,\d\d?\Z", number[0]) or (in_row and "," in number[0]))


def _clock(number: re.Match[str], runs: list[str]) -> Figure:
    hour, minute = int(runs[0]), int(runs[1]) if len(runs) > 1 else 0
    spelled, start = number[0].lower(), number.start()
    if "p" in spelled or _AFTERNOON.search(number.string, max(start - 3, 0), start):
        hours = [hour % 12 + 12]
    elif "a" in spelled:
        hours = [hour % 12]
    else:
        hours = [hour % 24, hour + 12] if hour < 12 and spelled[0] != "0" else [hour % 24]
    values = [f"{hour}:{minute:02}" for hour in hours]
    # The bare hour lets "2 pm" and "2 to 4 pm" meet.
    parts = [float(hour), float(minute)] if minute else [float(hour)]
    return Figure(start, number.end(), Role.DATE, values, parts)


def _amount(
    text: str,
    start: int,
    end: int,
    numbers: list[float],
    parts: Sequence[Value] = (),
    rounding: float = 0,
) -> Figure:
    """The figure, with what it is also worth under its unit: 15% is 0.15, two weeks 14 days."""
    left, right = numerals.with_unit(text, start, end)
    values: list[Value] = [*numbers]
    percent = text.endswith("百分之", 0, start) or _PERCENT.match(text, end)
    if percent:
        values.append(numerals.exact(numbers[0] / 100))
    elif right > end:
        unit = text[end:right].lower()
        factors = next((factors for name, factors in _DURATIONS if name.search(unit)), {})
        values += [f"{numbers[0] * factor:.15g} {base}" for base, factor in factors.items()]
    elif numbers[0] <= 24 and (clock := _HAN_MINUTES.match(text, end)):
        hour = numbers[0] + 12 * bool(_AFTERNOON.search(text, max(start - 3, 0), start))
        values.append(f"{hour:.0f}:{30 if clock[2] else int(clock[1] or 0):02}")
    measured = bool(percent) or (left, right) != (start, end)
    return Figure(start, end, Role.AMOUNT, values, parts, measured, rounding)
