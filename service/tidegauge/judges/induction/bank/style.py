"""Readability and diversity, which need no reference."""

import re
from statistics import fmean

from tidegauge.judges.induction.bank.text import ngrams, sentences, words
from tidegauge.judges.induction.candidate import Candidate, Card, Example, one_by_one

_SENTENCES = 30
_SENTENCE_WORDS = 100
_LATIN = re.compile("[a-z]")
_VOWELS = re.compile("[aeiouy]+")
# Silent in "make", "makes" and "liked", but not in "table", "boxes" or "wanted".
_SILENT_ENDING = re.compile(r"(?:[^aeiouyl]e|[aeiouyl]le[sd]?|[^aeiouylcgsxzh]es|[^aeiouyltd]ed)$")


def _syllables(word: str) -> int:
    return max(len(_VOWELS.findall(word)) - bool(_SILENT_ENDING.search(word)), 1)


def _fkgl(example: Example) -> float | None:
    found = words(re.sub("['’]", "", example.output))
    if 2 * sum(bool(_LATIN.search(word)) for word in found) <= len(found):
        return None
    sentence_length = len(found) / len(sentences(example.output))
    return 0.39 * sentence_length + 11.8 * fmean(map(_syllables, found)) - 15.59


def _distinct(example: Example) -> float | None:
    pairs = ngrams(example.output, 2)
    return len(set(pairs)) / len(pairs) if pairs else None


def _self_bleu(example: Example) -> float | None:
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

    found = [words(each)[:_SENTENCE_WORDS] for each in sentences(example.output)[:_SENTENCES]]
    if len(found) < 2:
        return None
    smooth = SmoothingFunction().method1
    return fmean(
        sentence_bleu(found[:at] + found[at + 1 :], sentence, smoothing_function=smooth)
        for at, sentence in enumerate(found)
    )


STYLE = (
    Candidate(
        Card(
            "FKGL",
            "Readability, as the school grade that the output demands. Lower is easier.",
            "Text simplification, plain language, teaching and health information.",
            "The Flesch-Kincaid formula over words a sentence and syllables a word. "
            "Syllables are estimated from spelling, with no dictionary.",
            "For English only, and missing unless most words are in Latin letters. "
            "Chopping sentences lowers it without helping the reader.",
        ),
        one_by_one(_fkgl),
    ),
    Candidate(
        Card(
            "DistinctNGram",
            "Lexical diversity: how varied the output's phrases are, from 0 to 1.",
            "Dialogue, stories and creative writing; spotting repetition.",
            "Distinct-2: the share of the output's word pairs that are distinct.",
            "It falls with length, and nonsense scores well. Missing under two words.",
        ),
        one_by_one(_distinct),
    ),
    Candidate(
        Card(
            "SelfBLEU",
            "How much the output's sentences resemble each other, from 0 to 1. "
            "Lower is more diverse.",
            "Brainstorming, lists, stories and long answers; spotting repetition.",
            "The mean smoothed BLEU of each sentence against the others of the same output: "
            f"the first {_SENTENCES} sentences, to {_SENTENCE_WORDS} words each.",
            "Unlike the original it does not compare outputs, so it misses a model that always "
            "says the same. Missing under two sentences.",
        ),
        one_by_one(_self_bleu),
        ("nltk",),
    ),
)
