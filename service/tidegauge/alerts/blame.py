"""Which series an incident is named for: the earliest that explains its rise."""

from collections.abc import Callable, Collection

from tidegauge.drift.series import SERIES, Direction, Series
from tidegauge.ledger.totals import Patterns
from tidegauge.rates.definitions import RATES, total
from tidegauge.traces.assessment import LAYERS, Pattern
from tidegauge.vocabulary import Layer, Sign

# A sign misses a fifth to a third of the requests that have its fault, and shows on some that have
# a later one: an invented answer makes sound documents look off topic.
_EXPLAINS = 0.5
_SIGN_RATES = {sign.rate for sign in Sign}


def blame(moved: Collection[Series], now: Patterns, usual: Patterns) -> Series:
    """`now` are the patterns since the onset, and `usual` those of the baseline.

    A series that has not fired yet is blamed too if it explains enough, since an effect can fire a
    few minutes before its cause.
    """
    of_quality = [series for series in SERIES if not series.is_tail]
    risen = [s for s in of_quality if s in moved and s.direction is Direction.RISE]
    if not risen:  # A failure explains a slowness better than the other way round.
        return next(series for series in SERIES if series in moved)

    def is_troubled(pattern: Pattern) -> bool:
        return any(_counts(series, pattern) for series in risen)

    def excess(test: Callable[[Pattern], bool]) -> float:
        return _share(now, test) - _share(usual, test)

    def explained(series: Series) -> float:
        return excess(lambda p: is_troubled(p) and _counts(series, p) and not _follows(series, p))

    enough = _EXPLAINS * excess(is_troubled)
    # Within a layer, a series that has fired comes before one that has not.
    suspects = [
        s for s in of_quality if s in risen or (s.layer is not Layer.END_TO_END and enough > 0)
    ]
    suspects.sort(key=lambda series: (LAYERS.index(series.layer), series not in risen))
    explaining = [series for series in suspects if explained(series) >= enough]
    in_a_layer = [series for series in risen if series.layer is not Layer.END_TO_END]
    largest = max(in_a_layer or risen, key=explained)
    # Faults in several layers at once add up end to end, which is no reason to blame that.
    is_sum = len({series.layer for series in in_a_layer}) > 1
    return next((s for s in explaining if not (is_sum and s.layer is Layer.END_TO_END)), largest)


def _counts(series: Series, pattern: Pattern) -> bool:
    return RATES[series.rate].is_event(pattern)


def _follows(series: Series, pattern: Pattern) -> bool:
    """Whether another layer of the request failed before this series' layer went wrong."""
    first = pattern.first_failure
    if first in (None, series.layer) or Layer.END_TO_END in (first, series.layer):
        return False
    if series.rate not in _SIGN_RATES:
        return True
    # Tools are last among the layers, but run before an answer.
    return first is Layer.TOOL or LAYERS.index(first) < LAYERS.index(series.layer)


def _share(patterns: Patterns, test: Callable[[Pattern], bool]) -> float:
    everything = total(patterns.values()).w
    matching = sum(tally.w for pattern, tally in patterns.items() if test(pattern))
    return matching / everything if everything else 0.0
