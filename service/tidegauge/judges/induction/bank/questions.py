"""SummaQA: whether the names and numbers of the input can be recovered from the output."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from statistics import fmean

from tidegauge.judges.induction.bank.checkpoints import Checkpoint, load
from tidegauge.judges.induction.bank.comparing import share
from tidegauge.judges.induction.bank.recipe import Recipe, Scorer
from tidegauge.judges.induction.bank.text import sentences, words
from tidegauge.judges.induction.candidate import Card, Example

NAME_FINDER = "dslim/bert-base-NER"
_MOST_SENTENCES = 50
_MOST_QUESTIONS = 20
_NUMBER = re.compile(r"\b\d+(?:[.,:]\d+)*\b")
_ARTICLES = frozenset({"a", "an", "the"})


def _prepare(model: str) -> Scorer:
    reader = load(model, "AutoModelForQuestionAnswering")
    return partial(_summa_qa, load(NAME_FINDER, "AutoModelForTokenClassification"), reader)


def _summa_qa(finder: Checkpoint, reader: Checkpoint, example: Example) -> float | None:
    overlaps = [
        _overlap(_answer(reader, question, example.output), expected)
        for question, expected in _questions(finder, example.input)
    ]
    return fmean(overlaps) if overlaps else None


@lru_cache(maxsize=256)
def _questions(finder: Checkpoint, text: str) -> list[tuple[str, str]]:
    """Sentences with one name or number blanked, each with what was there."""
    found = (
        (f"{sentence[:start]}MASKED{sentence[end:]}", sentence[start:end])
        for sentence in sentences(text)[:_MOST_SENTENCES]
        for start, end in sorted(
            {*_names(finder, sentence), *(each.span() for each in _NUMBER.finditer(sentence))}
        )
    )
    return list(islice(found, _MOST_QUESTIONS))


def _names(finder: Checkpoint, sentence: str) -> Iterator[tuple[int, int]]:
    encoded = finder.encode(sentence)
    tags, owners = finder.run(encoded).logits[0].argmax(-1).tolist(), encoded.word_ids()
    name: tuple[int, int] | None = None
    for word in dict.fromkeys(each for each in owners if each is not None):
        # A word's tag is its first token's: B- begins a name, I- continues one, O is outside.
        tag = finder.model.config.id2label[tags[owners.index(word)]]
        start, end = encoded.word_to_chars(word)
        if name and tag.startswith("I-"):
            name = (name[0], end)
            continue
        if name:
            yield name
        name = None if tag == "O" else (start, end)
    if name:
        yield name


def _answer(reader: Checkpoint, question: str, text: str) -> str:
    """The likeliest span of `text`."""
    encoded = reader.encode(question, text)
    places = [at for at, part in enumerate(encoded.sequence_ids()) if part == 1]
    if not places:
        return ""
    found = reader.run(encoded)
    starts, ends = (each[0, places].softmax(0) for each in (found.start_logits, found.end_logits))
    first, last = divmod(int(starts.outer(ends).triu().argmax()), len(places))
    return text[
        encoded.token_to_chars(places[first]).start : encoded.token_to_chars(places[last]).end
    ]


def _overlap(answer: str, expected: str) -> float:
    """The F1 of their words, without articles."""
    one, other = (Counter(w for w in words(t) if w not in _ARTICLES) for t in (answer, expected))
    return share(2 * (one & other).total(), one.total() + other.total())


SUMMA_QA = Recipe(
    Card(
        "SummaQA",
        "How many of the input's names and numbers can be recovered from the output, from 0 to 1.",
        "Coverage of the key facts in summaries, without references.",
        f"Blanks each of the input's first {_MOST_QUESTIONS} names and numbers in its sentence, "
        "and has MODEL fill the blank from the output. The mean F1 of the answers' words.",
        "English only. It misses most names in lower case, and gives no score if it finds none "
        "and no number.",
    ),
    "distilbert/distilbert-base-cased-distilled-squad",
    _prepare,
)
