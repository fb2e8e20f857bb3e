"""Calibration on public pairs with recorded verdicts, and files for trying a real judge.

    python benchmarks/judges.py DATA_FOLDER [OUT_FOLDER]

`OUT_FOLDER` gets `traces.jsonl` to import, and `answers.jsonl` and `pairs.jsonl` to calibrate on.
"""

import json
import sys
from pathlib import Path
from random import Random
from statistics import median

from faithfulness import native_trace

from tidegauge.judges.labelled import Row, recorded
from tidegauge.wording import in_full

RECORDED = "GPT-4/Vanilla_NoRules"
SHORT = 2500  # Characters of evidence that a small model reads in a few seconds.


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_trial(data: Path, out: Path) -> None:
    """Fifteen faithful and fifteen unfaithful answers, and fifteen pairs."""
    answers: dict[str, list[dict]] = {"pass": [], "fail": []}
    for row in rows_of(data / "rag_mtrag.jsonl"):
        for response in row["responses"]:
            rating, trace = (
                median(response["human"]["faithfulness"]),
                native_trace(row, response["answer"]),
            )
            evidence = "\n".join(passage["text"] for passage in row["passages"])
            if len(evidence) < SHORT and (rating == 4 or rating <= 2):
                human = "pass" if rating == 4 else "fail"
                shown = {
                    "input": row["question"],
                    "output": response["answer"],
                    "evidence": evidence,
                }
                answers[human].append(shown | {"human": human, "trace": trace})
    rng = Random(0)
    chosen = [each for kind in answers.values() for each in rng.sample(kind, min(15, len(kind)))]
    pairs = [row for row in rows_of(data / "pairwise_llmbar.jsonl") if row["subset"] == "Natural"]
    short = [row for row in pairs if len(row["input"] + row["output_a"] + row["output_b"]) < 1000]
    files = {"traces": [each.pop("trace") for each in chosen], "answers": chosen}
    for name, rows in (files | {"pairs": rng.sample(short, 15)}).items():
        (out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def main(data: str, out: str | None = None) -> None:
    for name in ("pairwise_mtbench", "pairwise_llmbar"):
        rows = []
        for line, row in enumerate(rows_of(Path(data, f"{name}.jsonl")), 1):
            forward, swapped = row["judges"][RECORDED]
            rows.append((line, Row(**row, forward=forward, swapped=swapped)))
        rates = recorded(rows).rates
        print(name, *(f"{n} {in_full(rates[n])}" for n in ("agreement", "position_consistency")))
    if out:
        write_trial(Path(data), Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
