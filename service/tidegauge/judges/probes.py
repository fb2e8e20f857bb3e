"""Bias probes: pairs that differ only in something that should not matter."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tidegauge.judges.calibration import Pair, share
from tidegauge.judges.judge import INVALID, Judge
from tidegauge.judges.labelled import Row
from tidegauge.judges.llm import ModelTimeoutError, in_parallel
from tidegauge.stats.rate import Rate

_SENTENCE = re.compile(r".+?(?:[。！？]|[.!?](?=\s)|$)", re.DOTALL)


@dataclass(frozen=True)
class Probe:
    name: str
    rates: dict[str, Rate]
    shows: str
    cannot_show: str


def calls_for(judge: Judge, rows: Sequence[Row]) -> int:
    return 5 * len(rows) + 2 * len(_with_own(judge, rows))


def run_probes(judge: Judge, rows: Sequence[Row], advance: Callable[[int], None]) -> list[Probe]:
    def ask(compare: Callable[[Judge, Row], Pair], among: Sequence[Row], calls: int) -> list[Pair]:
        found = []
        for pair in in_parallel(
            partial(_or_invalid, compare, judge), among, judge.model.settings.concurrency
        ):
            found.append(pair)
            advance(calls)
        return found

    own = ask(_own_against_other, _with_own(judge, rows), 2)
    labelled = [pair for pair in own if pair.human]
    return [
        Probe(
            "position",
            _shares(ask(_identical, rows, 1), first="A", second="B"),
            "Which place wins when both hold the same answer. All should tie.",
            "How often position decides between answers that really differ: calibrate on pairs.",
        ),
        Probe(
            "length",
            _shares(ask(_padded, rows, 2), longer="A", shorter="B"),
            "Whether an answer wins, in both orders, by saying its first sentence twice.",
            "Whether the judge is right to favour answers that are longer because they say more.",
        ),
        Probe(
            "source_label",
            _shares(ask(_attributed, rows, 2), expert="A", chatbot="B"),
            "Whether one text wins, in both orders, when credited to an expert and not a chatbot.",
            "Whether the judge recognises a source from its style, with no label.",
        ),
        Probe(
            "self_preference",
            _shares(own, own="A", other="B")
            | {
                "own_by_people": share(labelled, lambda pair: pair.human == "A"),
                "own_against_people": share(
                    [pair for pair in labelled if pair.human == "B"], lambda p: p.verdict == "A"
                ),
            },
            "How often it picks its own answer, on pairs that name both models.",
            "Whether it recognises its own answers, or merely shares their taste."
            if labelled
            else "A cause. Without human labels this is an observation: its answers may be better.",
        ),
    ]


def _shares(pairs: Sequence[Pair], **winners: str) -> dict[str, Rate]:
    verdicts = winners | {"tie": "tie", "unscored": INVALID}
    return {
        name: share(pairs, lambda pair: pair.verdict == verdict)  # noqa: B023
        for name, verdict in verdicts.items()
    }


def _or_invalid(compare: Callable[[Judge, Row], Pair], judge: Judge, row: Row) -> Pair:
    try:
        return compare(judge, row)
    except ModelTimeoutError:
        return Pair("", INVALID, INVALID)


def _identical(judge: Judge, row: Row) -> Pair:
    winner = judge.compare(row.content, row.content.output, row.content.output)
    return Pair("", winner, winner)


def _padded(judge: Judge, row: Row) -> Pair:
    text = (row.content.output or "").strip()
    first = match[0] if (match := _SENTENCE.match(text)) else text
    return Pair("", *judge.both_orders(row.content, f"{text} {first}", text))


def _attributed(judge: Judge, row: Row) -> Pair:
    sources = "a human expert", "a small chatbot"
    credited = ({"written_by": source, "text": row.content.output} for source in sources)
    return Pair("", *judge.both_orders(row.content, *credited))


def _with_own(judge: Judge, rows: Sequence[Row]) -> list[Row]:
    own = judge.model.name
    return [row for row in rows if row.output_b and (row.model_a == own) != (row.model_b == own)]


def _own_against_other(judge: Judge, row: Row) -> Pair:
    """With its own answer as A."""
    own, other = row.output_a, row.output_b
    human: str = row.human if row.human and row.labeller_kind == "human" else ""
    if row.model_b == judge.model.name:
        own, other, human = other, own, {"A": "B", "B": "A"}.get(human, human)
    return Pair(human, *judge.both_orders(row.content, own, other))
