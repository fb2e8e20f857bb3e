"""What a tool's JSON or CSV says without spelling it: units in keys, cells, lengths of lists."""

import json
import re
from collections.abc import Iterator

from tidegauge.attribution import numerals
from tidegauge.attribution.figures.reading import Value

_FIELD = re.compile(r"""(?<!\w)(\w++)["']: ?["'-]?(\d{1,15}+(?:\.\d{1,20})?(?:e[-+]?\d\d?)?)""")
_KEY_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_PER_LARGER_UNIT = {
    unit: size
    for size, units in ((100, "cents pence minor cm"), (1000, "m meters metres g grams ml ms"))
    for unit in units.split()
}
_SECONDS = {"s": 1, "sec": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60, "hours": 3600}
_CSV_HEADER = re.compile(r"[^\d,][^,]*+(?:,[^\d\s,][^,]*+)++")


def implied_amounts(text: str) -> Iterator[Value]:
    yield from _cells(text)
    if '":' not in text and "':" not in text:
        return
    has_currency = '"currency"' in text
    for key, number in _FIELD.findall(text):
        words, value = [word.lower() for word in _KEY_WORD.findall(key)], float(number)
        yield value
        # Payment services count an amount in the currency's smallest coin.
        if has_currency and "amount" in words and number.isdecimal():
            yield value / 100
        for unit in words[-1:]:
            if unit in _PER_LARGER_UNIT:
                yield numerals.exact(value / _PER_LARGER_UNIT[unit])
            elif unit in _SECONDS:
                yield from _duration(value * _SECONDS[unit])


def list_lengths(text: str) -> Iterator[int]:
    try:
        nodes = [json.loads(text)]
    except (ValueError, RecursionError):
        return
    while nodes:
        match nodes.pop():
            case list(items):
                yield len(items)
                nodes += items
            case dict(fields):
                nodes += fields.values()


def _duration(seconds: float) -> Iterator[Value]:
    """135 minutes are 2.25 hours, or 2 hours and 15 minutes."""
    yield f"{seconds:.15g} s"
    for size in (86400, 3600, 60, 1):
        count, seconds = divmod(seconds, size)
        if count:
            yield from (count, f"{count * size:.15g} s")


def _cells(text: str) -> Iterator[float]:
    """Under a header of three columns, `7,120,340` is three numbers."""
    columns = 0
    for line in text.splitlines():
        cells = line.split(",")
        if len(cells) == columns:
            yield from (value for cell in cells for value in numerals.digit_values(cell[:40]))
        else:
            columns = len(cells) if _CSV_HEADER.fullmatch(line) else 0
