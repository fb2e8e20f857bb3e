"""What the metrics that compare an output with its references share."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from tidegauge.judges.induction.candidate import Candidate, Card, Example, one_by_one

Gram = tuple[str, ...]

_UNSPACED = re.compile(r"[\u3001-\u30ff\u3400-\u9fff\uff01-\uff0f\uff1a-\uff1f]")
_TOKEN = re.compile(r"\w+|[^\w\s]")


def spaced(text: str) -> str:
    """Set Chinese and Japanese characters apart, for libraries that split at spaces."""
    return _UNSPACED.sub(r" \g<0> ", text)


@lru_cache(maxsize=1024)
def tokens(text: str) -> tuple[str, ...]:
    """Words in lower case, and punctuation, which the published definitions count."""
    return tuple(_TOKEN.findall(spaced(text).lower()))


def grams(items: tuple[str, ...], n: int) -> Counter[Gram]:
    return Counter(items[start : start + n] for start in range(len(items) - n + 1))


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def f1(precision: float, recall: float) -> float:
    return share(2 * precision * recall, precision + recall)


def longest(example: Example, units: Callable[[str], Sequence[str]] = tokens) -> int:
    return max(len(units(text)) for text in (example.output, *example.references))


def against_references(
    card: Card, score: Callable[[Example], float | None], *libraries: str
) -> Candidate:
    """`score` sees only examples with a reference, and no reference that is blank."""

    def guarded(example: Example) -> float | None:
        references = tuple(each for each in example.references if each.strip())
        value = score(replace(example, references=references)) if references else None
        return None if value is None else float(value)

    return Candidate(replace(card, needs_references=True), one_by_one(guarded), libraries)
