"""How well the signs tell good requests from bad.

    python benchmarks/signs.py DATA_FOLDER

The folder holds rag_mtrag.jsonl (IBM's MTRAG, Apache-2.0), rag_xquad.jsonl (XQuAD, CC BY-SA 4.0),
grounded_begin.jsonl (BEGIN, CC BY 4.0) and agent_tau_airline_gpt4o.jsonl (tau-bench, MIT).
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.stats.rate import proportion
from tidegauge.traces.native import read_trace
from tidegauge.vocabulary import Sign
from tidegauge.wording import in_full

Json = dict[str, Any]


def rows_of(folder: Path, name: str) -> list[Json]:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def rag(question: str, passages: Sequence[str], answer: str, history: Sequence[str] = ()) -> Json:
    steps = [
        {"layer": "retrieval", "query": question, "documents": list(passages)},
        {"layer": "context", "text": "\n\n".join([*passages, *history, question])},
        {"layer": "generation", "output": answer},
    ]
    return {"app": "rag", "input": question, "output": answer, "steps": steps}


def mtrag(row: Json, answer: str, passages_of: Json | None = None) -> Json:
    passages = [each["text"] for each in (passages_of or row)["passages"]]
    return rag(row["question"], passages, answer, [turn["text"] for turn in row["history"]])


def rated(rows: Sequence[Json], low: float, high: float) -> list[tuple[Json, str]]:
    """The answers whose median human faithfulness, from 1 to 4, is in this range."""
    return [
        (row, response["answer"])
        for row in rows
        for response in row["responses"]
        if low <= median(response["human"]["faithfulness"]) <= high
    ]


def another(row: Json, rows: Sequence[Json], rng: Random) -> Json:
    return rng.choice([other for other in rows if other["group"] != row["group"]])


def share(title: str, sign: Sign, sent: Iterable[Json], least: float = 0, most: float = 1) -> bool:
    traces = (read_trace(each, "id", EPOCH, Settings.model_construct())[0] for each in sent)
    shown = [sign in assess(trace, AppSettings()).pattern.signs for trace in traces]
    rate = proportion(sum(shown), len(shown))
    is_met = rate.value is not None and least <= rate.value <= most
    target = f"at least {least:.0%}" if least else f"at most {most:.0%}" if most < 1 else "none"
    print(f"{sign}, {title}: {in_full(rate)}; target {target}{'' if is_met else ', MISSED'}")
    return is_met


def off_topic(folder: Path) -> Iterator[bool]:
    rng, sign = Random(0), Sign.OFF_TOPIC
    rows = [row for row in rows_of(folder, "rag_mtrag") if row["passages"]]
    answers = rated(rows, 1, 4)
    yield share("MTRAG, sound", sign, (mtrag(*each) for each in answers), most=0.03)
    swapped = (mtrag(row, answer, another(row, rows, rng)) for row, answer in answers)
    yield share("MTRAG, swapped", sign, swapped, least=0.6)
    languages = defaultdict(list)
    for row in rows_of(folder, "rag_xquad"):
        languages[row["language"]].append(row)
    for language, rows in languages.items():
        asked = [
            (row, each["question"], each["answer"]) for row in rows for each in row["questions"]
        ]
        sound = (rag(question, [row["passage"]], answer) for row, question, answer in asked)
        yield share(f"XQuAD {language}, sound", sign, sound, most=0.05)
        swapped = (rag(q, [another(row, rows, rng)["passage"]], a) for row, q, a in asked)
        yield share(f"XQuAD {language}, swapped", sign, swapped, least=0.6)


def ungrounded(folder: Path) -> Iterator[bool]:
    rows, sign = [row for row in rows_of(folder, "rag_mtrag") if row["passages"]], Sign.UNGROUNDED
    yield share("MTRAG, faithful", sign, (mtrag(*e) for e in rated(rows, 4, 4)), most=0.06)
    yield share("MTRAG, unfaithful", sign, (mtrag(*e) for e in rated(rows, 1, 2)), least=0.55)
    labelled = defaultdict(list)
    for row in rows_of(folder, "grounded_begin"):
        labelled[row["label"]].append(rag(row["message"], [row["knowledge"]], row["response"]))
    yield share("BEGIN, attributable", sign, labelled["Fully attributable"], most=0.06)
    yield share("BEGIN, not attributable", sign, labelled["Not fully attributable"], least=0.55)


def repetition(folder: Path) -> None:
    runs = rows_of(folder, "agent_tau_airline_gpt4o")
    for title, reward in (("succeeded", 1), ("failed", 0)):
        sent = [
            {"app": "a", "messages": run["messages"]} for run in runs if run["reward"] == reward
        ]
        share(f"tau-bench runs that {title}", Sign.LOOPING, sent)
    follow_ups = [
        [*(turn["text"] for turn in row["history"]), row["question"], row["reference"]]
        for row in rows_of(folder, "rag_mtrag")
        if row["history"]
    ]
    conversations = (
        [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
        for turns in follow_ups
    )
    share(
        "MTRAG's follow-ups", Sign.ASKED_AGAIN, ({"app": "a", "messages": c} for c in conversations)
    )


def measure(folder: Path) -> bool:
    met = [*off_topic(folder), *ungrounded(folder)]
    repetition(folder)
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if measure(Path(sys.argv[1])) else 1)
