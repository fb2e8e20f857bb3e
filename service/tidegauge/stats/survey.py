"""A proportion from a stratified sample, with Korn and Graubard's (1998) interval."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

import numpy as np

from tidegauge.stats.rate import Rate, clopper_pearson

LEAST_A_STRATUM = 2  # With fewer, a stratum has no variance.
BAND_CUTS = (0.5, 0.7, 0.9)  # The quantiles at which a risk score is cut into strata.
_GUARD = 2


class Unit(NamedTuple):
    """`event` is None for non-response. A unit outside the domain still counts in the variance."""

    stratum: str
    event: bool | None
    sample_rate: float = 1.0  # Its probability of being in the population that was stratified.
    in_domain: bool = True


@dataclass(frozen=True, slots=True)
class Estimate(Rate):
    standard_error: float | None = None

    @property
    def rate(self) -> Rate:
        return Rate(*astuple(self)[:-1])


def estimate(units: Sequence[Unit], sizes: Mapping[str, int], *, guard: bool = True) -> Estimate:
    """From those who responded. Only the worst case holds if response depends on the outcome.

    The guard keeps a lucky sample from claiming over twice the precision of a simple random one.
    Without it, this is `svyciprop(method="beta")` of R's survey package.
    """
    responded = [unit for unit in units if unit.event is not None]

    def supposing(event: bool) -> Estimate:
        filled = [unit._replace(event=event) if unit.event is None else unit for unit in units]
        return _estimate(filled, sizes, guard)

    found = _estimate(responded, sizes, guard)
    is_whole = len(responded) == len(units)
    low, high = (
        (found.low, found.high) if is_whole else (supposing(False).low, supposing(True).high)
    )
    return found if low is None or high is None else replace(found, worst_case=(low, high))


def _estimate(units: Sequence[Unit], sizes: Mapping[str, int], guard: bool) -> Estimate:
    x = np.array([unit.in_domain for unit in units], float)
    if not x.any():
        return Estimate(0, 0)
    y = x * [bool(unit.event) for unit in units]
    q = np.array([unit.sample_rate for unit in units])
    numbers, population = _merged(units, sizes)
    stratum = np.array([numbers[unit.stratum] for unit in units])
    n = np.bincount(stratum)
    pi = (n / population)[stratum]
    w = 1 / (q * pi)
    whole = (w * x).sum()
    p = float((w * y).sum() / whole)
    u = w * (y - p * x) / whole
    spread = np.bincount(stratum, (u - (np.bincount(stratum, u) / n)[stratum]) ** 2)
    variance = ((1 - n / population) * n / np.maximum(n - 1, 1) * spread).sum()
    variance += (pi * (1 - q) * u**2).sum()
    counts, error = (int(y.sum()), int(x.sum())), math.sqrt(variance)
    if not (unseen := (x * w * (w - 1)).sum()):  # A census has no sampling error.
        return Estimate(*counts, p, p, p, standard_error=0.0)
    size = plain = float(whole**2 / unseen)
    if variance > 1e-24:
        from scipy.special import stdtrit  # Slow to import, so not at the start.

        freedom = np.maximum(x.sum() - np.array([1, len(np.unique(stratum[x > 0]))]), 1)
        simple, stratified = stdtrit(freedom, 0.975)
        size = (simple / stratified) ** 2 * p * (1 - p) / variance
    bounds = clopper_pearson(p, min(size, _GUARD * plain) if guard else size)
    return Estimate(*counts, p, *bounds, standard_error=error)


def _merged(units: Sequence[Unit], sizes: Mapping[str, int]) -> tuple[dict[str, int], list[int]]:
    """Each stratum's number, those with too few units sharing one, and each number's size."""
    seen = dict.fromkeys(sizes, 0)
    for unit in units:
        seen[unit.stratum] += 1
    fewest_first = sorted(sizes, key=lambda name: (seen[name], name))
    thin = [name for name in fewest_first if seen[name] < min(LEAST_A_STRATUM, sizes[name])]
    groups = [[name] for name in fewest_first if name not in thin]
    if thin and sum(seen[name] for name in thin) < LEAST_A_STRATUM:
        # A stratum that was seen whole is exact, and can speak for no other.
        partner = next(
            (g for g in groups if seen[g[0]] < sizes[g[0]]), groups[-1] if groups else []
        )
        groups, thin = [group for group in groups if group is not partner], thin + partner
    groups += [thin] if thin else []
    numbers = {name: number for number, group in enumerate(groups) for name in group}
    return numbers, [sum(sizes[name] for name in group) for group in groups]


def allocate(sizes: Mapping[str, int], weights: Mapping[str, float], total: int) -> dict[str, int]:
    """In proportion to the weights, with at least two from each stratum and at most all of it."""
    drawn = {name: min(LEAST_A_STRATUM, size) for name, size in sorted(sizes.items())}
    for _ in range(min(total, sum(sizes.values())) - sum(drawn.values())):
        unfilled = (name for name in drawn if drawn[name] < sizes[name])
        drawn[max(unfilled, key=lambda name: weights[name] / (drawn[name] + 0.5))] += 1
    return drawn


def sample_size(margin: float, rate: float, population: float = math.inf) -> int:
    """The fewest verdicts whose interval is at most twice `margin` wide, at about this rate."""

    def is_enough(n: int) -> bool:
        if n >= population:
            return True
        low, high = clopper_pearson(rate, n / (1 - n / population))
        return high - low <= 2 * margin

    return bisect_left(range(1, 10**9), True, key=is_enough) + 1
