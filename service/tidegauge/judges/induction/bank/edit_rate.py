"""Translation edit rate. sacrebleu's aligns in Python, and would outweigh the rest of the bank."""

from collections.abc import Iterator
from itertools import islice
from statistics import fmean

from tidegauge.judges.induction.bank.comparing import against_references, spaced
from tidegauge.judges.induction.candidate import Card, Example

_WORDS = 500
# The usual bounds on the search for moves.
_LONGEST_PHRASE = 10
_FARTHEST_MOVE = 50
_MOVES_TRIED = 1000


def _moves(output: list[str], reference: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each misplaced phrase's size, and the output with it put where the reference has it."""
    from rapidfuzz.distance import Levenshtein

    # place[b] is where, in the output, the reference's word b belongs.
    place = [0] * len(reference) + [len(output)]
    right_in_output, right_in_reference = set[int](), set[int]()
    for kind, a, a_end, b, b_end in Levenshtein.opcodes(output, reference).as_list():
        place[b:b_end] = [min(a + step, a_end) for step in range(b_end - b)]
        if kind == "equal":
            right_in_output.update(range(a, a_end))
            right_in_reference.update(range(b, b_end))
    for a, b, size in _shared_phrases(output, reference):
        if right_in_output.issuperset(range(a, a + size)):
            continue
        if right_in_reference.issuperset(range(b, b + size)):
            continue
        phrase, rest = output[a : a + size], output[:a] + output[a + size :]
        for target in sorted(set(place[b : b + size + 1])):
            if not a <= target <= a + size:
                at = target if target < a else target - size
                yield size, rest[:at] + phrase + rest[at:]


def _shared_phrases(output: list[str], reference: list[str]) -> Iterator[tuple[int, int, int]]:
    for a, word in enumerate(output):
        for b in range(max(a - _FARTHEST_MOVE, 0), min(a + _FARTHEST_MOVE + 1, len(reference))):
            if reference[b] != word:
                continue
            for size in range(1, min(_LONGEST_PHRASE, len(output) - a) + 1):
                if output[a : a + size] != reference[b : b + size]:
                    break
                yield a, b, size


def _edits(output: list[str], reference: list[str]) -> int:
    from rapidfuzz.distance import Levenshtein

    made, left, tries = 0, Levenshtein.distance(output, reference), _MOVES_TRIED
    while moves := list(islice(_moves(output, reference), tries)):
        tries -= len(moves)
        after, _, best = min(
            (Levenshtein.distance(moved, reference), -size, index)
            for index, (size, moved) in enumerate(moves)
        )
        if after >= left:
            break
        made, left, output = made + 1, after, moves[best][1]
    return made + left


def _ter(example: Example) -> float | None:
    output, *references = (spaced(x).lower().split() for x in (example.output, *example.references))
    if max(map(len, (output, *references))) > _WORDS:
        return None
    return 100 * min(_edits(output, each) for each in references) / fmean(map(len, references))


TER = against_references(
    Card(
        "TER",
        "How much editing turns the output into a reference. Lower is closer.",
        "The effort of post-editing a translation, transcript or draft.",
        "Words inserted, deleted or replaced and phrases moved to reach the closest reference, "
        "for each 100 words of the mean reference.",
        "Every edit costs the same. The search for moves is greedy, so it can differ slightly "
        f"from other tools. Missing past {_WORDS} words.",
    ),
    _ter,
    "rapidfuzz",
)
