"""False alarms and delays of the drift detector and of two usual rules, on simulated traffic.

python benchmarks/drift.py [MONTHS_A_CELL] [INCIDENTS_A_CELL]
"""

import sys
import time
from collections.abc import Callable
from itertools import product

import numpy as np
from traffic import DAY, traffic

from tidegauge.config.apps import DriftSettings
from tidegauge.drift.backtest import replay
from tidegauge.drift.counts import Counts, Floats

HISTORY = 8 * DAY
Rule = Callable[[Counts], list[int]]  # The minutes by whose start each of its alerts had fired.


def detector(counts: Counts) -> list[int]:
    return [episode.fired for episode in replay(counts, DriftSettings()).episodes]


def threshold(counts: Counts) -> list[int]:
    """The five-minute rate is over 1.5 times the baseline, for five minutes."""
    n, k, usual = _dense(counts)
    return _starts(_last_five(_last_five(k) > 1.5 * usual * _last_five(n)) == 5)


def z_test(counts: Counts) -> list[int]:
    """The last hour is three standard errors over the baseline, tested each minute."""
    n, k, usual = _dense(counts)
    n, k = (np.convolve(column, np.ones(60))[: len(column)] for column in (n, k))
    return _starts(k - n * usual > 3 * np.sqrt(n * usual * (1 - usual)))


def _dense(counts: Counts) -> tuple[Floats, Floats, float]:
    n, k = np.bincount(counts.minute, counts.trials), np.bincount(counts.minute, counts.events)
    return n, k, k[DAY:HISTORY].sum() / n[DAY:HISTORY].sum()


def _last_five(values: Floats) -> Floats:
    return np.convolve(values, np.ones(5))[: len(values)]


def _starts(is_firing: Floats) -> list[int]:
    return (np.flatnonzero(is_firing[1:] & ~is_firing[:-1]) + 2).tolist()


def false_alarms(rule: Rule, months: int, realistic: bool) -> float:
    """The mean in a month. To fire again within an hour counts once."""
    found = []
    for seed, (volume, rate, _) in enumerate(
        product((5, 20, 200, 2000), (0.005, 0.02, 0.2), range(months))
    ):
        rng = np.random.default_rng(seed)
        counts = traffic(rng, HISTORY + 30 * DAY, volume, rate, realistic=realistic)
        fired = [minute for minute in rule(counts) if minute > HISTORY]
        found.append((np.diff(fired, prepend=0) > 60).sum())
    return float(np.mean(found))


def delay(rule: Rule, volume: int, raised: float, runs: int, realistic: bool) -> float:
    """The median minutes from a step from 2% to the first alert; two days if there is none."""
    delays = []
    for seed in range(runs):
        rng, incident = np.random.default_rng(1000 + seed), (HISTORY, raised)
        counts = traffic(
            rng, HISTORY + 2 * DAY, volume, 0.02, realistic=realistic, incident=incident
        )
        delays.append(min((m - HISTORY for m in rule(counts) if m > HISTORY), default=2 * DAY))
    return float(np.median(delays))


def main(months: int = 5, runs: int = 100) -> None:
    steps = list(product((20, 200), (0.04, 0.1)))
    print("rule, traffic, false alarms a month, median minutes to detect at", steps)
    for rule, realistic in product((detector, threshold, z_test), (False, True)):
        delays = [f"{delay(rule, *step, runs, realistic):6.0f}" for step in steps]
        alarms = false_alarms(rule, months, realistic)
        print(f"{rule.__name__:10}{'realistic' if realistic else 'clean':10}{alarms:7.2f}", *delays)
    month = traffic(np.random.default_rng(0), 30 * DAY, 200, 0.02, realistic=True)
    started = time.perf_counter()
    detector(month)
    print(f"one series-month replays in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
