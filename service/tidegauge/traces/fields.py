"""The types of a trace's fields, each as forgiving as it can be without guessing."""

import json
import re
from datetime import date, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from tidegauge.clock import HOUR, rfc3339
from tidegauge.errors import InputError
from tidegauge.files.times import parse_date, parse_time

NAME_LIMIT = 128
ID_LIMIT = 256
CLOCK_SKEW: timedelta = HOUR

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_JSON = json.JSONEncoder(ensure_ascii=False, default=repr)


def as_text(value: object) -> str:
    """Text stays as it is; structured content becomes its JSON."""
    return value if isinstance(value, str) else _JSON.encode(value)


def as_name(text: str, limit: int | None = None) -> str:
    """Make a name of text that was not written to be one."""
    name = text[: limit or NAME_LIMIT]
    return (name if name.isprintable() else _CONTROL.sub(" ", name)).strip()


def refuse_future(moment: datetime, now: datetime) -> None:
    if moment > now + CLOCK_SKEW:
        raise InputError(
            f"time: {rfc3339(moment)} is in the future; check the sender's clock and time zone",
            "future_time",
        )


def _number_as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


def _printable(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError("must not contain a control character, such as NUL or a line break")
    return text


def _addressable(text: str) -> str:
    if text in (".", ".."):
        raise ValueError("must not be `.` or `..`, which a URL cannot hold")
    return text


def _as_message(value: object) -> str | None:
    return (as_text(value) if value is not True else "error") if value else None


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


Listed = BeforeValidator(_as_list)
_Spelled = BeforeValidator(_number_as_text)

Id = Annotated[
    str,
    Field(min_length=1, max_length=ID_LIMIT),
    _Spelled,
    AfterValidator(_printable),
    AfterValidator(_addressable),
]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=NAME_LIMIT),
    _Spelled,
    AfterValidator(_printable),
]
Text = Annotated[str, BeforeValidator(as_text)]
Texts = Annotated[tuple[Text, ...], Listed]
Message = Annotated[str | None, BeforeValidator(_as_message)]
Time = Annotated[datetime, BeforeValidator(parse_time)]
Day = Annotated[date, BeforeValidator(parse_date)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Milliseconds = Annotated[Number, Field(ge=0, le=10**12)]
Dollars = Annotated[Number, Field(ge=0, le=10**9)]
