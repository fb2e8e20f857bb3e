"""How often the checks fail answers that people rated faithful, and answers that they did not.

Usage: python benchmarks/faithfulness.py DATA_FOLDER

DATA_FOLDER holds rag_mtrag.jsonl, a cut of the human evaluations of IBM's MTRAG benchmark
(Katsis et al., Apache-2.0), whose raters scored each answer's faithfulness from 1 to 4.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.stats.rate import proportion
from tidegauge.traces.native import read_trace
from tidegauge.vocabulary import Reason, Status

TARGET = 0.05


class Answer(NamedTuple):
    faithfulness: float
    failures: frozenset[Reason]


def native_trace(row: dict[str, Any], answer: str) -> dict[str, Any]:
    given = [each["text"] for each in (*row["passages"], *row["history"])]
    return {
        "app": "mtrag",
        "input": row["question"],
        "output": answer,
        "steps": [
            {"layer": "retrieval", "query": row["question"], "documents": row["passages"]},
            {"layer": "context", "text": "\n\n".join([*given, row["question"]])},
            {"layer": "generation", "output": answer},
        ],
    }


def assessed_answers(path: Path) -> Iterator[Answer]:
    with path.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            for response in row["responses"]:
                sent = native_trace(row, response["answer"])
                trace, _ = read_trace(sent, row["id"], EPOCH, Settings())
                reasons = {finding.reason for finding in assess(trace, AppSettings()).findings}
                failures = frozenset(each for each in reasons if each.status is Status.FAIL)
                yield Answer(median(response["human"]["faithfulness"]), failures)


def print_share(title: str, answers: Sequence[Answer]) -> float | None:
    rate = proportion(sum(bool(each.failures) for each in answers), len(answers))
    if rate.value is None:
        print(f"{title}: no answers")
        return None
    print(
        f"{title}: {rate.numerator}/{rate.denominator} fail a check, "
        f"{rate.value:.1%} (95% interval {rate.low:.1%} to {rate.high:.1%})"
    )
    reasons = Counter(reason for each in answers for reason in each.failures)
    for reason, count in reasons.most_common():
        if reason is not Reason.LAYER_FAILED:
            print(f"  {reason}: {count}")
    return rate.value


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare the checks with human ratings.")
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    path = parser.parse_args().folder / "rag_mtrag.jsonl"
    if not path.is_file():
        parser.error(f"{path} is not a file")
    answers = list(assessed_answers(path))
    print(f"{len(answers)} answers, by median human faithfulness")
    false_alarms = print_share("Rated 4", [a for a in answers if a.faithfulness == 4])
    print_share("Rated 2 or less", [a for a in answers if a.faithfulness <= 2])
    met = false_alarms is not None and false_alarms <= TARGET
    print(f"Target, at most {TARGET:.0%} of those rated 4: {'met' if met else 'missed'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
