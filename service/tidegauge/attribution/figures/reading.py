"""The figures of a text, and what each is worth."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tidegauge.attribution import numerals
from tidegauge.attribution.figures.words import HEDGE

# A number, or a tagged value such as "14:30" or "86400 s" that only its own kind can equal.
Value = float | str

CENTS = re.compile(r" ?(?:cents?\b|pence\b|¢)")
_RUN = re.compile(r"\d+")
_ROW_SPACE = re.compile("[ ，]")
_SERIAL = re.compile(rf"\d{{{numerals.MAX_DIGITS + 1}}}")
_PERCENT = re.compile(r"\s?(?:%|per ?cent|pro[zc]ent|por ci?ento|pour ?cent)", re.IGNORECASE)
_SCALE = re.compile(numerals.SCALE)
_GERMAN_OR_FRENCH_SCALE = re.compile("mio|mrd|millionen|milliard", re.IGNORECASE)
_RANGE_SCALE = re.compile(rf" ?(?:[-–~到至]|to|and) ?[$€£¥]?(\d[\d.,]{{0,9}}+)({numerals.SCALE})")
_BOUND = re.compile(r"\bbetween (?:\S+ (?:\w+ )?and )?[$€£¥]?\Z")
_HAN_MINUTES = re.compile(r"[点时](?:(\d\d?)|(半))?")
_AFTERNOON = re.compile(r"(?:下午|晚上|傍晚) ?\Z")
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


class Role(Enum):
    AMOUNT = auto()
    DATE = auto()
    NAME = auto()
    MARK = auto()


class Figure(NamedTuple):
    """A numeral in a text: one of its `values`, or else all of its `parts` side by side.

    For `1.25 million`, `written` is 1.25, `scale` is 1e6, and `place`, the worth of the last
    written digit, is 0.01. A figure has no sign: a fall of 5, -5 and (5) are one.
    """

    start: int
    end: int
    role: Role
    values: Sequence[Value] = ()
    parts: Sequence[Value] = ()
    measured: bool = False
    percent: bool = False
    written: Sequence[float] = ()
    scale: float = 1
    place: float = 1
    year: bool = False

    @property
    def is_count(self) -> bool:
        """A small whole number, such as a quantity or a day of the month."""
        whole = self.place == self.scale == 1 and not self.percent
        return whole and bool(self.written) and self.written[0] <= 31


def figures_in(text: str) -> Iterator[Figure]:
    for number in numerals.IN_DIGITS.finditer(text):
        yield from_digits(text, number)
    if not text.isascii():
        yield from _from_han(text)
    yield from _from_words(text)


def spelled_amounts(text: str) -> list[Figure]:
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
        if end - start > 30 or before.isdecimal() or numeral[0][0] in "百千万萬亿億兆":
            continue
        if text[end - 1] == "千" and text.startswith(("克", "米", "瓦"), end):
            end -= 1
        figure = _amount(text, start, end, numerals.han_value(text[start:end]))
        # 第三天 is a place in a row, 周三晚 a weekday, and 两三天 a guess.
        guess = end - start == 2 and set(numeral[0]).isdisjoint("十百千万亿")
        vague = guess or before in ("第", "周", "期", "几", "数")
        yield Figure(start, end, Role.AMOUNT, figure.values) if vague else figure


def _from_words(text: str) -> Iterator[Figure]:
    for numeral in numerals.in_words(text):
        start, end = numeral.span()
        if not text[max(start - 2, 0) : start].rstrip(" -")[-1:].isdecimal() or (
            numeral[0].lower() not in numerals.SCALES
        ):
            yield _amount(text, start, end, numerals.word_value(numeral[0]))


def role_of(text: str, start: int, end: int) -> Role:
    if numerals.is_mark(text, start, end):
        return Role.MARK
    return Role.NAME if numerals.is_name(text, start, end) else Role.AMOUNT


def from_digits(text: str, number: re.Match[str]) -> Figure:
    start, end = number.span()
    if number["date"]:
        return Figure(start, end, Role.DATE, parts=_runs(number[0]))
    if number["clock"]:
        return _clock(number, _RUN.findall(number[0]))
    role = role_of(text, start, end)
    if role is not Role.AMOUNT:
        return Figure(start, end, role, parts=_runs(number[0]))
    suffix = number["scale"] or ""
    digits = number[0].removesuffix(suffix)
    written = _readings(digits)
    if not written:
        return Figure(start, end, role, parts=_cells(digits))

    # In "$(9.8) million" and "(12)%" the bracket stands between the figure and its unit.
    after = end + (text.startswith(")", end) and "(" in text[max(start - 2, 0) : start])
    if after > end and not suffix and (outside := _SCALE.match(text, after)):
        suffix = outside[0]
    if suffix and _GERMAN_OR_FRENCH_SCALE.search(suffix) and re.fullmatch(r"\d+,\d{3}", digits):
        written.insert(0, float(digits.replace(",", ".")))
    values, scale = [*written], 1.0
    if suffix and _RUN.search(suffix):  # 1万2千
        values = written = [numerals.scaled(value, suffix) for value in written]
    elif suffix:
        scale = numerals.scaled(1, suffix)
        # 5m may be metres or minutes.
        values = [numerals.scaled(value, suffix) for value in written] + written * (suffix == "m")
    elif shared := _RANGE_SCALE.match(text, end):
        values += [numerals.scaled(value, shared[2]) for value in written]
        # The ends of a range are of a size, as those of "$500 to $2 million" are not.
        alike = any(other / 10 < written[0] < other * 10 for other in _readings(shared[1]))
        if alike and not numerals.is_year(digits):
            scale = numerals.scaled(1, shared[2])
    elif len(digits) == 2 and numerals.is_year(year := text[max(start - 5, 0) : start][:-1]):
        values += [float(year[:2] + digits)] if year.isdecimal() else []

    worth, measured, percent = _under_unit(text, start, end, values, after)
    runs = _RUN.findall(number[0])
    has_decimals = len(runs) > 1 and written[0] != float("".join(runs))
    place = 10.0 ** -len(runs[-1]) if has_decimals else 1
    if place == 1 and digits.endswith("0") and HEDGE.search(text, max(start - 20, 0), start):
        place = 10.0 ** (len("".join(runs)) - len("".join(runs).rstrip("0")))
    if scale > 1 and _BOUND.search(text, max(start - 40, 0), start):
        place *= 2  # A bound is rounded outwards, by up to a whole unit.
    parts = _cells(digits) if _may_be_list(number, measured=measured) else ()
    is_year = not measured and numerals.is_year(number[0])
    return Figure(start, end, role, worth, parts, measured, percent, written, scale, place, is_year)


def _readings(digits: str) -> list[float]:
    serial = len(digits) >= 40 or _SERIAL.match(digits)
    return [] if serial else numerals.digit_values(digits)


def _runs(digits: str) -> list[Value]:
    return [float(run) if len(run) <= numerals.MAX_DIGITS else run for run in _RUN.findall(digits)]


def _cells(digits: str) -> list[Value]:
    """The numbers of a row that has only spaces or commas between them."""
    cells = re.split("[ ，]" if _ROW_SPACE.search(digits) else ",", digits)
    return [value for cell in cells for value in _readings(cell)[:1] or _runs(cell)]


def _may_be_list(number: re.Match[str], *, measured: bool) -> bool:
    """Whether the separators may stand between numbers, as in a table row or `[600,750]`."""
    if number["scale"] or number[0].isdecimal():
        return False
    start, end = number.span()
    in_row = number.string[start - 1 : start] in ("[", ",") or number.string.startswith("]", end)
    pair = not measured and re.fullmatch(r"\d+,\d+(?<!,\d{3})", number[0])
    return bool(pair or _ROW_SPACE.search(number[0]) or (in_row and "," in number[0]))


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


def _amount(text: str, start: int, end: int, number: float) -> Figure:
    worth, measured, percent = _under_unit(text, start, end, [number], end)
    return Figure(start, end, Role.AMOUNT, worth, (), measured, percent, [number])


def _under_unit(
    text: str, start: int, end: int, numbers: list[float], unit_at: int
) -> tuple[list[Value], bool, bool]:
    """All that it is worth, whether it has a unit, and whether that is percent.

    15% is also 0.15, and two weeks are 14 days.
    """
    left, right = numerals.with_unit(text, start, end)
    values: list[Value] = [*numbers]
    percent = text.endswith("百分之", 0, start) or _PERCENT.match(text, unit_at)
    if percent or CENTS.match(text, end):
        values.append(numerals.exact(numbers[0] / 100))
    elif right > end:
        unit = text[end:right].lower()
        factors = next((factors for name, factors in _DURATIONS if name.search(unit)), {})
        values += [f"{numbers[0] * factor:.15g} {base}" for base, factor in factors.items()]
    elif numbers[0] <= 24 and (clock := _HAN_MINUTES.match(text, end)):
        hour = numbers[0] + 12 * bool(_AFTERNOON.search(text, max(start - 3, 0), start))
        values.append(f"{hour:.0f}:{30 if clock[2] else int(clock[1] or 0):02}")
    measured = bool(percent) or (left, right) != (start, end)
    return values, measured, bool(percent)
