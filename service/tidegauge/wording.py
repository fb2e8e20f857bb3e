"""How numbers are written for people, wherever they are shown. Undefined is a dash."""

import math
from datetime import datetime

from tidegauge.stats.rate import Bounds, Rate

DASH = "–"
WEIGHTS = (
    "A weighted rate differs from its counts because requests had unequal chances of being seen:"
    " some kinds were sampled more thinly, or answered less often. The counts are of those seen."
    " In the rate, each stands for the requests like it, so the rate is the one to quote."
)


def percent(value: float | None) -> str:
    """Never rounds something to 0% or to 100%."""
    if value is None:
        return DASH
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def span(bounds: Bounds | None) -> str:
    return f"{percent(bounds[0])} to {percent(bounds[1])}" if bounds else DASH


def interval(rate: Rate) -> str:
    return span(rate.interval)


def counts(rate: Rate) -> str:
    return f"{rate.numerator:,}/{rate.denominator:,}"


def is_weighted(rate: Rate) -> bool:
    """Whether a reader who divides its counts would get another figure than the one shown."""
    if rate.value is None or not rate.denominator:
        return False
    plain = rate.numerator / rate.denominator
    return not math.isclose(rate.value, plain) and percent(rate.value) != percent(plain)


def share(rate: Rate) -> str:
    """The value, to stand beside its counts."""
    return f"{percent(rate.value)} weighted" if is_weighted(rate) else percent(rate.value)


def in_full(rate: Rate) -> str:
    """Like `2.0% (4/200; 0.5% to 5.0%)`."""
    bounds = "" if rate.low is None else f"; {interval(rate)}"
    return f"{share(rate)} ({counts(rate)}{bounds})"


def decimal(value: float | None) -> str:
    return DASH if value is None else f"{value:.2f}"


def moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else DASH


def amount(value: float | None) -> str:
    return DASH if value is None else f"{value:,.0f}"


def rate_title(name: str) -> str:
    """Like `Retrieval failure` for `failure.retrieval`, and `Off-topic sign`."""
    name = {"slow": "slow requests", "costly": "costly requests"}.get(name, name)
    name = name.replace("off_topic", "off-topic").replace("asked_again", "asked-again")
    kind, _, layer = name.replace("end_to_end", "end-to-end").replace("_", " ").partition(".")
    return f"{layer} {kind}".strip().capitalize()


def kappa(value: float | None, bounds: Bounds | None) -> str:
    return (
        DASH if value is None or not bounds else "{:.2f} ({:.2f} to {:.2f})".format(value, *bounds)
    )


def period(start: datetime, end: datetime) -> str:
    return f"{start:%d %b %H:%M} to {end:{'' if start.date() == end.date() else '%d %b '}%H:%M} UTC"


def seconds(value: float | None) -> str:
    """Like `80 ms` or `1.5 s`."""
    if value is None:
        return DASH
    return f"{value * 1000:.0f} ms" if value < 0.9995 else f"{value:,.1f} s"


def dollars(value: float | None) -> str:
    """Cents, or two digits that count: `$12.50`, `$0.0031`."""
    if value is None:
        return DASH
    places = 2 if not 0 < abs(value) < 0.1 else min(1 - math.floor(math.log10(abs(value))), 9)
    return f"${value:,.{places}f}"


def points(value: float | None) -> str:
    """A difference of two rates, like `+2.5`, in percentage points."""
    return DASH if value is None else f"{100 * value:+z.1f}"


def milliseconds(value: float | None) -> str:
    return seconds(value and value / 1000)
