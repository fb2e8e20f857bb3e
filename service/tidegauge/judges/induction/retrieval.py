"""Finding the bank's metrics that suit a task: a search of their cards, then a reranking."""

import importlib.util
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tidegauge.errors import InputError
from tidegauge.judges.induction import colbert
from tidegauge.judges.induction.bank.text import words
from tidegauge.judges.induction.candidate import Candidate
from tidegauge.judges.llm import Model, object_schema, prompt
from tidegauge.judges.replies import read_texts

KEPT = 30
AUTO, BM25, COLBERT = "auto", "bm25", "colbert-ir/colbertv2.0"
_STEM = 6
_RERANK = (
    "Choose the {count} metrics most likely to predict how people judge outputs of this task, the"
    ' best first. The task: {task}\n\nReply with only this JSON: {{"metrics": ["a name", "…"]}}'
)


# How well each document suits a query.
Search = Callable[[str, Sequence[str]], list[float]]


@dataclass(frozen=True)
class Shortlist:
    """`retriever` is None if none was named, and there was nothing to leave out."""

    candidates: list[Candidate] = field(default_factory=list)
    retriever: str | None = None
    warnings: list[str] = field(default_factory=list)


def retrieve(
    task: str, bank: Sequence[Candidate], model: Model | None, retriever: str = BM25
) -> Shortlist:
    name, warnings = _settled(retriever, len(bank))
    found = _reranked(task, ranked(task, bank, search_by(name)), model)
    is_needless = retriever == AUTO and len(bank) <= KEPT
    return Shortlist(found[:KEPT], None if is_needless else name, warnings)


def search_by(retriever: str) -> Search:
    """Loads the model, if it names one."""
    if retriever.lower() == BM25:
        return _bm25
    try:
        return colbert.encoder(retriever).relevance
    except InputError as error:
        raise InputError(f"the retriever is {AUTO}, {BM25} or a model, and {error}") from error


def ranked(task: str, bank: Sequence[Candidate], search: Search) -> list[Candidate]:
    """Among equals, the earlier in the bank wins."""
    relevance = search(task, [f"{c.card.name} {c.card.measures} {c.card.use}" for c in bank])
    return [bank[at] for at in sorted(range(len(bank)), key=lambda at: -relevance[at])]


def _settled(retriever: str, cards: int) -> tuple[str, list[str]]:
    """`auto` is ColBERT where it can run, but nothing is downloaded if every card will be kept."""
    if retriever != AUTO:
        return retriever, []
    if cards <= KEPT or not all(map(importlib.util.find_spec, colbert.LIBRARIES)):
        return BM25, []
    try:
        colbert.encoder(COLBERT)
    except InputError as error:
        cause = str(error).partition("\n")[0]
        return BM25, [f"BM25 searched the bank in place of ColBERT: {cause}"]
    return COLBERT, []


def _reranked(task: str, found: list[Candidate], model: Model | None) -> list[Candidate]:
    if model and len(found) > KEPT:
        cards = {each.card.name: each.card.measures for each in found[: 2 * KEPT]}
        schema = object_schema(metrics={"type": "array", "items": {"type": "string"}})
        call = model.ask(prompt(_RERANK.format(count=KEPT, task=task), metrics=cards), schema)
        chosen = read_texts(call, "metrics")
        found.sort(
            key=lambda c: chosen.index(c.card.name) if c.card.name in chosen else len(chosen)
        )
    return found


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
