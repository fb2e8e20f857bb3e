"""Coverage of revisits' intervals on simulated populations, and what a judge's strata save.

    python benchmarks/revisits.py [DATA_FOLDER]

With a folder that has `apistrat.csv` and `apistrat_expected.json`, it first compares with R.
"""

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np

from tidegauge.revisits.spreadsheets import read_sample
from tidegauge.stats.survey import BAND_CUTS, Unit, allocate, estimate

POPULATION = 20_000
RUNS = 2000
JUDGES = {"good": 2.5, "useless": 0.0, "inverted": -2.5}  # A score is this × failure + noise.


def against_r(folder: Path) -> float:
    """The largest difference in an estimate, a standard error or a bound."""
    expected = json.loads((folder / "apistrat_expected.json").read_text())
    differences = []
    for outcome, whole in expected["svyciprop_beta"].items():
        for value, theirs in {None: whole, **expected["svyciprop_beta_by_domain"][outcome]}.items():
            with (folder / "apistrat.csv").open("rb") as stream:
                sample = read_sample(stream, outcome, value and (expected["domain_column"], value))
            found = estimate(*sample, guard=False)
            ours = found.value, found.standard_error, found.low, found.high
            names = "estimate", "se", "lower", "upper"
            differences += [
                abs(each - theirs[name]) for each, name in zip(ours, names, strict=True)
            ]
    return max(differences)


def cell(rate: float, size: int, skill: float | None) -> tuple[float, float]:
    """Coverage and mean width. With no `skill`, the sample is a simple random one."""
    rng = np.random.default_rng([size, round(100 * rate)])
    failed = np.arange(POPULATION) < rate * POPULATION
    scores = (skill or 0) * failed + rng.standard_normal(POPULATION)
    bands = np.searchsorted(np.quantile(scores, [] if skill is None else BAND_CUTS), scores)
    strata = {str(band): failed[bands == band] for band in np.unique(bands)}
    sizes = {name: len(members) for name, members in strata.items()}
    counts, bounds = allocate(sizes, sizes, size), []
    for _ in range(RUNS):
        drawn = {name: rng.choice(strata[name], n, replace=False) for name, n in counts.items()}
        found = estimate([Unit(name, y) for name in drawn for y in drawn[name].tolist()], sizes)
        bounds.append((found.low, found.high))
    low, high = np.array(bounds).T
    return np.mean((low <= rate) & (rate <= high)), np.mean(high - low)


def main(folder: str | None = None) -> None:
    if folder:
        print(f"largest difference from R's survey package: {against_r(Path(folder)):.1e}")
    print("rate     n judge     coverage  width against no judge  labels saved")
    for rate, size in product((0.02, 0.1, 0.3), (50, 100, 300)):
        plain = cell(rate, size, None)[1]
        for judge, skill in JUDGES.items():
            coverage, width = cell(rate, size, skill)
            wider, saved = width / plain - 1, 1 - (width / plain) ** 2
            print(f"{rate:4.0%} {size:5} {judge:9} {coverage:8.3f} {wider:+23.1%} {saved:13.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
