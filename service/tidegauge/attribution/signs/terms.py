"""The terms of a text, in any script, so that two texts can be compared without a model.

A term is the start of a word, which lets "cancelled" meet "cancellation". In a script that puts no
spaces between words, it is a few characters side by side. A term keeps the spaces that bound it, as
in " cance" and " fee ", so a plain search finds it, and the evidence need not be split into words.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Container, Iterable
from functools import partial

import regex
from stringzilla import Str

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.spelling import normalised
from tidegauge.traces.words import PLAIN

_STEM = slice(len(" cance"))
_CHARACTER_PRICE, _FOREIGN_PRICE, _WORD_PRICE = 40, 300, 600
_SEARCHED_FOR_A_UNIT = 4  # Bytes.
_QUICK_TO_READ = 8_000  # Characters of ASCII.
_SAMPLE = 160  # Characters.
_MOST_LINES = 100_000  # Any more count as one.

_FOREIGN = re.compile(r"([^\x00-\x7f][^a-z0-9]*)")
# Arabic and Hebrew are written with these or without. The dot is what "İ" leaves when folded.
_VOWEL_SIGNS = re.compile("[\u064b-\u0652\u0640\u05b0-\u05bc\u0307]")
_IN_PAIRS = r"\p{Han}\p{Katakana}ー\p{Hangul}"
_IN_FOURS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# These are grammar, and stand between words as a space would.
_PARTICLES = r"\p{Hiragana}的了是为為在和与與及或也都就吗嗎呢吧啊我你您他她它们們这這那"
# Hindi's vowels are marks, without which its words would fall apart.
_BETWEEN_WORDS = regex.compile(
    rf"[[^ \n\p{{L}}\p{{M}}\p{{N}}{_IN_PAIRS}{_IN_FOURS}]{_PARTICLES}]+", regex.V1
)
_UNSPACED = ((regex.compile(rf"[{_IN_PAIRS}]+"), 2), (regex.compile(rf"[{_IN_FOURS}]+"), 4))

_ENOUGH_OF_A_SCRIPT = 0.2
_ONE_SCRIPT = {"KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}


def words_of(text: str, allowance: Allowance) -> list[str]:
    words = _spelled(text, allowance).split()
    allowance.spend(_WORD_PRICE * len(words))
    return words


def terms_of(words: Iterable[str], ignored: Container[str] = ()) -> set[str]:
    return {f" {word} "[_STEM] for word in words if word not in ignored}


class Vocabulary:
    """The words of some evidence, against which a question or an answer is held."""

    def __init__(
        self, texts: Iterable[str], allowance: Allowance, besides: Iterable[str] = ()
    ) -> None:
        """It may leave out the lines of `besides`: a prompt repeats the passages, for example."""
        text = "\n".join(texts)
        if len(text) > _QUICK_TO_READ or not text.isascii():
            known = _lines("\n".join(besides))
            text = "\n".join([line for line in _lines(text) if line not in known])
        self._text, self._allowance = f" {_spelled(text, allowance)} ", allowance
        self._searchable = Str(self._text)  # It is searched several times as fast as a `str`.

    def lacking(self, terms: Collection[str]) -> list[str]:
        self._allowance.spend(len(terms) * len(self._searchable) // _SEARCHED_FOR_A_UNIT)
        return [term for term in terms if term not in self._searchable]

    def sample(self) -> list[str]:
        """Some twenty words. They are from the middle, where no title or address stands."""
        start = max(len(self._text) - _SAMPLE, 0) // 2
        return self._text[start : start + _SAMPLE].split(" ")[1:-1]

    def shares_script_with(self, terms: Collection[str]) -> bool:
        """A Chinese question has no word of its English documents, however good they are."""
        if self._text.isascii() and "".join(terms).isascii():
            return True
        theirs, ours = _scripts(map(str.lstrip, terms)), self._scripts
        if not theirs:
            return True
        # Where scripts tie, the order of a set must not choose among them.
        most = max(theirs.values())
        held = min(ours[script] for script, count in theirs.items() if count == most)
        return held >= _ENOUGH_OF_A_SCRIPT * ours.total()

    @lazy
    def _scripts(self) -> Counter[str]:
        return _scripts(set(self._text.split()))


def _lines(text: str) -> dict[str, None]:
    """Each once."""
    return dict.fromkeys(text.split("\n", _MOST_LINES))


def _spelled(text: str, allowance: Allowance) -> str:
    """Its words in one case, with only spaces between them."""
    allowance.read([text], _CHARACTER_PRICE)
    parted = normalised(text).encode("utf-8", "surrogatepass").translate(PLAIN)
    text = parted.decode("utf-8", "surrogatepass")
    if text.isascii():
        return text
    # Much of a text is often ASCII, which is done by now, and the patterns for the rest are slow.
    pieces = _FOREIGN.split(text)
    foreign = "\n".join(pieces[1::2])
    allowance.spend(_FOREIGN_PRICE * len(foreign))
    foreign = _BETWEEN_WORDS.sub(" ", _VOWEL_SIGNS.sub("", foreign.casefold()))
    for pattern, size in _UNSPACED:
        foreign = pattern.sub(partial(_as_words, size), foreign)
    pieces[1::2] = foreign.split("\n")
    return "".join(pieces)


def _as_words(size: int, unspaced: regex.Match[str]) -> str:
    run = unspaced[0]
    return f" {' '.join([run[at : at + size] for at in range(max(len(run) - size, 0) + 1)])} "


def _scripts(words: Iterable[str]) -> Counter[str]:
    scripts: Counter[str] = Counter()
    for initial, count in Counter([word[0] for word in words]).items():
        if initial.isalpha():
            name = unicodedata.name(initial, "").partition(" ")[0]
            scripts[_ONE_SCRIPT.get(name, name)] += count
    return scripts
