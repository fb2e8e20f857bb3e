"""The bound on the work of checking one trace.

Work is counted and not timed, so that a trace gets the same verdict on every machine. A unit is
about a nanosecond of a current processor, and each check states its own prices.
"""

from collections.abc import Iterable, Iterator

from tidegauge.traces.assessment import Finding
from tidegauge.vocabulary import Layer, Reason

UNITS_A_TRACE = 1_000_000_000


class ExhaustedError(Exception):
    """The work that was asked for is more than the trace has left."""


class Allowance:
    def __init__(self) -> None:
        self.spent = 0

    def spend(self, units: int) -> None:
        """Call it before the work. What is refused costs nothing, so cheaper checks still run."""
        if self.spent + units > UNITS_A_TRACE:
            raise ExhaustedError
        self.spent += units

    def charge(self, units: int) -> None:
        """For work whose size is known only once it is done."""
        self.spent += units

    def read(self, texts: Iterable[str], price: int) -> None:
        """Pay for each character. Outside ASCII, every pass over a text takes a slower path."""
        size = 0
        for text in texts:
            size += len(text) if text.isascii() else 3 * len(text)
        self.spend(price * size)


def within_allowance(
    findings: Iterator[Finding], layer: Layer, what: str, step: int | None = None
) -> Iterator[Finding]:
    """A check's findings as far as it got, and a doubt if that was not to its end."""
    try:
        yield from findings
    except ExhaustedError:
        yield Finding(layer, Reason.TOO_LARGE, f"{what} could not all be checked", step)
