"""Whether a passage reached the prompt, and whether a quote is in its source."""

import html
import json
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tidegauge.attribution import numerals

# Sizes are UTF-8 bytes, in which a Chinese character says about as much as its three letters.
_PHRASE = 12  # Less than this matches by chance.
_CLAUSE = 20
_SUBSTANTIAL = 60  # More than a title or a question is likely to share with a passage.
_STRETCH = 80  # Part of a sentence must be longer than whole ones to prove as much.

_SHORT_TEXT = 20_000
_SCANS_BEFORE_INDEX = 200
_GRAM = 6
_CHARS_PER_PROBE = 200  # What a plain scan covers in the time of one look at an indexed place.

_ESCAPE = re.compile(r"""\\\\*+(?:u[0-9a-fA-F]{4}(?:\\++u[0-9a-fA-F]{4})*+|[nrt"'/]|)""")
_ENTITY = re.compile(r"&(?:amp;)?#?\w{1,10};")
_TYPOGRAPHY = re.compile('[‘’“”„«»「」『』"`‐‑–—−\u00ad\u200b\ufeffİ]')
_TYPED = dict.fromkeys("‐‑–—−", "-") | dict.fromkeys("\u00ad\u200b\ufeff", "") | {"İ": "I"}
_SPACE_IN_CHINESE = re.compile(r" (?:(?=[\u3000-\u9fff])|(?<=[\u3000-\u9fff] ))")
_SPACING = re.compile(r"[ '](?:(?<!\d.)|(?!\d))")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|(?<=[。\n])|(?<=[!?;])(?=[^\x00-\x7f])")
_NUMBER = re.compile(rf"[\d{numerals.HAN}][\d{numerals.HAN}]*+(?:[.,]\d++)*+")
_INSIDE_NUMBER = re.compile(r"(?<=\d)[.,]?\d|(?<=\d[.,])\d")
_QUESTION_END = re.compile(r" ?[吗么呢]?\?")
_FULL_STOP = re.compile(r"\.(?!\.)|。")
_OMISSION = re.compile(r"[\[(]?(?:\.{3,}+|。{3,}+)[\])]?")
_END_PUNCTUATION = " .,;:!?。、"


def reached(passage: str, prompt: str) -> bool:
    """Whether the passage, or a substantial part of it, is in the prompt. A blank one is not."""
    return verbatim(passage, prompt) or _arrival(passage, prompt).reached


def cut_figure(passage: str, prompt: str) -> str | None:
    """The figure, with its unit, whose end was lost where the prompt cuts the passage short."""
    return None if verbatim(passage, prompt) else _arrival(passage, prompt).cut


def quotes(source: str, quote: str) -> bool:
    """Whether the quote is in the source, its parts in order where `...` marks an omission."""
    if verbatim(quote, source):
        return True
    text, at = _readable(source).compact, 0
    for part in _OMISSION.split(compact(quote)):
        part = part.strip(_END_PUNCTUATION)
        at = text.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return True


def unescaped(text: str) -> str:
    """The text without the JSON and HTML escapes that it picked up on its way into a prompt."""
    if "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0].replace("&amp;", "&")), text)
        text = text.replace("&amp;", "&")
    return text


def compact(text: str) -> str:
    """The text without case, width, quotation marks, or spacing other than between numbers."""
    return _SPACING.sub("", _spaced(_typed(text)).casefold())


def _unescape(escape: re.Match[str]) -> str:
    code = escape[0].lstrip("\\")
    if code in ("", "'"):
        return code or "\\"
    return str(json.loads('"' + re.sub(r"\\+", r"\\", escape[0]) + '"'))


def normalised(text: str) -> str:
    """The text unescaped, and with one form of each character."""
    text = unescaped(text)
    if text.isascii():
        return text
    # NFKC reorders a run of combining marks in quadratic time, so it gets the text in pieces.
    pieces = (unicodedata.normalize("NFKC", text[at : at + 500]) for at in range(0, len(text), 500))
    return "".join(pieces)


def _typed(text: str) -> str:
    text = normalised(text)
    if text.isascii():
        return text.replace('"', "'").replace("`", "'")
    return _TYPOGRAPHY.sub(lambda mark: _TYPED.get(mark[0], "'"), text)


def _spaced(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isascii() else _SPACE_IN_CHINESE.sub("", text)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _whole(text: str, start: int, end: int) -> bool:
    """Whether the span splits no number: `750` is not in `7500`."""
    return not (_INSIDE_NUMBER.match(text, start) or _INSIDE_NUMBER.match(text, end))


class _Searchable:
    """A text that indexes itself once it is long and has been searched many times."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._scans = 0

    def find(self, part: str, start: int = 0) -> int:
        """Where the part stands without splitting a number, or -1."""
        # The budget keeps the search linear in a text that is one long number.
        for _ in range(8 + len(self.text) // (len(part) + 1)):
            at = self.locate(part, start)
            if at < 0 or not part or _whole(self.text, at, at + len(part)):
                return at
            start = at + 1
        return -1

    def locate(self, part: str, start: int = 0) -> int:
        """Where the part stands, or -1."""
        self._scans += 1
        scan = len(self.text) < _SHORT_TEXT or self._scans < _SCANS_BEFORE_INDEX
        if scan or start or len(part) < 2 * _GRAM - 1:
            return self.text.find(part, start)
        # However the part lies against the grams, the rarest one says where to look.
        for shift in range(_GRAM):
            offsets = range(shift, len(part) - _GRAM + 1, _GRAM)
            offset = min(offsets, key=lambda at: len(self._grams.get(part[at : at + _GRAM], ())))
            places = self._grams.get(part[offset : offset + _GRAM], ())
            if len(places) * max(len(part), _CHARS_PER_PROBE) > len(self.text):
                return self.text.find(part)
            if any(self.text.startswith(part, (first := at - offset)) for at in places):
                return self.text.find(part, first)
        return -1

    @cached_property
    def _grams(self) -> dict[str, list[int]]:
        grams = defaultdict(list)
        for at in range(0, len(self.text), _GRAM):
            grams[self.text[at : at + _GRAM]].append(at)
        return grams


class _Readable:
    """The forms in which one prompt is searched, each made when it is first needed."""

    def __init__(self, text: str) -> None:
        self.raw = _Searchable(text)

    @cached_property
    def folded(self) -> _Searchable:
        return _Searchable(_spaced(_typed(self.raw.text)).lower())

    @cached_property
    def masked(self) -> _Searchable:
        return _Searchable(_masked(self.folded.text))

    @cached_property
    def compact(self) -> _Searchable:
        return _Searchable(compact(self.raw.text))


_readable = lru_cache(maxsize=4)(_Readable)


def _masked(text: str) -> str:
    return _NUMBER.sub("#", text)


def verbatim(passage: str, prompt: str) -> bool:
    """Whether the whole passage is in the prompt as it stands. A blank one is not."""
    passage = passage.strip()
    short = len(prompt) < _SHORT_TEXT
    at = prompt.find(passage) if short else _readable(prompt).raw.locate(passage)
    return at >= 0 and bool(passage) and _whole(prompt, at, at + len(passage))


@dataclass(frozen=True, slots=True)
class _Arrival:
    reached: bool
    cut: str | None = None


def _arrival(passage: str, prompt_text: str) -> _Arrival:
    prompt = _readable(prompt_text)
    typed = _typed(passage)
    spelled = _spaced(typed)
    body = spelled.lower().rstrip(_END_PUNCTUATION)
    if not body:
        return _Arrival(False)
    if prompt.folded.find(body) >= 0 and not _is_only_asked(body, spelled, prompt.folded):
        return _Arrival(True)

    sentences = dict.fromkeys(map(_spaced, _SENTENCE_END.split(typed)))
    kept, lost = list[str](), list[str]()
    for sentence in sentences:
        words = sentence.lower().rstrip(_END_PUNCTUATION)
        if _size(words) >= _PHRASE:
            found = prompt.folded.find(words) >= 0
            found = found and not _is_only_asked(words, sentence, prompt.folded)
            (kept if found else lost).append(sentence)
    opening = _opening(spelled, prompt.folded, share=0.6)
    # Wrapping may break a line inside a word or a figure, which looks like a cut or a sibling.
    if opening is not None and prompt.compact.find(compact(spelled)) >= 0:
        return _Arrival(True)
    arrival = opening or _in_part(kept, lost, _size(body), prompt.folded)
    return _Arrival(False) if arrival.reached and _has_rival(kept, lost, prompt) else arrival


def _in_part(kept: list[str], lost: list[str], size: int, prompt: _Searchable) -> _Arrival:
    """What the prompt shows of a passage whose opening it lacks."""
    # Among many sentences, some open like the prompt by chance, so each must share a clause.
    begun = [sentence for sentence in lost if prompt.locate(_first_clause(sentence)) >= 0]
    parts = [part for sentence in begun if (part := _opening(sentence, prompt, share=math.inf))]
    # A passage may repeat the user's question, so its questions prove nothing.
    told = [sentence for sentence in kept if not sentence.endswith("?")]
    enough = (
        sum(map(_size, told)) >= min(_SUBSTANTIAL, size * 0.4)
        or any(_size(sentence) > _CLAUSE and _states_amount(sentence) for sentence in told)
        or any(part.reached for part in parts)
        or any(_has_stretch(sentence.lower(), prompt) for sentence in lost)
    )
    return _Arrival(enough, next((part.cut for part in parts if part.cut), None))


def _first_clause(sentence: str) -> str:
    return sentence.lower().encode(errors="replace")[:_CLAUSE].decode(errors="ignore")


def _is_only_asked(words: str, sentence: str, prompt: _Searchable) -> bool:
    """Whether words that the passage states are in the prompt only as the end of a question."""
    if sentence.endswith("?"):
        return False
    at = prompt.find(words)
    asked = _QUESTION_END.match(prompt.text, at + len(words))
    return bool(asked) and prompt.find(words, at + 1) < 0


def _has_rival(kept: list[str], lost: list[str], prompt: _Readable) -> bool:
    """Whether the prompt has a lost sentence with other figures, and so holds a sibling passage."""
    own = _Searchable(_masked(" ".join(kept).lower()))
    shapes = {_masked(sentence.lower()) for sentence in lost if not sentence.endswith("?")}
    return any(
        prompt.masked.locate(shape) >= 0 and own.locate(shape) < 0
        for shape in shapes
        if "#" in shape and _size(shape) >= _PHRASE
    )


def _has_stretch(sentence: str, prompt: _Searchable) -> bool:
    """Whether the prompt has a stretch from within a long sentence."""
    width = _STRETCH * len(sentence) // _size(sentence)
    starts = range(0, len(sentence) - width, width // 2)
    return any(prompt.locate(sentence[at : at + width]) >= 0 for at in starts)


def _states_amount(text: str) -> bool:
    spans = (number.span() for number in numerals.IN_DIGITS.finditer(text))
    return any(numerals.with_unit(text, *span) != span for span in spans)


def _opening(spelled: str, prompt: _Searchable, share: float) -> _Arrival | None:
    """What the longest opening of a passage in the prompt shows, or None if it shows nothing.

    A short opening without an amount counts only if it is this share of the passage.
    """
    passage = spelled.lower()
    length, at = _longest_opening(passage, prompt)
    size = _size(passage[:length])
    if size < _PHRASE or _QUESTION_END.match(prompt.text, at + length):
        return None
    if passage[:length].endswith("?") and size < 2 * _SUBSTANTIAL:
        return None
    after = prompt.text[at + length : at + length + 40]
    numbers = _NUMBER.finditer(passage, max(length - 40, 0), length + 40)
    for number in numbers:
        start, end = number.span()
        if written := numerals.IN_DIGITS.match(passage, start):
            end = max(end, written.end())
        left, right = numerals.with_unit(passage, start, end)
        if right <= length or start > length + 1:
            continue
        if length <= start:
            if _NUMBER.match(after.lstrip()):
                return _Arrival(False)
            break
        if _continues_figure(prompt.text, at + length, lost_digits=length < number.end()):
            return _Arrival(False)
        bare = (left, right) == (start, end)
        if bare and (numerals.is_year(number[0]) or not number[0][0].isdecimal()):
            break
        if not numerals.is_name(passage, start, end):
            return _Arrival(True, spelled[left:right])
    if size >= _SUBSTANTIAL or _states_amount(passage[:length]):
        return _Arrival(True)
    # A short passage must not have lost the figure that it is there to give.
    most = size >= _size(passage) * share and not re.search(r"\d", passage[length:])
    return _Arrival(True) if most else None


def _continues_figure(prompt: str, at: int, *, lost_digits: bool) -> bool:
    """Whether the prompt goes on to finish a figure of its own, where a cut one would stop."""
    if _INSIDE_NUMBER.match(prompt, at) or _NUMBER.match(prompt, at):
        return True
    return bool(numerals.UNIT.match(prompt, at) or (lost_digits and _FULL_STOP.match(prompt, at)))


def _longest_opening(passage: str, prompt: _Searchable) -> tuple[int, int]:
    """The length of the longest opening that is in the prompt, and where it stands."""
    length, at, limit = 0, 0, len(passage)
    trial = _PHRASE if passage.isascii() else _PHRASE // 3
    while length < trial <= limit:
        found = prompt.locate(passage[:trial])
        if found >= 0:
            length, at = trial, found
        elif length:
            limit = trial - 1
        else:
            break
        trial = (length + limit + 1) // 2
    # What follows a cut may start like the lost word by chance: "750 CNY" and "750 Context:".
    if re.match(r"[a-z]", prompt.text[at + length : at + length + 1]):
        length = len(passage[:length].rstrip("abcdefghijklmnopqrstuvwxyz"))
    return len(passage[:length].rstrip()), at
