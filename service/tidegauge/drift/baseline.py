"""What is usual for a series, and how strongly each minute speaks for something else."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tidegauge.config.apps import DriftSettings
from tidegauge.drift.counts import Counts, Floats, Integers, Period, sums

DAY = 1440
_MONTH = 30 * DAY
_BEYOND_FLOOR = 2.8  # The rate that is looked for is at least this many times the floor.
_LARGE_CHANGE = math.log(2.5)


class Tolerance(NamedTuple):
    """What is known of a kind of series beforehand."""

    floor: float = 0  # A rate up to this is always usual.
    young_wander: float = 0.04  # Under a day of training cannot show how far it wanders by itself.


STRICT = Tolerance()


def threshold(settings: DriftSettings) -> float:
    """The evidence at which a detector fires."""
    return math.log(2 * _MONTH / settings.false_alarms)


@dataclass(frozen=True)
class Baseline:
    """`band` is the change in log-odds that is still usual; `target` is the one looked for."""

    periods: list[Period]  # What it was learned from.
    rate: float
    by_segment: dict[str, float]
    jitter: float  # The variance of the log-odds from one minute to the next.
    band: float
    target: float

    def evidence(self, counts: Counts, cap: float) -> tuple[Integers, Floats]:
        """The minutes and, for each, what it says for a change, a large one, and for none.

        Each is a log-likelihood ratio, capped so that no short burst can decide alone.
        """
        usual = np.array([self.by_segment.get(name, self.rate) for name in counts.segments])
        p, n = usual[counts.segment], counts.trials
        large = self.target + _LARGE_CHANGE
        cumulants = (n * np.log1p(p * math.expm1(b)) for b in (self.band, self.target, large))
        minutes, (events, variance, at_band, at_target, at_large) = counts.by_minute(
            counts.events, n * p * (1 - p), *cumulants
        )
        ratios = [
            (self.target - self.band) * events - (at_target - at_band),
            (large - self.band) * events - (at_large - at_band),
            at_target - self.target * events,
        ]
        dispersion = 1 + variance * self.jitter * math.exp(self.target)
        return minutes, np.minimum(np.array(ratios) / dispersion, cap).T


def learn(
    history: Counts, periods: list[Period], settings: DriftSettings, tolerance: Tolerance = STRICT
) -> Baseline | None:
    """None where the periods had no traffic."""
    counts = history.within(periods)
    if not counts:
        return None
    rate = float((counts.events.sum() + 0.5) / (counts.trials.sum() + 1))
    prior = 1 / min(rate, 1 - rate)  # A small segment is drawn towards the whole.
    trials = sums(counts.segment, counts.trials)
    rates = (sums(counts.segment, counts.events) + prior * rate) / (trials + prior)
    p = rates[counts.segment]
    minutes, (variance, excess) = counts.by_minute(
        counts.trials * p * (1 - p), counts.events - counts.trials * p
    )
    wander, jitter = _noise(minutes, variance, excess)
    if minutes[-1] - minutes[0] + 1 < DAY:
        wander = max(wander, tolerance.young_wander)
    sigma = math.sqrt(wander + 1 / max(variance.sum(), 1))
    reach = math.sqrt(2 * math.log(450 / settings.false_alarms))
    return Baseline(
        periods,
        rate,
        {counts.segments[each]: float(rates[each]) for each in np.flatnonzero(trials).tolist()},
        jitter,
        band=max((reach - 1.5) * sigma, _log_odds_ratio(rate, tolerance.floor)),
        target=max(
            math.log(settings.smallest_odds),
            (reach + 1.5) * sigma,
            _log_odds_ratio(rate, _BEYOND_FLOOR * tolerance.floor),
        ),
    )


def _log_odds_ratio(usual: float, other: float) -> float:
    return math.log(other / (1 - other) * (1 - usual) / usual) if other else 0.0


def _noise(minutes: Integers, variance: Floats, excess: Floats) -> tuple[float, float]:
    """The variance of the log-odds that minutes of one hour share, and that which they do not."""
    limit = 1 + 3 * np.sqrt(variance) + variance
    excess = np.clip(excess, -limit, limit)
    hours = np.unique(minutes // 60, return_inverse=True)[1]

    def over_pairs(values: Floats) -> float:
        return float((sums(hours, values) ** 2 - sums(hours, values**2)).sum())

    pairs = over_pairs(variance)
    slow = max(0.0, over_pairs(excess) / pairs) if pairs > 0 else 0.0
    return slow, max(0.0, float((excess**2 - variance).sum() / (variance**2).sum()) - slow)
