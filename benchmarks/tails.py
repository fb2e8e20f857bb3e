"""False alarms of the series `slow` and `costly`, on simulated traffic with a daily cycle.

    python benchmarks/tails.py

Latency and tokens are log-normal. Their medians and the number of requests follow the hour of the
day. Requests go straight into the rollups, and the monitor's own watch reads them from there.
"""

import math
import tempfile
from collections import Counter
from datetime import UTC, datetime
from itertools import product

import numpy as np

from tidegauge.clock import DAY, MINUTE, Window
from tidegauge.config.apps import DriftSettings
from tidegauge.drift.watch import Watch
from tidegauge.ledger.measures import LATENCIES, SIZES
from tidegauge.ledger.rollups import minute_of, rollups
from tidegauge.ledger.totals import Scope
from tidegauge.stats.histogram import bin_of
from tidegauge.store.bulk import insert_rows
from tidegauge.store.migrations import open_database

DAYS, SPREAD = 10, 0.5
START = datetime(2026, 1, 1, tzinfo=UTC)


def false_alarms(each_minute: int, swing: float, seed: int) -> dict[str, int]:
    """`swing` is how far the medians rise and fall in a day."""
    rng, scope = np.random.default_rng(seed), Scope("simulated", "production")
    phase, rows = rng.uniform(0, 2 * math.pi), []
    for minute in range(minute_of(START), minute_of(START + DAYS * DAY)):
        cycle = math.sin(2 * math.pi * minute / 1440 + phase)
        requests = rng.poisson(each_minute * (1 + 0.6 * cycle))
        for measure in (LATENCIES, SIZES):
            amounts = rng.lognormal(math.log(1000 * (1 + swing * cycle)), SPREAD, requests)
            place = scope.app, scope.environment, measure.name, 1, minute, "", ""
            bins = Counter(map(bin_of, amounts.tolist()))
            rows += [(*place, str(index), n, n, n) for index, n in bins.items()]
    with tempfile.TemporaryDirectory() as folder:
        database, watch = open_database(f"{folder}/tails.db"), Watch()
        database.transact(lambda connection: insert_rows(connection, rollups, rows))
        end = START + DAYS * DAY
        with database.read() as connection:
            watch.catch_up(connection, scope, Window(START, end - MINUTE), DriftSettings(), end)
        database.close()
    return {name: len(watch.detectors[name].episodes) for name in ("slow", "costly")}


if __name__ == "__main__":
    print("| Daily swing | False alarms in 30 days, `slow` | `costly` |\n|---|---|---|")
    for swing in (0.0, 0.1, 0.2, 0.3):
        runs = [false_alarms(n, swing, seed) for n, seed in product((5, 20, 100), range(2))]
        monthly = (sum(run[name] for run in runs) * 30 / (DAYS * len(runs)) for name in runs[0])
        print(f"| ±{swing:.0%} | {' | '.join(f'{each:.1f}' for each in monthly)} |", flush=True)
