"""Whether two rates differ beyond chance, allowing for how many pairs were looked at."""

import math
from collections.abc import Mapping
from typing import TypeVar

from tidegauge.stats.rate import Tally, effective_size

Name = TypeVar("Name")

Sides = tuple[Tally, Tally]  # A rate's events, and its other trials.


def p_value(first: Sides, second: Sides) -> float | None:
    """Two-sided, by the pooled z-test with a continuity correction, at the effective sizes."""
    if not all(events.n + others.n for events, others in (first, second)):
        return None
    (p1, n1), (p2, n2) = (
        (events.w / (events.w + others.w), effective_size(events, others))
        for events, others in (first, second)
    )
    pooled, spread = (p1 * n1 + p2 * n2) / (n1 + n2), 1 / n1 + 1 / n2
    gap = abs(p1 - p2) - spread / 2
    if gap <= 0 or not 0 < pooled < 1:
        return 1.0
    return math.erfc(gap / math.sqrt(2 * pooled * (1 - pooled) * spread))


def beyond_chance(p_values: Mapping[Name, float], level: float = 0.05) -> list[Name]:
    """By Holm's method, the surest first. If nothing changed, any is named with chance `level`."""
    found: list[Name] = []
    for name in sorted(p_values, key=p_values.__getitem__):
        if p_values[name] > level / (len(p_values) - len(found)):
            break
        found.append(name)
    return found


def distance(first: Mapping[Name, Tally], second: Mapping[Name, Tally]) -> float:
    """How much of one mix must move to match the other, less what chance explains."""
    weights = [sum(tally.w for tally in mix.values()) for mix in (first, second)]
    fewest = min(sum(tally.n for tally in mix.values()) for mix in (first, second))
    if not fewest:
        return 0.0
    names = first.keys() | second.keys()
    gaps = (
        first.get(n, Tally()).w / weights[0] - second.get(n, Tally()).w / weights[1] for n in names
    )
    return sum(map(abs, gaps)) / 2 - math.sqrt((len(names) - 1) / fewest)
