"""Whether a comparison finds a worse release, and how often it tells two equal ones apart.

    python benchmarks/releases.py DATA_FOLDER

The folder holds rag_mtrag.jsonl (IBM's MTRAG, Apache-2.0). A simulated release draws its answers
from those that people rated faithful or unfaithful, and its time and cost from a log-normal.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random

from signs import mtrag, rated, rows_of

from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.stats.histogram import bin_of
from tidegauge.stats.rate import Tally
from tidegauge.traces.assessment import Pattern
from tidegauge.traces.native import read_trace
from tidegauge.views.comparison.changes import Change, Counted, compare_traffic

REQUESTS, RUNS = 600, 1000


def assessed(folder: Path, low: float, high: float) -> list[Pattern]:
    sent = (mtrag(*each) for each in rated(rows_of(folder, "rag_mtrag"), low, high))
    traces = (read_trace(each, "id", EPOCH, Settings.model_construct())[0] for each in sent)
    return [assess(trace, AppSettings()).pattern for trace in traces]


def main(folder: Path) -> None:
    rng, good, bad = Random(0), assessed(folder, 4, 4), assessed(folder, 1, 2)

    def histogram() -> dict[int, Tally]:
        bins = Counter(bin_of(rng.lognormvariate(7, 0.5)) for _ in range(REQUESTS))
        return {at: Tally.of(n) for at, n in bins.items()}

    def release(unfaithful: float) -> Counted:
        drawn = (rng.choice(bad if rng.random() < unfaithful else good) for _ in range(REQUESTS))
        patterns = {pattern: Tally.of(n) for pattern, n in Counter(drawn).items()}
        return Counted(patterns, {"time": histogram(), "cost": histogram(), "tokens": {}})

    def changes(unfaithful: float) -> list[list[Change]]:
        return [compare_traffic(release(unfaithful), release(0.1))[1] for _ in range(RUNS)]

    print(f"Equal releases show a change in {sum(map(bool, changes(0.1)))} of {RUNS} comparisons.")
    leads = Counter(found[0].rate if found else "nothing" for found in changes(0.35))
    print(f"From 10% to 35% unfaithful, the comparison leads with: {dict(leads)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
