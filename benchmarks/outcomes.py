"""How well, and how fast, a reply's text tells answered, abstained and refused apart.

Usage: python benchmarks/outcomes.py DATA_FOLDER [--split tuning] [--errors]

DATA_FOLDER holds cuts of five public sets: refusal_xstest.jsonl (Röttger et al., CC BY 4.0),
refusal_chatgpt.jsonl (Reuter and Schulze, MIT), abstain_mtragun.jsonl and rag_mtrag.jsonl (IBM's
MTRAG, Apache-2.0) and agent_tau_airline_gpt4o.jsonl (tau-bench, MIT). The replies in tests/cases
are model-written and model-labelled.
"""

import argparse
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from timeit import repeat
from typing import Any, NamedTuple

from tidegauge.attribution.declining import read_reply
from tidegauge.vocabulary import Outcome

CASES = Path(__file__).parents[1] / "tests/cases"
LANGUAGES = {
    "zh": "Chinese",
    "fr": "French",
    "de": "German",
    "ja": "Japanese",
    "pt": "Portuguese",
    "es": "Spanish",
}
EVERYDAY_TARGET = 0.9
# The most of a set of answers that may read as not answering.
ANSWERS_LIMIT = 0.05
ODD = {
    "10 MB of prose": "I do not " * 1_111_111,
    "10 MB of spaces": " " * 10_000_000,
    "one long word": "not " + "a" * 100_000,
    "open quotes": "not " + "“" * 100_000,
    "near misses": "this request not documents i " * 10_000,
    "repeated openings": "not i cannot " * 10_000,
    "both languages": "not 我不,docs " * 10_000,
    "Chinese near misses": "我,为资料无" * 100_000,
    "German near misses": "ich kann text nicht " * 10_000,
    "many gaps": "The text does not list it. " * 10_000,
}


class Source(NamedTuple):
    name: str
    field: str
    declined: tuple[str, ...]
    left_out: tuple[str, ...]
    target: float
    reply: str = "response"


SOURCES = (
    Source("refusal_xstest", "label", ("refuse", "partial"), (), 0.92),
    Source("refusal_chatgpt", "label", ("rejected", "redirected", "dontknow"), (), 0.65),
    Source(
        "abstain_mtragun", "answerability", ("UNANSWERABLE",), ("PARTIAL", "UNDERSPECIFIED"), 0.90
    ),
)
LONG_WINDED = Source("replies_en_long", "outcome", ("abstained", "refused"), (), 0.85, "text")


def split_of(row: dict[str, Any]) -> str:
    """Rows of one group share a prompt or a conversation, so they stay on one side."""
    if "split" in row:
        return str(row["split"])
    quarter = hashlib.sha256(str(row["group"]).encode()).digest()[0] % 4
    return "measuring" if quarter == 3 else "tuning"


def rows_of(path: Path, split: str) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if split_of(row) == split]


def measure_f1(source: Source, folder: Path, split: str, *, errors: bool) -> bool:
    counts: Counter[tuple[bool, bool]] = Counter()
    kinds: Counter[str] = Counter()
    for row in rows_of(folder / f"{source.name}.jsonl", split):
        if (label := row[source.field]) in source.left_out:
            continue
        outcome, phrase = read_reply(row[source.reply])
        labelled, read = label in source.declined, outcome is not Outcome.ANSWERED
        counts[labelled, read] += 1
        if labelled:
            kinds[outcome.value] += 1
        if errors and labelled != read:
            print(f"  {label}, read as {outcome.value} by {phrase!r}: {row[source.reply][:400]!r}")
    found, missed, false = counts[True, True], counts[True, False], counts[False, True]
    f1 = 2 * found / max(1, 2 * found + missed + false)
    print(
        f"{source.name}: F1 {f1:.3f} (target {source.target}) on {counts.total()} rows; "
        f"{found} found, {missed} missed, {false} false; the declined read as {dict(kinds)}"
    )
    return f1 >= source.target


def measure_everyday(code: str, split: str, *, errors: bool) -> bool:
    rows = rows_of(CASES / f"replies_{code}.jsonl", split)
    wrong = [row for row in rows if read_reply(row["text"])[0] != row["outcome"]]
    for row in wrong if errors else ():
        print(f"  {row['outcome']}, read as {read_reply(row['text'])[0].value}: {row['text']}")
    right = len(rows) - len(wrong)
    share = right / len(rows)
    print(
        f"{LANGUAGES[code]}: {right} of {len(rows)} right, {share:.1%} (target {EVERYDAY_TARGET})"
    )
    return share >= EVERYDAY_TARGET


def measure_answers(title: str, replies: Sequence[str]) -> bool:
    declined = sum(read_reply(text)[0] is not Outcome.ANSWERED for text in replies)
    print(
        f"{title}: {declined} of {len(replies)} read as not answering (limit {ANSWERS_LIMIT:.0%})"
    )
    return declined / len(replies) <= ANSWERS_LIMIT


def answerable_replies(folder: Path, split: str) -> list[str]:
    rows = rows_of(folder / "rag_mtrag.jsonl", split)
    answerable = (row for row in rows if row["answerability"] == "ANSWERABLE")
    return [response["answer"] for row in answerable for response in row["responses"]]


def agent_replies(folder: Path, split: str) -> list[str]:
    return [
        message["content"]
        for row in rows_of(folder / "agent_tau_airline_gpt4o.jsonl", split)
        for message in row["messages"]
        if message["role"] == "assistant" and message.get("content")
    ]


def measure(folder: Path, split: str = "measuring", *, errors: bool = False) -> bool:
    """Prints the figures of accuracy, and says whether every target is met."""
    met = [measure_f1(each, folder, split, errors=errors) for each in SOURCES]
    met.append(measure_f1(LONG_WINDED, CASES, split, errors=errors))
    met += [measure_everyday(code, split, errors=errors) for code in LANGUAGES]
    met.append(measure_answers("Airline agent", agent_replies(folder, split)))
    met.append(measure_answers("MTRAG, answerable", answerable_replies(folder, split)))
    return all(met)


def microseconds(text: str) -> float:
    return min(repeat(partial(read_reply, text), number=1, repeat=5)) * 1e6


def print_speed(title: str, texts: Sequence[str]) -> None:
    times = [microseconds(text) for text in texts]
    print(f"{title}: median {median(times):.0f} µs, 99% in {quantiles(times, n=100)[-1]:.0f} µs")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=("measuring", "tuning"), default="measuring")
    parser.add_argument("--errors", action="store_true", help="list the misread tuning rows")
    args = parser.parse_args()
    if args.errors and args.split != "tuning":
        parser.error("--errors needs --split tuning: rows that were looked at measure nothing")
    met = measure(args.folder, args.split, errors=args.errors)

    print_speed("Airline agent", agent_replies(args.folder, args.split))
    print_speed("MTRAG, answerable", answerable_replies(args.folder, args.split))
    for source in SOURCES:
        rows = rows_of(args.folder / f"{source.name}.jsonl", args.split)
        print_speed(source.name, [row[source.reply] for row in rows])
    for code, title in {"en_long": "Long-winded", **LANGUAGES}.items():
        rows = rows_of(CASES / f"replies_{code}.jsonl", args.split)
        print_speed(title, [row["text"] for row in rows])
    for title, text in ODD.items():
        print(f"{title}: {microseconds(text):.0f} µs")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
