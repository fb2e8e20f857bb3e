"""The terms of a text, in any script, so that two texts can be compared without a model.

A term is the start of a word, which lets "cancelled" meet "cancellation". In a script that puts no
spaces between words, it is a few characters side by side.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from functools import cache, cached_property
from itertools import chain, repeat
from operator import itemgetter

import regex

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.spelling import normalised

_STEM = 5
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
_ASCII = str.maketrans({code: " " for code in range(128) if not chr(code).isalnum()})

# The ISO list for English is so long that it holds the very words that an invented claim adds.
_ENGLISH_FUNCTION_WORDS = frozenset(
    """a an the and or but if then so as of at by for from in into on onto to with without about
    over under up out off than that this these those there here it its he she they them his her
    their we us our you your is are was were be been being am do does did has have had will would
    can could may might shall should must not no yes also which who whom whose what when where why
    how s t re ll d such any some each all both more most other very just only however while because
    between through during after before including based according provided document documents
    information context text passage please sure let know questions happy glad help helps hope thank
    thanks feel free anything else""".split()  # noqa: SIM905
)
_LONGEST_FUNCTION_WORD = 4
_ENOUGH_OF_A_SCRIPT = 0.2
_ONE_SCRIPT = {"KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}


def words_of(text: str, allowance: Allowance) -> set[str]:
    allowance.read([text], _CHARACTER_PRICE)
    text = normalised(text).casefold()
    if text.isascii():
        plain = set(text.translate(_ASCII).split())
        allowance.spend(_WORD_PRICE * len(plain))
        return plain
    words = set[str]()
    # Most of a text's words are plain, and the pattern is slow.
    for token in set(_VOWEL_SIGNS.sub("", text).translate(_ASCII).split()):
        allowance.spend(_WORD_PRICE * (1 if token.isascii() else len(token)))
        if token.isascii():
            words.add(token)
            continue
        words.update(_SPACED.findall(token))
        for pattern, size in _UNSPACED:
            for run in pattern.findall(token):
                words.update(run[at : at + size] for at in range(max(len(run) - size, 0) + 1))
    return words


class Vocabulary:
    """The words of some evidence, against which a question or an answer is held."""

    def __init__(self, words: Set[str]) -> None:
        self.words = words
        self._terms = {word[:_STEM] for word in words}

    @classmethod
    def of(cls, texts: Iterable[str], allowance: Allowance) -> "Vocabulary":
        """Each line is read once: a prompt repeats the passages, and the turns repeat it."""
        whole = "\n".join(texts)
        allowance.spend(_LINE_PRICE * whole.count("\n"))
        lines = dict.fromkeys(whole.split("\n"))
        return cls(words_of("\n".join(lines), allowance))

    def compare(self, words: Set[str]) -> tuple[int, int]:
        """How many of these words' terms it has, and how many they are."""
        terms = {word[:_STEM] for word in words}
        return len(terms & self._terms), len(terms)

    def without_stop_words(self, words: Set[str]) -> Set[str]:
        """Those that can tell a topic."""
        return words - _stop_words()[self._language]

    def without_function_words(self, words: Set[str]) -> Set[str]:
        """Those that can carry a claim."""
        return words - _function_words(self._language)

    def shares_script_with(self, words: Set[str]) -> bool:
        """A Chinese question has no word of its English documents, however good they are."""
        if "".join([*words, *self.words]).isascii():
            return True
        theirs, ours = _scripts(words), self._scripts
        if not theirs:
            return True
        [(script, _)] = theirs.most_common(1)
        return ours[script] >= _ENOUGH_OF_A_SCRIPT * ours.total()

    @cached_property
    def _scripts(self) -> Counter[str]:
        return _scripts(self.words)

    @cached_property
    def _language(self) -> str:
        """The one whose stop list covers most of the words."""
        languages = _languages_by_stop_word()
        covered = Counter(chain.from_iterable(map(languages.get, self.words, repeat(()))))
        return max(covered, key=lambda name: (covered[name], name == "en", name), default="en")


@cache
def _stop_words() -> dict[str, frozenset[str]]:
    import stopwordsiso  # Only an app that retrieves text needs the lists in memory.

    return {
        language: frozenset(
            normalised(word).casefold() for word in stopwordsiso.stopwords(language)
        )
        for language in stopwordsiso.langs()
    }


@cache
def _languages_by_stop_word() -> dict[str, tuple[str, ...]]:
    languages: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    for language, words in _stop_words().items():
        for word in words:
            languages[word] += (language,)
    return dict(languages)


@cache
def _function_words(language: str) -> frozenset[str]:
    """English ones are always left out: evidence such as a tool's JSON is in no language."""
    own = () if language == "en" else _stop_words()[language]
    return _ENGLISH_FUNCTION_WORDS.union(w for w in own if len(w) <= _LONGEST_FUNCTION_WORD)


def _scripts(words: Iterable[str]) -> Counter[str]:
    scripts: Counter[str] = Counter()
    for initial, count in Counter(map(itemgetter(0), words)).items():
        if initial.isalpha():
            name = unicodedata.name(initial, "").partition(" ")[0]
            scripts[_ONE_SCRIPT.get(name, name)] += count
    return scripts
