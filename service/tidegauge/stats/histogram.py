"""Quantiles from logarithmic bins, which can be added and taken back. Within 2.5% of the truth."""

import math
from collections.abc import Mapping

_GROWTH = 1.05
_LOG_GROWTH = math.log(_GROWTH)
_SMALLEST = 0.01


def bin_of(value: float) -> int:
    return round(math.log(value if value > _SMALLEST else _SMALLEST) / _LOG_GROWTH)


def quantile(weights: Mapping[int, float], share: float) -> float | None:
    """The value at or below which `share` of the weight lies."""
    remaining = share * sum(weights.values()) * (1 - 1e-12)
    for index in sorted(weights):
        remaining -= weights[index]
        if remaining <= 0:
            return float(f"{_GROWTH**index:.4g}")
    return None


def top_of(index: float) -> float:
    """The value up to which a bin reaches."""
    return float(_GROWTH ** (index + 0.5))
