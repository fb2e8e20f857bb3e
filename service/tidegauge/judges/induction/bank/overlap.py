"""Overlap with references, from summarising and captioning."""

import math
from collections import Counter
from dataclasses import replace
from statistics import fmean
from types import SimpleNamespace

from tidegauge.judges.induction.bank.comparing import (
    Gram,
    against_references,
    grams,
    longest,
    share,
)
from tidegauge.judges.induction.bank.text import sentences, words
from tidegauge.judges.induction.candidate import Card, Example

_ROUGE_WORDS = 1000


def _rouge(example: Example) -> float | None:
    from rouge_score.rouge_scorer import RougeScorer

    if longest(example, words) > _ROUGE_WORDS:
        return None
    # The library's own tokeniser drops everything outside a-z and 0-9.
    scorer = RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=words))
    return float(scorer.score_multi(example.references, example.output)["rougeL"].fmeasure)


def _update_rouge(example: Example) -> float | None:
    before = set(map(words, sentences(example.input)))

    def added(text: str) -> str:
        return " ".join(each for each in sentences(text) if words(each) not in before)

    output, references = added(example.output), tuple(map(added, example.references))
    if not output and "" in references:
        return 1.0
    return _rouge(replace(example, output=output, references=references))


def _cider_at(n: int, example: Example) -> float:
    corpus = [each for text in (example.input, *example.references) for each in sentences(text)]
    seen_in = Counter(gram for sentence in corpus for gram in grams(words(sentence), n))

    def direction(text: str) -> dict[Gram, float]:
        # Smoothed, or a lone reference would leave every one of its runs without weight.
        weights = {
            gram: count * (1 + math.log((1 + len(corpus)) / (1 + seen_in[gram])))
            for gram, count in grams(words(text), n).items()
        }
        length = math.hypot(*weights.values())
        return {gram: weight / length for gram, weight in weights.items()}

    output = direction(example.output)
    return fmean(
        sum(weight * output.get(gram, 0) for gram, weight in direction(reference).items())
        for reference in example.references
    )


def _jaccard(example: Example) -> float:
    output = set(words(example.output))
    references = (set(words(each)) for each in example.references)
    return min(share(len(output ^ each), len(output | each)) for each in references)


OVERLAP = (
    against_references(
        Card(
            "ROUGE",
            "How much of a reference's content the output has, in order, from 0 to 1.",
            "Summarising, headlines and long-form question answering.",
            "ROUGE-L: the F1 of the longest common subsequence of words, unstemmed, "
            "against the best reference.",
            f"Blind to paraphrase and to false claims. Missing past {_ROUGE_WORDS} words.",
        ),
        _rouge,
        "rouge_score",
    ),
    against_references(
        Card(
            "UpdateROUGE",
            "How well the output's new sentences match a reference's new ones, from 0 to 1.",
            "Editing, revising and updating a document, most of which stays the same.",
            "ROUGE-L F1 after dropping the sentences that are in the input, against the best "
            "reference. It is 1 when neither has a new sentence.",
            "Deletions go unseen, and one changed word makes a sentence new. "
            f"Missing past {_ROUGE_WORDS} new words.",
        ),
        _update_rouge,
        "rouge_score",
    ),
    against_references(
        Card(
            "CIDEr",
            "Agreement with the consensus of the references, from 0 to 10.",
            "Captions and short descriptions that have several references.",
            "The mean cosine between TF-IDF vectors of runs of one to four words, over all "
            "references. The IDF is smoothed, over the sentences of this example's input and "
            "references.",
            "With no corpus the IDF is weak, and scores do not compare with published ones.",
        ),
        lambda example: 10 * fmean(_cider_at(n, example) for n in range(1, 5)),
    ),
    against_references(
        Card(
            "JaccardDistance",
            "How far the output's vocabulary is from a reference's, from 0 to 1. Lower is closer.",
            "Keywords, tags, extraction and short answers, in any order.",
            "The share of the two texts' distinct words that only one has, "
            "for the closest reference.",
            "It ignores order, repetition and synonyms.",
        ),
        _jaccard,
    ),
)
