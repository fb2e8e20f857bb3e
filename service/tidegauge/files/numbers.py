"""Numbers as people write them, with a decimal point or comma and with grouped digits.

Only a lone mark before three digits, as in 1,200 and 1.200, can be read in two ways. The table's
delimiter is the evidence for those: spreadsheets save with semicolons where the comma is decimal.
"""

import math
import re
from decimal import Decimal

_PLAIN_MARKS = str.maketrans("−，．％’\u00a0\u202f\u2009", "-,.%'   ")
_TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_NOTATIONS = [
    re.compile(
        rf"(?P<sign>[+-]?)(?=[{point}]?\d)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<mark>[{group} '])(\d\d(?P=mark))*\d{{3}}"
        rf"((?P=mark)\d{{3}})*)"
        rf"([{point}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d{{1,3}})?(?P<percent> ?%)?"
    )
    for point, group in (".,", ",.")
]


def read_number(text: str, delimiter: str) -> float:
    """A finite number. The ValueError's message is the rest of a sentence that begins with it."""
    text = text.translate(_PLAIN_MARKS)
    if two_ways := _TWO_WAYS.fullmatch(text):
        if two_ways[1] == "," == delimiter:
            return float(text.replace(",", ""))
        if two_ways[1] == "," or delimiter == ";":
            raise _ambiguous(text, two_ways[1])
    number = float(_exact(text))
    if not math.isfinite(number):
        raise ValueError("is too large")
    return number


def read_count(text: str, delimiter: str) -> int:
    """A whole number from 0 up, with errors as for `read_number`."""
    if len(text) < 16 and text.isdecimal():
        return int(text)
    text = text.translate(_PLAIN_MARKS)
    if two_ways := _TWO_WAYS.fullmatch(text):
        mark = two_ways[1]
        # Beside decimal commas, 1,200 is still no count as a fraction, but 12,000 could be twelve.
        could_be_fraction = text.endswith(",000") if delimiter == ";" else mark == "."
        if could_be_fraction:
            raise _ambiguous(text, mark)
        text = text.replace(mark, "")
    number = _exact(text)
    if text.endswith("%") or not 0 <= number < 2**63 or number != int(number):
        raise ValueError("is not a count: write a whole number, 0 or more")
    return int(number)


def _exact(text: str) -> Decimal:
    for notation in _NOTATIONS:
        if len(text) < 100 and (parts := notation.fullmatch(text)):
            whole = parts["whole"].replace(parts["mark"] or " ", "")
            number = Decimal(
                f"{parts['sign']}{whole}.{parts['fraction'] or 0}{parts['exponent'] or ''}"
            )
            return number / 100 if parts["percent"] else number
    raise ValueError("is not a number: write it like 1200 or 0.5")


def _ambiguous(text: str, mark: str) -> ValueError:
    return ValueError(f"is ambiguous: write {text.replace(mark, '')}, or {text}0 for a fraction")
