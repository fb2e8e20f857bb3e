"""Text as search compares it: words in one case, without accents or punctuation.

Both databases are given these words and only look them up, so both find the same traces.
"""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

_LONGEST = 64  # A database cannot index a blob as one word.
# Where a script has no spaces, or glues particles to a word, each character counts as a word.
_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
_JOINED = r"\p{M}\xad\u200c\u200d\u2060\uff9e\uff9f\u1160-\u11ff"
_EMOJI = r"\p{Emoji_Presentation}"
_WORD = regex.compile(
    rf"(?V1)[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}{_JOINED}]--[{_UNSPACED}]]*"
    rf"|[[\p{{L}}\p{{N}}]&&[{_UNSPACED}]][{_JOINED}]*|{_EMOJI}"
)
# Accents, the vowel points of Hebrew and Arabic, and whatever unfolds into punctuation.
_IGNORED = regex.compile(
    rf"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe0f]|[^\p{{L}}\p{{N}}\p{{M}}{_EMOJI} ]"
)
# For UTF-8: capitals are lowered, the rest of ASCII parts words, and other bytes stay.
PLAIN = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128)))
PLAIN += bytes(range(128, 256))
_AS_X = bytes(byte if byte == ord(" ") else ord("x") for byte in range(256))
_TOO_LONG = b"x" * (_LONGEST + 1)


class Placed(NamedTuple):
    word: str
    start: int
    end: int


def words_of(text: str) -> list[str]:
    if text.isascii():  # Bytes are translated several times as fast as text.
        plain = text.encode().translate(PLAIN).decode()
    else:
        plain = _folded(" ".join(_WORD.findall(text)))
    words = plain.split()
    is_long = max(map(len, words), default=0) > _LONGEST
    return [word[:_LONGEST] for word in words] if is_long else words


def spaced_words(text: str) -> str:
    """Its words, with one space between them. Those of a plain text need not be taken apart."""
    plain = text.encode().translate(PLAIN) if text.isascii() else None
    if plain is None or _TOO_LONG in plain.translate(_AS_X):
        return " ".join(words_of(text))
    while b"  " in plain:
        plain = plain.replace(b"  ", b" ")
    return plain.strip().decode()


def placed_words(text: str) -> Iterator[Placed]:
    """The same words, each with its place in the text."""
    for found in _WORD.finditer(text):
        yield from (Placed(word, *found.span()) for word in words_of(found[0]))


def _folded(text: str) -> str:
    apart = unicodedata.normalize("NFKD", text).casefold().replace("ı", "i")
    return unicodedata.normalize("NFC", _IGNORED.sub("", apart))
