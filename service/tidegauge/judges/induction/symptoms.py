"""Cheap measures of an output that damage drives up, whatever the task. Guards watch them.

A saved metric names them, so what one measures must never change: add another instead.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from tidegauge.judges.induction.bank.text import is_complete, ngrams, words
from tidegauge.judges.induction.candidate import Example

_SHORT = 3  # In most languages, words of up to three letters are its grammar.
_STEM = 5
_LONGEST_WORD = 30
_CLOSING = "」』）》】।॥؟۔"  # Ways to end a sentence in Chinese, Japanese, Hindi, Arabic and Urdu.
_SYMBOL = re.compile(
    rf"""[^\w\s.,;:!?'"‘’“”„«»()*\-–—。，、；：！？「『（《【،؛{_CLOSING}]|_|[!?](?=[!?])"""
)
_NEGATION = re.compile(r"\b(?:not|no|never|none|nor|neither|cannot|without)\b|n['’]t\b", re.I)
_VERBS = "is|are|was|were|has|have|had"
_STRANDED = re.compile(
    rf"\b(?:an|the|its|their) +(?:a|an|the|of|to|in|on|at|by|for|with|from|and|or|that|{_VERBS})\b"
    rf"|\b(?:of|from|with|at|and|or|but|than) +(?:of|and|but)\b"
    r"|\b(?:an|the|its|their|and|or|but|than) *[.!?](?:\s|$)",
    re.I,
)


class Compared:
    """An output beside its source, which is the input and the evidence."""

    def __init__(self, example: Example) -> None:
        self.text, self.input = example.output, example.input
        self.said, self.pairs = words(self.text), ngrams(self.text, 2)
        self.source_text = f"{example.input}\n{example.evidence or ''}"
        self.source = words(self.source_text)
        self.known, self.known_pairs = set(self.source), set(pairwise(self.source))

    @cached_property
    def kept(self) -> list[bool]:
        """For each of the input's longer words, whether the output has it in some form."""
        stems = {word[:_STEM] for word in self.said}
        return [word[:_STEM] in stems for word in words(self.input) if len(word) > _SHORT]

    @cached_property
    def stray(self) -> int:
        """The longest run of the output with none of the source's longer words."""
        return _longest(len(word) <= _SHORT or word not in self.known for word in self.said)

    def apart(self, *distances: int) -> float | None:
        """The share of the output's neighbours that stand so far apart in the source."""
        source = self.source
        near = {pair for n in distances for pair in zip(source, source[n:], strict=False)}
        return _share([pair in near and pair not in self.known_pairs for pair in self.pairs])


class Symptom(NamedTuple):
    """A change of `step` counts as small, however alike the labelled rows are."""

    says: str
    step: float
    measure: Callable[[Compared], float | None]
    needs_source: bool = True


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def _longest(flags: Iterable[bool]) -> int:
    return max((len(list(run)) for is_set, run in groupby(flags) if is_set), default=0)


def _per_word(pattern: re.Pattern[str], texts: Compared) -> float:
    return len(pattern.findall(texts.text)) / (len(texts.said) + 5)


def _unfinished(texts: Compared) -> bool:
    text = texts.text.rstrip().rstrip("*_")
    return not (is_complete(text) or text.endswith((*_CLOSING, "……")))


def _shouting(texts: Compared) -> float:
    """A few capitals are only initials and acronyms, as is one in a script without capitals."""
    loud = [
        w.isupper() and all(map(str.isupper, filter(str.isalpha, w))) for w in texts.text.split()
    ]
    return max(_share(loud) or 0, 0.3)


def _lopsided(texts: Compared) -> float | None:
    half = len(texts.kept) // 2
    return abs(sum(texts.kept[:half]) - sum(texts.kept[-half:])) / half if half else None


def _interrupted(texts: Compared) -> float | None:
    pairs = texts.known_pairs
    return _share([(a, c) in pairs and (a, b) not in pairs for a, b, c in ngrams(texts.text, 3)])


def _jumbled(texts: Compared) -> float:
    joins = [pair for pair in texts.pairs if texts.known.issuperset(pair)]
    return sum(pair not in texts.known_pairs for pair in joins) / (len(joins) + 2)


def _misspelt(texts: Compared) -> float | None:
    """Words that are one slip from a word that the output lost. Another ending is no slip."""

    def near(word: str) -> set[str]:
        if not _SHORT <= len(word) <= _LONGEST_WORD:
            return set()
        return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}

    said = set(texts.said)
    lost = sorted(word for word in texts.known - said if len(word) > _SHORT and word.isalpha())
    meant = {form: word for word in lost for form in near(word)}
    slips = {
        word
        for word in said - texts.known
        for form in near(word) & meant.keys()
        if not meant[form].startswith(word[:-1])
    }
    return _share([word in slips for word in texts.said])


def _telegraphic(texts: Compared) -> float | None:
    before, after = (
        _share([len(w) <= _SHORT for w in each]) for each in (texts.source, texts.said)
    )
    return None if before is None or after is None else before - after


def _new_letters(texts: Compared) -> float | None:
    """Those beyond ASCII: the mark of another language, or of a broken encoding."""
    letters = set(texts.source_text.lower())
    return _share([not (word.isascii() or letters.issuperset(word)) for word in texts.said])


def _new_figures(texts: Compared) -> int:
    return sum(any(map(str.isdigit, word)) for word in set(texts.said) - texts.known)


def _new_negations(texts: Compared) -> int:
    return max(len(_NEGATION.findall(texts.text)) - len(_NEGATION.findall(texts.source_text)), 0)


def _alone(says: str, step: float, measure: Callable[[Compared], float | None]) -> Symptom:
    return Symptom(says, step, measure, needs_source=False)


SYMPTOMS = {
    "too_short": _alone("is very short", 0.3, lambda t: -math.log1p(len(t.said))),
    "too_long": _alone("is very long", 0.3, lambda t: math.log1p(len(t.said))),
    "unfinished": _alone("ends in mid-sentence", 0.4, _unfinished),
    "repetitive": _alone(
        "repeats itself", 0.03, lambda t: 1 - len(set(t.pairs)) / len(t.pairs) if t.pairs else None
    ),
    "stuttering": _alone("doubles words", 0.02, lambda t: _share([a == b for a, b in t.pairs])),
    "ungrammatical": _alone("has pairs such as “the of”", 0.015, lambda t: _per_word(_STRANDED, t)),
    "noisy": _alone("is full of symbols", 0.05, lambda t: _per_word(_SYMBOL, t)),
    "shouting": _alone("is in capitals", 0.2, _shouting),
    "run_together": _alone(
        "has a very long word", 0.3, lambda t: math.log1p(max(map(len, t.said), default=0))
    ),
    "fragmented": _alone(
        "falls into single letters",
        0.15,
        lambda t: _share([len(word) == 1 and word.isascii() for word in t.said]),
    ),
    "forgetful": Symptom(
        "keeps little of the input", 0.05, lambda t: _share([not each for each in t.kept])
    ),
    "gapped": Symptom(
        "leaves out a long stretch of the input",
        0.05,
        lambda t: _longest(not each for each in t.kept) / len(t.kept) if t.kept else None,
    ),
    "lopsided": Symptom("covers only one half of the input", 0.05, _lopsided),
    "unrelated": Symptom(
        "has few of the source's words",
        0.05,
        lambda t: _share([word not in t.known for word in t.said]),
    ),
    "straying": Symptom("leaves the source for a long stretch", 2, lambda t: t.stray),
    "half_astray": Symptom(
        "leaves the source for much of its length", 0.03, lambda t: t.stray / (len(t.said) + 5)
    ),
    "skipping": Symptom("drops words from the source's phrases", 0.02, lambda t: t.apart(2, 3)),
    "interrupted": Symptom("puts words into the source's phrases", 0.035, _interrupted),
    "jumbled": Symptom("has the source's words in another order", 0.15, _jumbled),
    "telegraphic": Symptom("lacks the small words", 0.07, _telegraphic),
    "misspelt": Symptom("misspells the source's words", 0.015, _misspelt),
    "foreign": Symptom("has letters that the source lacks", 0.03, _new_letters),
    "new_figures": Symptom("has figures that the source lacks", 0.7, _new_figures),
    "negated": Symptom("has negations that the source lacks", 0.7, _new_negations),
}


def measure(example: Example, names: Iterable[str]) -> list[float | None]:
    texts, symptoms = Compared(example), (SYMPTOMS[name] for name in names)
    return [s.measure(texts) if texts.source or not s.needs_source else None for s in symptoms]
