"""Which unexplained figures may be right results whose working was left out.

Calling a figure a total does not make it one. It stays a failure where the answer gives the
operands and they do not lead to it, or where it looks like a bad copy from the evidence.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from tidegauge.attribution import numerals
from tidegauge.attribution.figures.known import Known
from tidegauge.attribution.figures.notation import narrow, plain
from tidegauge.attribution.figures.reading import Figure
from tidegauge.attribution.figures.words import AND, LEVEL, RESULT, Sense
from tidegauge.attribution.figures.working import is_for_each
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.spelling import unescaped

_REACH = 300  # Of a sentence, on each side of its figure.
_ASIDE = 12  # From a figure to its restatement.
_QUESTION = 1000  # The end of a long input is where it asks.

_SENTENCE_END = re.compile(r"[.!?](?=\s+[^\sa-z\d])|[。！？]|(?<![:：\n])\n")
_NAMED = re.compile(r"(?:[^\W\d]|[ -]){14}|[\u3040-\u9fff]{3}")
_AMOUNT_FOLLOWS = re.compile(r"[^\d\n.]{0,60}+\d")
_IS_KEY = re.compile(r"""\w{0,20}["']?: ?["'$€£-]{0,2}\d""")
_SUBJECT = re.compile(
    r"\W*(?:in \d{4},? )?(?:the |your |its )?(?:total )?([a-z][a-z &-]{1,60}?)"
    r"(?: (?:in|for) \d{4})?"
    r" (?:was|were|is|are|totall?ed|totals)(?: about| approximately)? [$€£¥]?",
    re.IGNORECASE,
)
_YEAR_COLUMN = re.compile(r"[|\t] *+(?:FY ?)?(?:19|20)\d\d *+[|\t\n]")
_PERIODS = re.compile(r"\b(?:years|period|since|over)\b", re.IGNORECASE)
_PART_OF_YEAR = re.compile(r"\bQ[1-4]\b|quarter|months ended", re.IGNORECASE)


class Claims:
    """What an answer and its question say that each figure is."""

    def __init__(
        self, text: str, question: str, sound: list[Figure], left: list[Figure], known: Known
    ) -> None:
        self._text, self._question, self._known = text, question[-_QUESTION:], known
        self._sound = [figure for figure in sound if figure.written and self._is_amount(figure)]
        self._left = [figure for figure in left if figure.written]
        self._ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]

    def is_unshown(self, figure: Figure) -> bool:
        if not figure.written or figure.year:
            return False
        at = bisect_right(self._ends, figure.start)
        start = max(self._ends[at - 1], figure.start - _REACH)
        end = min(self._ends[at], figure.end + _REACH)
        if LEVEL.search(self._text, max(figure.start - 20, 0), figure.start):
            return False
        if self._has_operands(figure, start, end):
            return False
        rivals = [each for each in self._left if self._are_rivals(each, figure)]
        if rivals:
            # One word cannot excuse several figures, so each needs its own.
            start = max([start, *(each.end for each in rivals if each.end <= figure.start)])
            after = re.split("[,，;、]", self._text[figure.end : figure.end + _ASIDE])[0]
            texts = [self._text[start : figure.end] + after]
        else:
            texts = [self._question, self._text[start:end]]
        names = [name for text in texts for name in RESULT.finditer(text)]
        if self._is_stated_level(figure, start, end):
            return False
        return any(not self._is_copy(figure, name) for name in names)

    def _is_stated_level(self, figure: Figure, start: int, end: int) -> bool:
        """Whether the sentence says "X was", and X is one row or key that needs no adding up."""
        subject = _SUBJECT.fullmatch(self._text, start, figure.start)
        # What follows a comma, as ", a decrease from 2021" does, is said of something else.
        clause = self._text[start : figure.end] + self._text[figure.end : end].partition(", ")[0]
        said = f"{self._question} {clause}"
        senses = {name.lastgroup for name in RESULT.finditer(said)}
        several = AND.search(said) or len(set(numerals.YEAR.findall(said))) > 1
        if not subject or figure.percent or several or senses - {Sense.TOTAL}:
            return False
        label = "[ _]?".join(map(re.escape, subject[1].split()))
        evidence = "\n".join(self._known.texts)
        entries = re.findall(rf"""(?im)(?:^\|? ?|["']){label}["']? ?[|:\t]\W{{0,9}}\d""", evidence)
        if len(entries) != 1:
            return False
        by_year = _YEAR_COLUMN.search(evidence) and not _PART_OF_YEAR.search(evidence)
        whole_year = by_year and not _PERIODS.search(said)
        return not senses or bool(whole_year) or len(self._known.numbers) == 1

    def _are_rivals(self, one: Figure, other: Figure) -> bool:
        """Whether they are two claims. "30, or 25%" is one, and so is a figure said twice."""
        if one.percent == other.percent:
            return _differ(one, other)
        gap = max(one.start - other.end, other.start - one.end)
        return bool(self._sound) and gap > _ASIDE

    def _is_amount(self, figure: Figure) -> bool:
        priced = self._text[max(figure.start - 1, 0)] in "$€£¥"
        # The model may have worked from the exact figure, and rounded it only to say it.
        exact = not self._known.is_rounded(figure)
        return exact and not figure.year and (priced or not figure.is_count)

    def _has_operands(self, figure: Figure, start: int, end: int) -> bool:
        """Whether the answer states what the figure would be worked out from."""
        last = bisect_left(self._sound, end, key=lambda each: each.start)
        near = [each for each in self._sound[max(last - 8, 0) : last] if each.end > start - _REACH]
        if any(each.end > start and is_for_each(self._text, each) for each in near):
            return not figure.percent and "share" not in self._text[start:end]
        amounts = {each.values[0] for each in near if not each.percent}
        rates = {each.values[0] for each in near if each.percent}
        is_last = not near or near[-1].start < figure.start
        return len(amounts) > 1 or (len(amounts | rates) > 1 and (figure.percent or not is_last))

    def _is_copy(self, figure: Figure, name: re.Match[str]) -> bool:
        """Whether the word names something that the evidence states, so nothing was worked out."""
        senses, keys, labels = self._stated
        sense = name.lastgroup
        if sense == Sense.SUM:
            return False
        derives = sense not in senses and self._spans_several
        if not derives and self._is_near_miss(figure):
            return True
        if sense not in senses or (self._spans_several and not self._sound):
            return False
        if _label(name) in labels:
            return True
        joins = AND.search(self._question) and not self._sound
        return sense in keys or (sense == Sense.TOTAL and not joins)

    @lazy
    def _spans_several(self) -> bool:
        return len(set(numerals.YEAR.findall(self._question))) > 1

    @lazy
    def _stated(self) -> tuple[set[str | None], set[str | None], set[str]]:
        """The senses that the evidence gives an amount, those that are keys, and their labels."""
        # The prompt repeats the question, which states nothing.
        asked = narrow(unescaped(plain(self._question))).strip()
        texts = (text.replace(asked, "") for text in self._known.texts)
        names = [name for text in texts for name in RESULT.finditer(text)]
        return (
            {name.lastgroup for name in names if _AMOUNT_FOLLOWS.match(name.string, name.end())},
            {name.lastgroup for name in names if _IS_KEY.match(name.string, name.end())},
            set(filter(None, map(_label, names))),
        )

    def _is_near_miss(self, figure: Figure) -> bool:
        decimals = len(f"{figure.place:f}".rstrip("0").partition(".")[2])
        digits = f"{figure.written[0]:.{decimals}f}"
        return any(float(slip) in self._known.amounts for slip in _slips(digits))


def _differ(one: Figure, other: Figure) -> bool:
    """Whether they are more than one value, rounded in two ways."""
    a, b = (each.written[0] * each.scale for each in (one, other))
    if one.scale != other.scale:
        # One of them may rely on a heading for its scale.
        a, b = (float(f"{value:e}".partition("e")[0]) for value in (a, b))
    rounding = max(each.place / 2 / (each.written[0] or 1) for each in (one, other))
    return abs(a - b) > rounding * max(a, b)


def _label(name: re.Match[str]) -> str:
    """The word with the start of what it names: `average invested capi`."""
    named = _NAMED.match(name.string, name.end())
    return (name[0] + named[0]).lower() if named else ""


def _slips(digits: str) -> Iterator[str]:
    """The number with two digits swapped, its point moved or, if it is long, a digit changed."""
    places = [at for at, char in enumerate(digits) if char != "."]
    length = len(digits.replace(".", "").strip("0"))
    for a, b in pairwise(places):
        if length >= 3:
            yield digits[:a] + digits[b] + digits[a + 1 : b] + digits[a] + digits[b + 1 :]
    if length >= 3:
        yield from (f"{digits}e1", f"{digits}e-1")
    for at in places:
        if length >= 5:
            yield from (digits[:at] + digit + digits[at + 1 :] for digit in "0123456789")
