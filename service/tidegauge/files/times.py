"""Times and dates as programs send them and people type them. What is ambiguous is refused."""

import re
import unicodedata
from collections.abc import Iterable, Set
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from itertools import combinations

from dateutil import parser

from tidegauge.clock import EPOCH
from tidegauge.errors import InputError

_END = datetime(2201, 1, 1, tzinfo=UTC)
_FIX = "write it like 2026-09-14T10:00:00Z"
_FILLERS = [datetime.fromisoformat(day) for day in ("2000-01-01", "2004-03-15")]
_AMBIGUOUS = "is ambiguous, as the order of day, month and year is unknown"
_OUT_OF_RANGE = "is not between 1970 and 2200"

# Narrower than `fromisoformat`, which takes the minutes of "10.30" for a fraction of a second.
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:[0-5]\d([.,]\d+)?)?(Z|[+-]\d\d:?\d\d)?)?")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_COMPACT = re.compile(r"(19|20|21)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")
_NUMERIC_DATE = re.compile(r"(?<![\d:])(?<!\d[-/])(\d\d?)([-/. ])(\d\d?)\2(\d{4}|\d\d?)(?![\d:])")
ORDERS = frozenset({"dmy", "mdy", "ymd"})

# Only abbreviations with one meaning in common use: CST, IST and BST each have several.
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "HKT": 8, "SGT": 8,
    "JST": 9, "KST": 9, "EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip

# Spellings that dateutil refuses or misreads, each with one that it reads rightly.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日号일]", r"\1-\2-\3 "),
        (r"(\d\d?)[时時点] ?(\d\d?)分(\d\d?)秒", r"\1:\2:\3"),
        (r"(\d\d?)[时時点] ?(\d\d?)分", r"\1:\2"),
        (r"(?:上午|午前|오전) ?([\d:]+)", r" \1 AM"),
        (r"(?:下午|午後|오후) ?([\d:]+)", r" \1 PM"),
        (r"^(\d{4})\. ?(\d\d?)\. ?(\d\d?)\b\.?", r"\1-\2-\3"),
        (r"\b(\d\d?)\. ?(\d\d?)\. ?(\d{4})\b", r"\3-\2-\1"),  # With dots, the day comes first.
        (r"(?<=\d[ T])(\d\d?)\.(\d\d)\.(\d\d)\b", r"\1:\2:\3"),
        (r"(?<=\d[ T])(\d\d?)\.(\d\d)\b", r"\1:\2"),
        (r"(?:UTC|GMT) ?(?=[+-]\d)", ""),  # dateutil takes GMT+9 to be west of Greenwich.
        (r"([+-]\d\d:?\d\d) ?(\(.*\)|\[.*\]|[A-Z]{3,5})$", r"\1"),  # The offset says it all.
        (r"(?<=:59):60(?!\d)", ":59"),  # A leap second.
    )
]


class _UnreadableError(Exception):
    """Says what is wrong with a value, as the rest of a sentence that begins with it."""


def parse_time(value: object) -> datetime:
    """The instant that `value` names, in UTC. A time without a zone is in UTC."""
    return _as_written(value).astimezone(UTC)


def parse_date(value: object) -> date:
    """The day that `value` names, in the zone in which it was written."""
    return _as_written(value).date()


def date_orders(values: Iterable[tuple[int, str]]) -> Set[str]:
    """The orders of day, month and year that fit all of a file's dates, given with their lines."""
    orders, proof, unsure = ORDERS, "", dict[frozenset[str], str]()
    for line, text in values:
        if not _ISO.fullmatch(text) and (days := _days(_plain(text))):
            shown = f"line {line}: {_shown(text)}"
            if orders.isdisjoint(days):
                fault = f"{shown} has its day and month in another order than {proof}"
                raise InputError(f"{fault}, so the file is refused: {_FIX}", "invalid_time")
            if not orders <= days.keys():
                orders, proof = orders.intersection(days), shown
            for one, other in combinations(days, 2):
                if days[one] != days[other]:
                    unsure.setdefault(frozenset({one, other}), shown)
    for pair, shown in unsure.items():
        if pair <= orders:
            fault = f"{shown} {_AMBIGUOUS} and no other date shows it"
            raise InputError(f"{fault}, so the file is refused: {_FIX}", "invalid_time")
    return orders


def settled(text: str, orders: Set[str]) -> str:
    """The text, with its date written year first if it takes `orders` to read it."""
    days = {} if _ISO.fullmatch(text) else _days(_plain(text))
    fitting = {day for order, day in days.items() if order in orders}
    is_settled = len(fitting) == 1 < len(set(days.values()))
    return _NUMERIC_DATE.sub(str(*fitting), _plain(text), count=1) if is_settled else text


def _days(text: str) -> dict[str, date]:
    """What a date such as 12/11/26 would be, in each order in which it is one."""
    days = {}
    if found := _NUMERIC_DATE.search(text):
        for order in ORDERS:
            parts = dict(zip(order, found.group(1, 3, 4), strict=True))
            year = int(parts["y"]) + (2000 if len(parts["y"]) < 4 else 0)
            with suppress(ValueError):
                days[order] = date(year, int(parts["m"]), int(parts["d"]))
    return days


def _as_written(value: object) -> datetime:
    # It was read already. A window worked out from it may reach past the years that are allowed.
    if isinstance(value, datetime) and value.tzinfo is UTC:
        return value
    try:
        moment = _read(value)
        if moment.utcoffset() is None:
            moment = moment.replace(tzinfo=UTC)
        if EPOCH <= moment < _END:
            return moment
        fault = _OUT_OF_RANGE
    except _UnreadableError as error:
        fault = str(error)
    except (ValueError, ArithmeticError):
        fault = "is not a date or a time"
    raise InputError(f"{_shown(value)} {fault}: {_FIX}", "invalid_time")


def _shown(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"{Decimal(value):.3e}"
    if isinstance(value, list | dict):
        return "a list or an object"
    return repr(value[:60]) if isinstance(value, str) else str(value)[:60]


def _read(value: object) -> datetime:
    match value:
        case str():
            return _from_text(value)
        case datetime():
            return value
        case date():
            return datetime(value.year, value.month, value.day, tzinfo=UTC)
        case int() | float() if not isinstance(value, bool):
            return _from_number(Decimal(str(value)))
    raise ValueError


def _from_text(text: str) -> datetime:
    if _ISO.fullmatch(text) and text.isascii():
        return datetime.fromisoformat(text)
    if _NUMBER.fullmatch(text := _plain(text)):
        return _from_number(Decimal(text.replace(",", ".")))
    return _from_words(text)


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).upper().replace("−", "-").split())
    if len(text) > 100:
        return ""
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def _from_number(number: Decimal) -> datetime:
    """Within the years that are allowed, the size of an epoch time tells its unit."""
    if _COMPACT.fullmatch(str(number)):
        return _from_words(str(number))
    if not 0 <= number < 10**19:
        raise _UnreadableError(_OUT_OF_RANGE)
    if number < 10**8:
        raise _UnreadableError(
            "is too small for an epoch time, and may be a spreadsheet's serial number"
        )
    while number >= 10**11:
        number /= 1000
    return EPOCH + timedelta(microseconds=int(number * 10**6))


def _from_words(text: str) -> datetime:
    if len(set(_days(text).values())) > 1:
        raise _UnreadableError(_AMBIGUOUS)
    # dateutil fills gaps silently, so a gap shows as a difference between two fillers.
    moment, other = (parser.parse(text, default=filler, tzinfos=_zone) for filler in _FILLERS)
    if moment != other:
        raise _UnreadableError("lacks a year, a month or a day")
    return moment


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONE_HOURS:
        raise _UnreadableError(f"has the unknown or ambiguous zone {name}, and needs an offset")
    return timezone(timedelta(hours=_ZONE_HOURS[name or "UTC"]))
