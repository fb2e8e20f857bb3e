"""Whether a passage reached the prompt, and whether a quote is in its source."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass

from tidegauge.attribution import numerals
from tidegauge.attribution.searching import INSIDE_NUMBER, NUMBER, RESPELLING, Searchable, masked
from tidegauge.attribution.spelling import compact, normalised, spaced, typed, unescaped

__all__ = ["Arrival", "arrival", "compact", "is_whole_in", "normalised", "quotes", "unescaped"]

# Sizes are UTF-8 bytes, in which a Chinese character says about as much as its three letters.
_PHRASE = 12  # Less than this matches by chance.
_CLAUSE = 20
_SUBSTANTIAL = 60  # More than a title or a question is likely to share with a passage.
_STRETCH = 80  # Part of a sentence must be longer than whole ones to prove as much.

_NEAR = 2_000
_SENTENCE_PRICE = 5_000

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|(?<=[。\n])|(?<=[!?;])(?=[^\x00-\x7f])")
_QUESTION_END = re.compile(r" ?[吗么呢]?\?")
_FULL_STOP = re.compile(r"\.(?!\.)|。")
_OMISSION = re.compile(r"[\[(]?(?:\.{3,}+|。{3,}+)[\])]?")
_END_PUNCTUATION = " .,;:!?。、"


@dataclass(frozen=True, slots=True)
class Arrival:
    """`cut` is the figure, with its unit, whose end was lost where the prompt cuts a passage."""

    reached: bool
    cut: str | None = None


_WHOLE = Arrival(True)


def quotes(source: Searchable, quote: str) -> bool:
    """Whether the quote is in the source, its parts in order where `...` marks an omission."""
    if source.holds(quote.strip()):
        return True
    source.allowance.read([quote], 2 * RESPELLING)
    parts = [part.strip(_END_PUNCTUATION) for part in _OMISSION.split(compact(quote))]
    if len(parts) == 1:
        return source.compact.holds(parts[0])
    at = 0
    for part in parts:
        at = source.compact.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return True


def is_whole_in(prompt: Searchable, passage: str) -> bool:
    """Letter for letter, as most passages are."""
    return bool(bare := passage.strip()) and prompt.holds(bare)


def arrival(passage: str, prompt: Searchable) -> Arrival:
    """Whether the passage, or a substantial part of it, is in the prompt. A blank one is not."""
    if is_whole_in(prompt, passage):
        return _WHOLE
    prompt.allowance.read([passage], 4 * RESPELLING)
    text, folded = typed(passage), prompt.folded
    spelled = spaced(text)
    body = spelled.lower().rstrip(_END_PUNCTUATION)
    if not body:
        return Arrival(False)
    if _is_stated(spelled, folded):
        return Arrival(True)

    length, at = _longest_opening(spelled.lower(), folded)
    opening = _opening(spelled, length, at, folded, share=0.6)
    # Wrapping may break a line inside a word or a figure, which looks like a cut or a sibling.
    if opening is not None and prompt.compact.holds(compact(spelled)):
        return Arrival(True)
    if opening is not None:
        # The rest of the passage, or of a sibling that opens like it, can only be near.
        near = folded.text[max(at - len(spelled), 0) : at + 2 * len(spelled) + _NEAR]
        folded = Searchable(near, prompt.allowance)
    kept, lost = _kept_and_lost(text, folded)
    found = opening or _in_part(kept, lost, _size(body), folded)
    return Arrival(False) if found.reached and _has_rival(kept, lost, folded) else found


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _kept_and_lost(passage: str, prompt: Searchable) -> tuple[list[str], list[str]]:
    """The passage's sentences that the prompt has, and those that it lacks."""
    kept, lost = list[str](), list[str]()
    for sentence in dict.fromkeys(_SENTENCE_END.split(passage)):
        prompt.allowance.spend(_SENTENCE_PRICE)
        sentence = spaced(sentence)
        if _size(sentence.lower().rstrip(_END_PUNCTUATION)) >= _PHRASE:
            (kept if _is_stated(sentence, prompt) else lost).append(sentence)
    return [*dict.fromkeys(kept)], [*dict.fromkeys(lost)]


def _in_part(kept: list[str], lost: list[str], size: int, prompt: Searchable) -> Arrival:
    """What the prompt shows of a passage whose opening it lacks."""
    # Among many sentences, some open like the prompt by chance, so each must share a clause.
    begun = [sentence for sentence in lost if prompt.locate(_first_clause(sentence)) >= 0]
    openings = (
        _opening(each, *_longest_opening(each.lower(), prompt), prompt, share=math.inf)
        for each in begun
    )
    parts = [part for part in openings if part]
    # A passage may repeat the user's question, so its questions prove nothing.
    told = [sentence for sentence in kept if not sentence.endswith("?")]
    enough = (
        sum(map(_size, told)) >= min(_SUBSTANTIAL, size * 0.4)
        or any(_size(sentence) > _CLAUSE and _states_amount(sentence) for sentence in told)
        or any(part.reached for part in parts)
        or any(_has_stretch(sentence.lower(), prompt) for sentence in lost)
    )
    return Arrival(enough, next((part.cut for part in parts if part.cut), None))


def _first_clause(sentence: str) -> str:
    return sentence.lower().encode(errors="replace")[:_CLAUSE].decode(errors="ignore")


def _is_stated(sentence: str, prompt: Searchable) -> bool:
    """Whether its words are in the prompt, other than once as the end of a question."""
    words = sentence.lower().rstrip(_END_PUNCTUATION)
    at = prompt.find(words)
    if at < 0 or sentence.endswith("?") or not _QUESTION_END.match(prompt.text, at + len(words)):
        return at >= 0
    return prompt.find(words, at + 1) >= 0


def _has_rival(kept: list[str], lost: list[str], prompt: Searchable) -> bool:
    """Whether the prompt has a lost sentence with other figures, and so holds a sibling passage."""
    own = Searchable(masked(" ".join(kept).lower()), prompt.allowance)
    shapes = dict.fromkeys(masked(each.lower()) for each in lost if not each.endswith("?"))
    return any(
        prompt.masked.locate(shape) >= 0 and own.locate(shape) < 0
        for shape in shapes
        if "#" in shape and _size(shape) >= _PHRASE
    )


def _has_stretch(sentence: str, prompt: Searchable) -> bool:
    """Whether the prompt has a stretch from within a long sentence."""
    width = _STRETCH * len(sentence) // _size(sentence)
    starts = range(0, len(sentence) - width, width // 2)
    return any(prompt.locate(sentence[at : at + width]) >= 0 for at in starts)


def _states_amount(text: str) -> bool:
    spans = (number.span() for number in numerals.IN_DIGITS.finditer(text))
    return any(numerals.with_unit(text, *span) != span for span in spans)


def _opening(
    spelled: str, length: int, at: int, prompt: Searchable, share: float
) -> Arrival | None:
    """What the longest opening of a passage in the prompt shows, or None if it shows nothing.

    A short opening without an amount counts only if it is this share of the passage.
    """
    passage = spelled.lower()
    prompt.allowance.spend(4 * _SENTENCE_PRICE)
    size = _size(passage[:length])
    if size < _PHRASE or _QUESTION_END.match(prompt.text, at + length):
        return None
    if passage[:length].endswith("?") and size < 2 * _SUBSTANTIAL:
        return None
    after = prompt.text[at + length : at + length + 40]
    numbers = NUMBER.finditer(passage, max(length - 40, 0), length + 40)
    for number in numbers:
        start, end = number.span()
        if written := numerals.IN_DIGITS.match(passage, start):
            end = max(end, written.end())
        left, right = numerals.with_unit(passage, start, end)
        if right <= length or start > length + 1:
            continue
        if length <= start:
            if NUMBER.match(after.lstrip()):
                return Arrival(False)
            break
        if _continues_figure(prompt.text, at + length, lost_digits=length < number.end()):
            return Arrival(False)
        bare = (left, right) == (start, end)
        if bare and (numerals.is_year(number[0]) or not number[0][0].isdecimal()):
            break
        if not numerals.is_name(passage, start, end):
            return Arrival(True, spelled[left:right])
    if size >= _SUBSTANTIAL or _states_amount(passage[:length]):
        return Arrival(True)
    # A short passage must not have lost the figure that it is there to give.
    most = size >= _size(passage) * share and not re.search(r"\d", passage[length:])
    return Arrival(True) if most else None


def _continues_figure(prompt: str, at: int, *, lost_digits: bool) -> bool:
    """Whether the prompt goes on to finish a figure of its own, where a cut one would stop."""
    if INSIDE_NUMBER.match(prompt, at) or NUMBER.match(prompt, at):
        return True
    return bool(numerals.UNIT.match(prompt, at) or (lost_digits and _FULL_STOP.match(prompt, at)))


def _longest_opening(passage: str, prompt: Searchable) -> tuple[int, int]:
    """The length of the longest opening that is in the prompt, and where it stands."""
    length, at, start = 0, 0, 0
    trial = _PHRASE if passage.isascii() else _PHRASE // 3
    while trial <= len(passage) and (found := prompt.locate(passage[:trial], start)) >= 0:
        prompt.allowance.spend(_SENTENCE_PRICE + len(passage))
        length, at = _shared(passage, prompt.text, found), found
        trial, start = length + 1, found + 1
    # What follows a cut may start like the lost word by chance: "750 CNY" and "750 Context:".
    if re.match(r"[a-z]", prompt.text[at + length : at + length + 1]):
        length = len(passage[:length].rstrip("abcdefghijklmnopqrstuvwxyz"))
    return len(passage[:length].rstrip()), at


def _shared(passage: str, text: str, at: int) -> int:
    """How much of the passage's opening stands at this place."""
    sizes = range(1, len(passage) + 1)
    return bisect_left(sizes, True, key=lambda size: not text.startswith(passage[:size], at))
