"""Distances between an output's characters and those of its closest reference."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tidegauge.judges.induction.bank.comparing import against_references, longest
from tidegauge.judges.induction.candidate import Candidate, Card, Example

_CHARACTERS = 50_000
_CHARCUT_CHARACTERS = 1000
_SHORTEST_MATCH = 3


def _rapidfuzz(
    card: Card, metric: str, form: str, best: Callable[[Iterable[float]], float]
) -> Candidate:
    def score(example: Example) -> float | None:
        from rapidfuzz import distance

        if longest(example, str) > _CHARACTERS:
            return None
        compare = getattr(getattr(distance, metric), form)
        return best(compare(example.output, each) for each in example.references)

    return against_references(card, score, "rapidfuzz")


class _Match(NamedTuple):
    in_output: int
    in_reference: int
    size: int


def _common(output: str, reference: str) -> Iterator[_Match]:
    """Substrings that both have, longest first, with no character used twice."""
    # runs[a, b] is the length of the unused common substring that starts at a and at b.
    runs = np.zeros((len(output) + 1, len(reference) + 1), dtype=np.int16)
    codes = np.array([ord(each) for each in reference])
    for a in reversed(range(len(output))):
        runs[a, :-1] = (codes == ord(output[a])) * (runs[a + 1, 1:] + 1)
    while True:
        a, b = divmod(int(runs.argmax()), runs.shape[1])
        size = int(runs[a, b])
        if size < _SHORTEST_MATCH:
            return
        yield _Match(a, b, size)
        for view, start in ((runs, a), (runs.T, b)):
            # What led into the match now ends before it. No run is longer than `size`.
            first = max(start - size, 0)
            room = np.maximum(start - np.arange(first, start + size), 0)
            view[first : start + size] = np.minimum(view[first : start + size], room[:, None])


def _charcut(output: str, reference: str) -> float:
    if output == reference:  # Even when too short to hold a match.
        return 0.0
    matches = sorted(_common(output, reference))
    # The most characters that can stay in order, if each match is the last of them.
    staying: list[tuple[int, int]] = []
    for match in matches:
        before = max((size for at, size in staying if at < match.in_reference), default=0)
        staying.append((match.in_reference, before + match.size))
    matched = sum(match.size for match in matches)
    moved = matched - max((size for _, size in staying), default=0)
    total = len(output) + len(reference)
    return (total - 2 * matched + moved) / total


def _closest_charcut(example: Example) -> float | None:
    if longest(example, str) > _CHARCUT_CHARACTERS:
        return None
    return min(_charcut(example.output, each) for each in example.references)


_SPELLING = f"It sees spelling and case, not meaning. Missing past {_CHARACTERS} characters."

DISTANCES = (
    _rapidfuzz(
        Card(
            "LevenshteinDistance",
            "How many character edits separate the output from a reference. Lower is closer.",
            "Spelling correction, transcription, code completion and exact answers.",
            "The fewest insertions, deletions and substitutions that reach any reference.",
            f"It grows with length. {_SPELLING}",
        ),
        "Levenshtein",
        "distance",
        min,
    ),
    _rapidfuzz(
        Card(
            "LevenshteinRatio",
            "How alike the output and a reference are, character by character, from 0 to 1.",
            "Fuzzy matching of answers, code and light edits of any length.",
            "1 less the insertions and deletions over both lengths, for the best reference.",
            f"Reordering costs as much as rewriting. {_SPELLING}",
        ),
        "Indel",
        "normalized_similarity",
        max,
    ),
    _rapidfuzz(
        Card(
            "HammingDistance",
            "In how many positions the output differs from a reference. Lower is closer.",
            "Identifiers, dates, labels and other answers of fixed format.",
            "Unequal characters, plus the difference in length, for the closest reference.",
            f"One insertion spoils all that follows. {_SPELLING}",
        ),
        "Hamming",
        "distance",
        min,
    ),
    _rapidfuzz(
        Card(
            "JaroSimilarity",
            "How alike two short strings are, forgiving swapped characters, from 0 to 1.",
            "Names, entities and short answers with typing errors.",
            "Characters that match nearby, and their transpositions, for the best reference.",
            f"Any two long texts look alike. {_SPELLING}",
        ),
        "Jaro",
        "similarity",
        max,
    ),
    _rapidfuzz(
        Card(
            "JaroWinklerSimilarity",
            "How alike two short strings are, above all at the start, from 0 to 1.",
            "Names, record linkage and autocompletion.",
            "Jaro similarity, raised for up to four equal first characters, "
            "for the best reference.",
            f"Any two long texts look alike. {_SPELLING}",
        ),
        "JaroWinkler",
        "similarity",
        max,
    ),
    against_references(
        Card(
            "CharCut",
            "The share of characters that must change or move, from 0 to 1. Lower is closer.",
            "Translation and post-editing, in any script.",
            "Pairs common substrings of three characters or more, longest first. What is left "
            "over or out of order counts against both lengths, for the closest reference.",
            "Unlike the original it ignores word boundaries and how far a piece moves, and "
            f"pairs no shorter prefix or suffix. Missing past {_CHARCUT_CHARACTERS} characters.",
        ),
        _closest_charcut,
    ),
)
