"""Time: the clock that is passed in, durations, and windows. Every datetime is in UTC."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tidegauge.errors import InputError

Clock = Callable[[], datetime]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_LONGEST = 3660 * DAY


def system_clock() -> datetime:
    return datetime.now(UTC)


def floor(moment: datetime, step: timedelta) -> datetime:
    return moment - (moment - EPOCH) % step


def ceil(moment: datetime, step: timedelta) -> datetime:
    return moment + (EPOCH - moment) % step


def rfc3339(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def parse_duration(text: str) -> timedelta:
    """Read `90s`, `5m`, `1h30m`, `7d` or `2w`."""
    spelled = text.lower().replace(" ", "")
    if re.fullmatch(r"(\d{1,7}(\.\d+)?[wdhms]){1,5}", spelled):
        parts = re.findall(r"([\d.]+)([wdhms])", spelled)
        length = sum((float(amount) * _UNITS[unit] for amount, unit in parts), timedelta())
        if timedelta() < length <= _LONGEST:
            return length
    raise InputError(
        f"{text[:40]!r} is not a duration of up to ten years: write it like 30s, 5m, 1h or 7d",
        "invalid_duration",
    )


def spell_duration(length: timedelta) -> str:
    """Write a duration in the largest unit, up to days, that divides it."""
    unit = next((unit for unit in "dhm" if not length % _UNITS[unit]), "s")
    return f"{length / _UNITS[unit]:g}{unit}"


@dataclass(frozen=True, slots=True)
class Window:
    """From `start`, up to but not including `end`."""

    start: datetime
    end: datetime

    @classmethod
    def trailing(cls, length: timedelta, now: datetime) -> "Window":
        """The last `length` in whole minutes, the current one included."""
        end = floor(now, MINUTE) + MINUTE
        return cls(floor(end - length, MINUTE), end)

    @classmethod
    def of(
        cls, start: datetime | None, end: datetime | None, length: timedelta, now: datetime
    ) -> "Window":
        """Whichever ends are given; the others follow from `length` and the current minute."""
        trailing = cls.trailing(length, now)
        window = cls(start or (end - length if end else trailing.start), end or trailing.end)
        if window.start >= window.end:
            raise InputError("start must be before end", "invalid_window")
        return window

    @property
    def length(self) -> timedelta:
        return self.end - self.start
