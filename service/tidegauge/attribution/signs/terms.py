"""The terms of a text, in any script, so that two texts can be compared without a model.

A term is the start of a word, which lets "cancelled" meet "cancellation". In a script that puts no
spaces between words, it is a few characters side by side.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Set
from itertools import filterfalse
from operator import itemgetter

import regex

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.signs.stop_words import function_words, language_of, stop_words
from tidegauge.attribution.spelling import normalised
from tidegauge.traces.words import PLAIN

_STEM = itemgetter(slice(5))
_CHARACTER_PRICE, _LINE_PRICE, _WORD_PRICE = 40, 100, 1_500
_IN_PAIRS = r"\p{Han}\p{Katakana}ー\p{Hangul}"
_IN_FOURS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# These are grammar, and stand between words as a space would.
_PARTICLES = r"\p{Hiragana}的了是为為在和与與及或也都就吗嗎呢吧啊我你您他她它们們这這那"
# Hindi's vowels are marks, without which its words would fall apart.
_SPACED = regex.compile(
    rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_IN_PAIRS}{_IN_FOURS}{_PARTICLES}]]+", regex.V1
)
_UNSPACED = (
    (regex.compile(rf"[[{_IN_PAIRS}]--[{_PARTICLES}]]+", regex.V1), 2),
    (regex.compile(rf"[{_IN_FOURS}]+"), 4),
)
# Arabic and Hebrew are written with these or without. The dot is what "İ" leaves when folded.
_VOWEL_SIGNS = re.compile("[\u064b-\u0652\u0640\u05b0-\u05bc\u0307]")
_ENOUGH_OF_A_SCRIPT = 0.2
_ONE_SCRIPT = {"KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}


def words_of(text: str, allowance: Allowance) -> set[str]:
    allowance.read([text], _CHARACTER_PRICE)
    text = normalised(text)
    # What stands between spaces and ASCII's punctuation, with ASCII's letters in one case.
    parted = text.encode("utf-8", "surrogatepass").translate(PLAIN)
    tokens = set(parted.decode("utf-8", "surrogatepass").split())
    if text.isascii():
        allowance.spend(_WORD_PRICE * len(tokens))
        return tokens
    # Most of a text's words are plain, and the patterns are slow.
    foreign = list(filterfalse(str.isascii, tokens))
    tokens.difference_update(foreign)
    tokens.update(folded := _VOWEL_SIGNS.sub("", " ".join(foreign).casefold()).split())
    foreign = sorted(set(filterfalse(str.isascii, folded)), key=len)
    allowance.use_up(_WORD_PRICE * (len(tokens) - len(foreign)))
    for token in foreign:
        allowance.spend(_WORD_PRICE * len(token))
    tokens.difference_update(foreign)
    tokens.update(_SPACED.findall(rest := " ".join(foreign)))
    for pattern, size in _UNSPACED:
        for run in pattern.findall(rest):
            tokens.update(run[at : at + size] for at in range(max(len(run) - size, 0) + 1))
    return tokens


class Vocabulary:
    """The words of some evidence, against which a question or an answer is held."""

    def __init__(self, words: Set[str], lines: Collection[str] = ()) -> None:
        self.words, self.terms, self._lines = words, terms_of(words), lines

    @classmethod
    def of(
        cls, texts: Iterable[str], allowance: Allowance, besides: "Vocabulary | None" = None
    ) -> "Vocabulary":
        """Each line is read once: a prompt repeats the passages, and the turns repeat it.

        The lines that `besides` was made of are left out.
        """
        text = "\n".join(texts)
        allowance.spend(_LINE_PRICE * text.count("\n"))
        lines = dict.fromkeys(text.split("\n"))
        for line in besides._lines if besides else ():
            lines.pop(line, None)
        return cls(words_of("\n".join(lines), allowance), lines)

    def compare(self, words: Set[str]) -> tuple[int, int]:
        """How many of these words' terms it has, and how many they are."""
        terms = terms_of(words)
        return len(self.terms & terms), len(terms)

    def without_stop_words(self, words: Set[str]) -> Set[str]:
        """Those that can tell a topic."""
        return words - stop_words(self._language)

    def without_function_words(self, words: Set[str]) -> Set[str]:
        """Those that can carry a claim."""
        return words - function_words(self._language)

    def shares_script_with(self, words: Set[str]) -> bool:
        """A Chinese question has no word of its English documents, however good they are."""
        if "".join(words).isascii() and "".join(self.words).isascii():
            return True
        theirs, ours = _scripts(words), self._scripts
        if not theirs:
            return True
        # Where scripts tie, the order of a set must not choose among them.
        most = max(theirs.values())
        held = min(ours[script] for script, count in theirs.items() if count == most)
        return held >= _ENOUGH_OF_A_SCRIPT * ours.total()

    @lazy
    def _scripts(self) -> Counter[str]:
        return _scripts(self.words)

    @lazy
    def _language(self) -> str:
        return language_of(self.words)


def terms_of(words: Set[str]) -> set[str]:
    return set(map(_STEM, words))


def _scripts(words: Iterable[str]) -> Counter[str]:
    scripts: Counter[str] = Counter()
    for initial, count in Counter(map(itemgetter(0), words)).items():
        if initial.isalpha():
            name = unicodedata.name(initial, "").partition(" ")[0]
            scripts[_ONE_SCRIPT.get(name, name)] += count
    return scripts
