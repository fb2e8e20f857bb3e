"""The words that say little in each language, and the language that some words are in."""

from collections.abc import Sequence
from functools import cache

from tidegauge.attribution.spelling import normalised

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
_MOST_VOTERS = 255  # So that a language's votes fit in a byte.


def language_of(words: Sequence[str]) -> str:
    """The one whose stop list covers most of the first words."""
    listed = _listed_anywhere().intersection(words[:_MOST_VOTERS])
    if listed <= stop_words("en"):  # No other can cover more.
        return "en"
    languages, votes = _languages(), sum(map(_votes().__getitem__, listed))
    covered = votes.to_bytes(len(languages), "little")
    return languages[covered.index(max(covered))]


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(_listed(language))


@cache
def function_words(language: str) -> frozenset[str]:
    """English ones are always left out: evidence such as a tool's JSON is in no language."""
    own = () if language == "en" else _listed(language)
    return _ENGLISH_FUNCTION_WORDS.union(w for w in own if len(w) <= _LONGEST_FUNCTION_WORD)


@cache
def _languages() -> list[str]:
    """In the order in which they win a tie."""
    import stopwordsiso  # Only an app that retrieves text needs the lists in memory.

    return ["en", *sorted(stopwordsiso.langs() - {"en"}, reverse=True)]


@cache
def _listed_anywhere() -> frozenset[str]:
    return frozenset(_votes())


@cache
def _votes() -> dict[str, int]:
    """Each word's row of counters, a byte to a language, in one number: a sum adds up the rows."""
    votes: dict[str, int] = {}
    rows: dict[int, int] = {}  # Equal rows share their memory.
    for place, language in enumerate(_languages()):
        vote = 1 << (8 * place)
        for word in _listed(language):
            row = votes.get(word, 0) | vote
            votes[word] = rows.setdefault(row, row)
    return votes


def _listed(language: str) -> list[str]:
    """Most words are folded already, and those stay the package's own strings."""
    import stopwordsiso

    words = stopwordsiso.stopwords(language)
    return [word if (folded := normalised(word).casefold()) == word else folded for word in words]
