"""How often the figure check fails right answers, and how often it catches altered ones.

Usage: python benchmarks/figures.py DATA_FOLDER

docs/figures.md describes the folder's files and credits their authors. TAT-QA has values and
derivations, not replies, so the replies here are simulated from them in several styles.
"""

import argparse
import json
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.stats.rate import proportion
from tidegauge.traces.native import read_trace
from tidegauge.vocabulary import Reason, Status
from tidegauge.wording import in_full

Row = dict[str, Any]

AMOUNT = re.compile(r"\d[\d,]*\d(?:\.\d+)?|\d(?:\.\d+)?")
LARGER = {"thousand": "million", "million": "billion"}


def rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def reasons(sent: Row) -> set[Reason]:
    trace, _ = read_trace({"app": "figures"} | sent, "trace", EPOCH, Settings())
    return {finding.reason for finding in assess(trace, AppSettings()).findings}


def fails(sent: Row) -> bool:
    return any(reason.status is Status.FAIL for reason in reasons(sent))


def rag(question: str, passages: Sequence[str], answer: str, history: Sequence[str] = ()) -> Row:
    documents = [{"id": f"passage-{n}", "text": text} for n, text in enumerate(passages)]
    steps = [
        {"layer": "retrieval", "query": question, "documents": documents},
        {"layer": "context", "text": "\n\n".join([*passages, *history, question])},
        {"layer": "generation", "output": answer},
    ]
    return {"input": question, "output": answer, "steps": steps}


def with_scale(amount: str, scale: str) -> str:
    if scale == "percent":
        return f"{amount}%"
    return f"${amount} {scale}".replace("$-", "-$") if scale else amount


def replies(question: Row) -> Iterator[tuple[str, str, list[str]]]:
    """Each style, the right reply in it, and the amounts that the reply copies from the report."""
    scale, working = question["scale"], question["derivation"].strip()
    if question["answer_type"] != "arithmetic":
        amounts = AMOUNT.findall(" ".join(question["answer"]))
        copied = [each for each in amounts if not re.fullmatch(r"(19|20)\d\d", each)]
        yield "copied, bare", " and ".join(question["answer"]), copied
        if copied:
            scaled = " and ".join(with_scale(each, scale) for each in copied)
            yield "copied, with its scale", f"It was **{scaled}**.", copied
            subject = re.sub(r"(?i)^(what|how much) (is|was|were|are) ", "", question["question"])
            yield "copied, in a sentence", f"For {subject.strip(' ?')}: {scaled}.", copied
            if scale in LARGER and (value := float(copied[0].replace(",", ""))) >= 1000:
                yield "copied, rounded", f"About ${value / 1000:,.1f} {LARGER[scale]}.", []
        return
    result = with_scale(f"{question['answer']:,}", scale)
    operands = AMOUNT.findall(working)
    copied = [each for each in operands if len(each) > 1 and not re.fullmatch(r"100|20\d\d", each)]
    yield "no working", f"The answer is {result}.", []
    yield "working in symbols", f"{working} = {result}", copied
    yield "result first", f"It is **{result}**, calculated as {working}.", copied
    latex = working.replace("$", r"\$").replace(",", "{,}").replace("%", r"\%")
    latex = re.sub(r"^\(([^()]+)\) ?/ ?([^()/]+)$", r"\\frac{\1}{\2}", latex)
    unit = r"\%" if scale == "percent" else rf" \text{{ {scale}}}"
    equation = rf"\[ \text{{Result}} = {latex} \approx {question['answer']}{unit} \]"
    yield "LaTeX", equation, [each for each in copied if "," not in each]
    if len(amounts := list(dict.fromkeys(copied))) == 2:
        given = f"The report gives {amounts[0]} and {amounts[1]}"
        yield "working in prose", f"{given}, so the answer is {result}.", amounts


def alterations(amount: str, draw: random.Random) -> Iterator[str]:
    """A digit changed, two swapped, 7% to 40% more, and ten times as much."""
    places = [at for at, char in enumerate(amount) if char.isdigit()]
    at = draw.choice(places)
    digit = draw.choice([each for each in "123456789" if each != amount[at]])
    yield amount[:at] + digit + amount[at + 1 :]
    if pairs := [
        at for at in places if at + 1 in places and amount[at + 1] not in "0" + amount[at]
    ]:
        at = draw.choice(pairs)
        yield amount[:at] + amount[at + 1] + amount[at] + amount[at + 2 :]
    value, decimals = float(amount.replace(",", "")), len(amount.partition(".")[2])
    yield f"{value * draw.uniform(1.07, 1.4):,.{decimals}f}"
    yield f"{value * 10:,.{decimals}f}"


def financial_answers(path: Path) -> Iterator[tuple[bool, str, Row]]:
    """Whether the answer is right, its style, and its trace."""
    draw = random.Random(1)
    for row in rows(path):
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in row["table"])
        passages = [table, *row["paragraphs"]]
        for question in row["questions"]:
            for style, reply, copied in replies(question):
                yield True, style, rag(question["question"], passages, reply)
                if not copied:
                    continue
                amount = draw.choice(copied)
                altered = draw.choice(list(alterations(amount, draw)))
                whole = rf"(?<![\d,.]){re.escape(amount)}(?![,.]?\d)"
                if (wrong := re.sub(whole, altered, reply, count=1)) != reply:
                    yield False, style, rag(question["question"], passages, wrong)


def share(title: str, failed: Sequence[bool]) -> float:
    print(f"{title}: {in_full(proportion(sum(failed), len(failed)))}")
    return sum(failed) / len(failed)


def measure_tatqa(folder: Path) -> bool:
    groups: dict[bool, dict[str, list[bool]]] = {True: defaultdict(list), False: defaultdict(list)}
    for right, style, sent in financial_answers(folder / "figures_tatqa.jsonl"):
        groups[right][style].append(Reason.UNSUPPORTED_FIGURE in reasons(sent))
    shares = {}
    for right, title in ((True, "right answers"), (False, "altered answers")):
        everything = [each for failed in groups[right].values() for each in failed]
        shares[right] = share(f"TAT-QA, {title} that fail", everything)
        for style, failed in groups[right].items():
            share(f"  {style}", failed)
    return shares[True] <= 0.05 and shares[False] >= 0.9


def measure_mtrag(folder: Path) -> bool:
    rated = []
    for row in rows(folder / "rag_mtrag.jsonl"):
        passages, history = ([each["text"] for each in row[k]] for k in ("passages", "history"))
        for response in row["responses"]:
            sent = rag(row["question"], passages, response["answer"], history)
            rated.append((median(response["human"]["faithfulness"]), fails(sent)))
    faithful = share("MTRAG, answers rated 4 that fail", [f for score, f in rated if score == 4])
    share("MTRAG, answers rated 2 or less that fail", [f for score, f in rated if score <= 2])
    return faithful < 0.02


def measure_tau_bench(folder: Path) -> bool:
    runs = rows(folder / "agent_tau_airline_gpt4o.jsonl")
    policy = rows(folder / "agent_tau_airline_policy.jsonl")[0]["system_prompt"]
    met = True
    for title, opening in (("with", [{"role": "system", "content": policy}]), ("without", [])):
        failed = defaultdict(list)
        for run in runs:
            failed[run["reward"] == 1].append(fails({"messages": opening + run["messages"]}))
        print(f"τ-bench, {title} the system prompt")
        met &= share("  successful runs that fail a check", failed[True]) < 0.08
        share("  failed runs that fail a check", failed[False])
    return met


def measure(folder: Path) -> bool:
    """Print the figures, and say whether every target is met."""
    met = all([measure_tatqa(folder), measure_mtrag(folder), measure_tau_bench(folder)])
    print(f"Targets of the figure check: {'met' if met else 'missed'}")
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the figure check on public data.")
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    sys.exit(0 if measure(parser.parse_args().folder) else 1)
