"""A rate with its counts, and its interval under sampling weights."""

import math
from dataclasses import dataclass
from typing import NamedTuple

Bounds = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Rate:
    """Counts are of observed items, unweighted. `value` is weighted, and null when undefined.

    `low` and `high` are a 95% interval where the frame gives one. `worst_case` holds whatever
    the items without a verdict would have said.
    """

    numerator: int
    denominator: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    worst_case: Bounds | None = None

    @property
    def interval(self) -> Bounds | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


class Tally(NamedTuple):
    """How many items were seen, and the sums of their weights and squared weights."""

    n: int = 0
    w: float = 0.0
    w2: float = 0.0

    @classmethod
    def of(cls, n: int, weight: float = 1.0) -> "Tally":
        return cls(n, n * weight, n * weight * weight)

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.n + other.n, self.w + other.w, self.w2 + other.w2)

    def less(self, part: "Tally") -> "Tally":
        rest = Tally(self.n - part.n, self.w - part.w, self.w2 - part.w2)
        return rest if rest.n else Tally()


def clopper_pearson(p: float, size: float) -> Bounds:
    """The exact 95% interval of a proportion; the effective `size` need not be whole."""
    from scipy.special import betaincinv  # Slow to import, so not at the start.

    events, others = size * p, size * (1 - p)
    low = float(betaincinv(events, others + 1, 0.025)) if p > 0 else 0.0
    high = float(betaincinv(events + 1, others, 0.975)) if p < 1 else 1.0
    return low, high


def effective_size(events: Tally, others: Tally) -> float:
    """The size of the unweighted sample that would be as precise.

    Kish's size is used only where the variance is zero: it ignores whether the events or the
    others carry the large weights, and covers far too little when failures are sampled thinly.
    """
    total = events.w + others.w
    p = events.w / total
    variance = ((1 - p) ** 2 * events.w2 + p**2 * others.w2) / total**2
    return p * (1 - p) / variance if variance > 0 else total**2 / (events.w2 + others.w2)


def weighted_rate(events: Tally, others: Tally, *, interval: bool = True) -> Rate:
    seen = events.n + others.n
    if not seen:
        return Rate(0, 0)
    value = events.w / (events.w + others.w)
    if not interval:
        return Rate(events.n, seen, value)
    return Rate(events.n, seen, value, *clopper_pearson(value, effective_size(events, others)))


def proportion(events: int, trials: int) -> Rate:
    return weighted_rate(Tally.of(events), Tally.of(trials - events))


def worst_case(events: Tally, others: Tally, unknown: Tally) -> Bounds | None:
    """The rate if none of the unknown items is an event, and if all are."""
    if not events.n + others.n + unknown.n:
        return None
    total = events.w + unknown.w + others.w
    return events.w / total, (events.w + unknown.w) / total


def complement(rate: Rate) -> Rate:
    """The rate of everything else."""
    value, low, high = (None if x is None else 1 - x for x in (rate.value, rate.high, rate.low))
    worst = (1 - rate.worst_case[1], 1 - rate.worst_case[0]) if rate.worst_case else None
    return Rate(rate.denominator - rate.numerator, rate.denominator, value, low, high, worst)


def difference(first: Rate, second: Rate) -> Bounds | None:
    """The interval of `first` less `second`, from their own intervals (Newcombe, 1998)."""
    if first.value is None or second.value is None or not (first.interval and second.interval):
        return None
    (low1, high1), (low2, high2) = first.interval, second.interval
    gap = first.value - second.value
    return (
        gap - math.hypot(first.value - low1, high2 - second.value),
        gap + math.hypot(high1 - first.value, second.value - low2),
    )
