"""Finding the bank's metrics that suit a task: a search of their cards, then a reranking."""

import math
from collections import Counter
from collections.abc import Sequence

from tidegauge.judges.induction.bank.text import words
from tidegauge.judges.induction.candidate import Candidate
from tidegauge.judges.llm import Model, object_schema, prompt
from tidegauge.judges.replies import read_texts

KEPT = 30
_STEM = 6
_RERANK = (
    "Choose the {count} metrics most likely to predict how people judge outputs of this task, the"
    ' best first. The task: {task}\n\nReply with only this JSON: {{"metrics": ["a name", "…"]}}'
)


def retrieve(task: str, bank: Sequence[Candidate], model: Model | None) -> list[Candidate]:
    """Among equals, the earlier in the bank wins."""
    relevance = _bm25(task, [f"{c.card.name} {c.card.measures} {c.card.use}" for c in bank])
    found = [bank[at] for at in sorted(range(len(bank)), key=lambda at: -relevance[at])]
    if model and len(found) > KEPT:
        cards = {each.card.name: each.card.measures for each in found[: 2 * KEPT]}
        schema = object_schema(metrics={"type": "array", "items": {"type": "string"}})
        call = model.ask(prompt(_RERANK.format(count=KEPT, task=task), metrics=cards), schema)
        chosen = read_texts(call, "metrics")
        found.sort(
            key=lambda c: chosen.index(c.card.name) if c.card.name in chosen else len(chosen)
        )
    return found[:KEPT]


def _bm25(query: str, documents: Sequence[str]) -> list[float]:
    """Short words say nothing of a task, and a word's first letters stand in for its stem."""

    def terms(text: str) -> Counter[str]:
        return Counter(word[:_STEM] for word in words(text) if len(word) > 3)

    counted, asked = [terms(each) for each in documents], terms(query)
    usual = sum(each.total() for each in counted) / max(len(counted), 1)
    having = Counter(term for each in counted for term in each)
    return [
        sum(
            math.log(1 + (len(counted) - having[term] + 0.5) / (having[term] + 0.5))
            * each[term]
            / (each[term] + 0.3 + 0.9 * each.total() / usual)
            for term in asked
        )
        for each in counted
    ]
