"""Cheap features of a text. They need no reference, library or model."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial

from tidegauge.attribution.declining import read_reply
from tidegauge.judges.induction.bank.text import is_complete, ngrams, sentences, words
from tidegauge.judges.induction.candidate import Candidate, Card, Example, one_by_one
from tidegauge.vocabulary import Outcome

_SURFACE = "It sees form, not meaning, so it is easy to game and may stand in for something else."


def _feature(
    name: str, measures: str, use: str, how: str, score: Callable[[Example], float | None]
) -> Candidate:
    return Candidate(Card(name, measures, use, how, _SURFACE), one_by_one(score))


def _share(items: Sequence[object], among: Collection[object]) -> float | None:
    return sum(item in among for item in items) / len(items) if items and among else None


def _copied(n: int, example: Example) -> float | None:
    return _share(ngrams(example.output, n), set(ngrams(example.input, n)))


def _novel(example: Example) -> float | None:
    copied = _copied(1, example)
    return None if copied is None else 1 - copied


def _ratio(measure: Callable[[str], float], example: Example) -> float | None:
    before = measure(example.input)
    return math.log((measure(example.output) + 1) / (before + 1)) if before else None


def _sentence_length(text: str) -> float:
    return len(words(text)) / max(len(sentences(text)), 1)


def _word_length(text: str) -> float:
    return sum(map(len, words(text))) / max(len(words(text)), 1)


def _redundancy(example: Example) -> float | None:
    found = words(example.output)
    return 1 - len(set(found)) / len(found) if found else None


def _declines(example: Example) -> float:
    observed = example.observed
    outcome = observed.pattern.outcome if observed else read_reply(example.output)[0]
    return float(outcome in (Outcome.ABSTAINED, Outcome.REFUSED))


FEATURES = (
    _feature(
        "length",
        "How long the output is.",
        "Any task in which people want a brief answer, or a thorough one.",
        "The logarithm of its characters.",
        lambda example: math.log1p(len(example.output)),
    ),
    _feature(
        "lines",
        "How many lines the output has.",
        "Code completion, lists and structured answers.",
        "The logarithm of its lines that are not blank.",
        lambda example: math.log1p(sum(bool(x.strip()) for x in example.output.splitlines())),
    ),
    _feature(
        "compression",
        "How much shorter the output is than the input.",
        "Summarising, simplifying and rewriting.",
        "The logarithm of the input's characters over the output's.",
        lambda e: math.log((len(e.input) + 1) / (len(e.output) + 1)) if e.input else None,
    ),
    _feature(
        "retention",
        "How much of the input's wording the output keeps.",
        "Keeping the meaning in a summary, simplification or rewrite; staying on topic.",
        "The share of the input's words that are in the output.",
        lambda example: _share(words(example.input), set(words(example.output))),
    ),
    _feature(
        "copying",
        "How much of the output is lifted from the input.",
        "Telling paraphrase and abstraction from extraction.",
        "The share of the output's three-word runs that are in the input.",
        partial(_copied, 3),
    ),
    _feature(
        "novelty",
        "How many of the output's words are its own.",
        "Paraphrase, creative writing, and spotting additions.",
        "The share of the output's words that are not in the input.",
        _novel,
    ),
    _feature(
        "sentence_length",
        "Readability: how long the output's sentences are.",
        "Simplification and plain language.",
        "Words a sentence.",
        lambda example: _sentence_length(example.output),
    ),
    _feature(
        "word_length",
        "Readability: how long the output's words are.",
        "Simplification and plain language, in scripts with spaces.",
        "Characters a word.",
        lambda example: _word_length(example.output),
    ),
    _feature(
        "word_length_change",
        "Whether the output uses longer words than the input.",
        "Lexical simplification, and matching the user's register.",
        "The logarithm of the ratio of their characters a word.",
        partial(_ratio, _word_length),
    ),
    _feature(
        "sentence_splitting",
        "Whether the output has more sentences than the input.",
        "Simplification and explanation.",
        "The logarithm of the ratio of their sentences.",
        partial(_ratio, lambda text: len(sentences(text))),
    ),
    _feature(
        "repetition",
        "How much the output repeats itself.",
        "Fluency; spotting loops and padding.",
        "The share of its words that it has used before.",
        _redundancy,
    ),
    _feature(
        "complete_ending",
        "Whether the output ends like a finished sentence or expression.",
        "Spotting answers and code that were cut off.",
        "1 if its last character closes something.",
        lambda example: float(is_complete(example.output)),
    ),
    _feature(
        "support",
        "How far the evidence supports the output's wording.",
        "Faithfulness and groundedness in question answering from retrieved documents.",
        "The share of the output's word pairs that are in the evidence.",
        lambda example: _share(ngrams(example.output, 2), set(ngrams(example.evidence or "", 2))),
    ),
    _feature(
        "evidence_length",
        "How much evidence or conversation came before the output.",
        "Retrieval, agents and dialogue, where a long struggle is a bad sign.",
        "The logarithm of the evidence's characters.",
        lambda example: math.log(len(example.evidence)) if example.evidence else None,
    ),
    _feature(
        "declines",
        "Whether the output abstains or refuses.",
        "Helpfulness in assistants and question answering.",
        "The trace's outcome, or else the reading of the text.",
        _declines,
    ),
)
