"""Metrics that weigh an output against both its input and its references."""

from collections import Counter
from statistics import fmean, geometric_mean

from tidegauge.judges.induction.bank.comparing import (
    Gram,
    against_references,
    f1,
    grams,
    share,
    tokens,
)
from tidegauge.judges.induction.bank.text import words
from tidegauge.judges.induction.candidate import Card, Example

_ORDERS = range(1, 5)
# PARENT's floor, which keeps one empty order from zeroing a geometric mean.
_FLOOR = 1e-5


def _mean_share(part: Counter[Gram], whole: Counter[Gram]) -> float:
    return share(sum(count / whole[gram] for gram, count in part.items()), len(whole))


def _sari_at(n: int, example: Example) -> float:
    def pooled(*texts: str) -> Counter[Gram]:
        return sum((grams(tokens(text), n) for text in texts), Counter())

    # Each reference has a vote, so the input and the output count once for each.
    votes = len(example.references)
    source, output = pooled(*[example.input] * votes), pooled(*[example.output] * votes)
    wanted = pooled(*example.references)

    kept, deleted = source & output, source - output
    keep = f1(_mean_share(kept & wanted, kept), _mean_share(kept & wanted, source & wanted))
    delete = _mean_share(deleted - wanted, deleted)
    added, to_add = output.keys() - source.keys(), wanted.keys() - source.keys()
    add = share(2 * len(added & to_add), len(added) + len(to_add))
    return (keep + delete + add) / 3


def _parent(table: set[str], output: tuple[str, ...], reference: tuple[str, ...]) -> float:
    def entailed(found: Counter[Gram]) -> float:
        return sum(count * sum(w in table for w in g) / len(g) for g, count in found.items())

    precisions, recalls = [], []
    for n in _ORDERS:
        said, wanted = grams(output, n), grams(reference, n)
        matched, due = said & wanted, entailed(wanted)
        precisions.append(share(matched.total() + entailed(said - wanted), said.total()))
        recalls.append(entailed(matched) / due if due else 1.0)
    precision = geometric_mean(max(each, _FLOOR) for each in precisions)
    of_reference = geometric_mean(max(each, _FLOOR) for each in recalls)
    of_table = share(len(table.intersection(output)), len(table))
    return f1(precision, geometric_mean([of_reference, max(of_table, _FLOOR)]))


def _pseudo_parent(example: Example) -> float | None:
    table, output = set(words(example.input)), words(example.output)
    if not table:
        return None
    return max(_parent(table, output, words(each)) for each in example.references)


REWRITING = (
    against_references(
        Card(
            "SARI",
            "Whether the output keeps, adds and deletes what the references do, from 0 to 100.",
            "Text simplification, sentence splitting, editing and rewriting.",
            "The mean of the F1 of keeping, the F1 of adding and the precision of deleting, over "
            "runs of one to four tokens and all references, as its authors' script has it.",
            "It needs several references to be steady, and sees neither grammar nor meaning. "
            "An edit that nobody makes counts as 0, so a perfect output can fall short of 100.",
        ),
        lambda example: 100 * fmean(_sari_at(n, example) for n in _ORDERS),
    ),
    against_references(
        Card(
            "PseudoPARENT",
            "Faithfulness to the input and coverage of a reference, from 0 to 1.",
            "Data-to-text generation, summarising and paraphrase.",
            "PARENT with the input's words for a table: the F1 of a precision that credits "
            "wording from the reference or the input, and a recall of both, "
            "for the best reference.",
            "A false claim made of the input's words passes. Outputs under four words score "
            "low. Missing without an input.",
        ),
        _pseudo_parent,
    ),
)
