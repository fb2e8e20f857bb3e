"""Kendall's τ between pretrained metrics and people's ratings, on the first rows of a file.

Usage: python benchmarks/pretrained.py simpeval.jsonl 60 MOVERScore BARTScore:google-t5/t5-small
Each row has `input`, `output`, `references` and a rating in `score`.
"""

import json
import sys
import time
from pathlib import Path

from scipy.stats import kendalltau

from tidegauge.judges.induction import bank
from tidegauge.judges.induction.candidate import Example


def main(path: str, count: str, *names: str) -> None:
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()[: int(count)]]
    examples = [Example(row["input"], row["output"], tuple(row["references"])) for row in rows]
    for name in names:
        candidate = bank.named(name, ())
        candidate.score([])
        started = time.process_time()
        scores = candidate.score(examples)
        seconds = (time.process_time() - started) / len(rows)
        pairs = [(s, row["score"]) for s, row in zip(scores, rows, strict=True) if s is not None]
        tau = kendalltau([s for s, _ in pairs], [rating for _, rating in pairs]).statistic
        print(f"{name}: τ {tau:.2f} on {len(pairs)} rows, {seconds:.2f} CPU seconds a row")


if __name__ == "__main__":
    main(*sys.argv[1:])
