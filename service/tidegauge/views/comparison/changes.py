"""What differs between two versions' live traffic beyond chance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tidegauge.ledger.spending import MILLIONTHS
from tidegauge.ledger.totals import Patterns, Totals, merge
from tidegauge.rates.definitions import RATES, rate, split, total
from tidegauge.stats.comparing import Sides, beyond_chance, p_value
from tidegauge.stats.histogram import bin_of, quantile, top_of
from tidegauge.stats.rate import Rate, difference
from tidegauge.wording import amount, dollars, in_full, rate_title, seconds

# These restate other rates, so they are tested but lead no comparison.
_RESTATING = ("answer", "first_failure.", "unverified.")
_NOTICEABLE = 1.08  # Nearer than this, two quantiles are neighbouring bins.


class Counted(NamedTuple):
    """One version's requests. `bins` has a histogram for `time`, `cost` and `tokens`."""

    patterns: Patterns
    bins: dict[str, Totals[int]]


@dataclass(frozen=True)
class RatePair:
    """`difference` is `version` less `against`, and `low` and `high` are its 95% interval."""

    version: Rate
    against: Rate
    difference: float | None
    low: float | None
    high: float | None
    changed: bool = False


@dataclass(frozen=True)
class Change:
    """`rate` is a rate's name, `slow` or `costly`. `filter` finds the traces behind it."""

    rate: str
    worse: bool
    summary: str
    filter: dict[str, object]
    examples: tuple[str, ...] = ()


class _Quantity(NamedTuple):
    rate: str
    title: str
    spelled: Callable[[float], str]
    filter: Callable[[float], dict[str, object]]


_QUANTITIES = {
    "time": _Quantity(
        "slow", "time", lambda ms: seconds(ms / 1000), lambda ms: {"slower_than_ms": round(ms, 3)}
    ),
    "cost": _Quantity(
        "costly",
        "cost",
        lambda value: dollars(value / MILLIONTHS),
        lambda value: {"dearer_than": round(value / MILLIONTHS, 9)},
    ),
    "tokens": _Quantity(
        "costly",
        "size of an unpriced request",
        lambda tokens: f"{amount(tokens)} tokens",
        lambda tokens: {"more_tokens_than": int(tokens)},
    ),
}
_QUANTILES = {0.5: "The median", 0.9: "The 90th percentile of"}


def pair(version: Rate, against: Rate, *, changed: bool = False) -> RatePair:
    is_defined = version.value is not None and against.value is not None
    gap = (version.value or 0.0) - (against.value or 0.0) if is_defined else None
    low, high = difference(version, against) or (None, None)
    return RatePair(version, against, gap, low, high, changed)


def compare_traffic(new: Counted, old: Counted) -> tuple[dict[str, RatePair], list[Change]]:
    """Every rate, and the changes: the worse before the better, and the surest first."""
    tests: dict[tuple[str, float | None], float | None] = {
        (name, None): p_value(_sides(name, new.patterns), _sides(name, old.patterns))
        for name in RATES
    }
    for quantity in _QUANTITIES:
        for share in _QUANTILES:
            limit = _limit(merge([new.bins[quantity], old.bins[quantity]]), share)
            tests[quantity, share] = p_value(
                *(_around(limit, e.bins[quantity]) for e in (new, old))
            )
    sure = beyond_chance({test: p for test, p in tests.items() if p is not None})
    rates = {
        name: pair(rate(name, new.patterns), rate(name, old.patterns), changed=(name, None) in sure)
        for name in RATES
    }
    changes: dict[str, Change] = {}
    for name, at in sure:
        change = _of_rate(name, rates[name]) if at is None else _of_quantity(name, at, new, old)
        if change:
            changes.setdefault(change.rate, change)
    # A request that failed in a layer also failed end to end, and the layer says more.
    return rates, sorted(
        changes.values(), key=lambda c: (not c.worse, c.rate == "failure.end_to_end")
    )


def _sides(name: str, patterns: Patterns) -> Sides:
    events, others, undecided = split(name, patterns)
    return events, others.plus(undecided) if events.n + others.n else others


def _limit(bins: Totals[int], share: float) -> int:
    """The last bin below the quantile, or its own: whichever splits the requests nearer to it."""
    at = bin_of(_quantile(bins, share) or 1)
    whole = total(bins.values()).w
    return min((at - 1, at), key=lambda limit: abs(_around(limit, bins)[1].w - share * whole))


def _around(limit: int, bins: Totals[int]) -> Sides:
    beyond = total(tally for at, tally in bins.items() if at > limit)
    return beyond, total(tally for at, tally in bins.items() if at <= limit)


def _quantile(bins: Totals[int], share: float) -> float | None:
    return quantile({at: tally.w for at, tally in bins.items()}, share)


def _of_rate(name: str, both: RatePair) -> Change | None:
    if name.startswith(_RESTATING):
        return None
    rose = (both.difference or 0) > 0
    moved = f"{'rose' if rose else 'fell'} to {in_full(both.version)} from {in_full(both.against)}"
    return Change(name, rose, f"{rate_title(name)} {moved}", dict(RATES[name].filter))


def _of_quantity(name: str, share: float, new: Counted, old: Counted) -> Change | None:
    now, before = (_quantile(each.bins[name], share) or 1 for each in (new, old))
    if max(now / before, before / now) < _NOTICEABLE:
        return None
    kind, rose = _QUANTITIES[name], now > before
    moved = f"{'rose' if rose else 'fell'} to {kind.spelled(now)} from {kind.spelled(before)}"
    summary = f"{_QUANTILES[share]} {kind.title} {moved}"
    return Change(kind.rate, rose, summary, kind.filter(top_of(bin_of(before))))
