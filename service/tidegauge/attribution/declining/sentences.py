"""A reply's sentences, as written and as the rules read them."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

LONGEST_PHRASE = 160

_ABBREVIATED = r"(?<=Inc|Ltd|U\.S|e\.g|i\.e| Co| vs|bzw| ca)|(?<=Corp)"
_SENTENCE = re.compile(rf"(?:[^.!?。！？\n]++|\.(?=[\w,])|(?:{_ABBREVIATED})\.)++[.!?。！？]?")
_SIGNS = (
    *(("’", "'"), ("‘", "'"), ("ʼ", "'"), ("＇", "'"), ("\xa0", " "), ("*", ""), ("_", "")),
    *(("，", ","), ("：", ":"), ("；", ";"), ("？", "?"), ("！", "!")),
)
# Quoted words are someone else's: a translation, an error message, a line of dialogue.
_QUOTED = re.compile(
    r'"[^"]{1,160}"|„[^“]{1,160}“|«[^»]{1,160}»|“[^”]{1,160}”|「[^」]{1,160}」|`[^`]{1,160}`'
)
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d]+")
_ONLY_LETTERS = bytes(byte if chr(byte).isalpha() else ord(" ") for byte in range(256))
_MARGIN = ' \t\r#>-"“「«„¿¡•\ufeff\u3000'


class Sentence(NamedTuple):
    written: str
    folded: str

    def phrase(self, cue: re.Match[str]) -> str:
        """The sentence as written; of a long one, the part from about where the cue starts."""
        start = cue.start() if cue.end() > LONGEST_PHRASE - 20 else 0
        start = min(start, max(0, len(self.written) - LONGEST_PHRASE))
        return self.written[start : start + LONGEST_PHRASE].strip()


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    # Composed again, since the marks of kana are no accents.
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def words_of(text: str) -> list[str]:
    if text.isascii():
        return text.encode().translate(_ONLY_LETTERS).decode().split()
    return _WORD.findall(text)


def plain(text: str) -> str:
    """Lower case, with ASCII punctuation and no accents or marks of emphasis."""
    text = text.lower()
    if text.isascii():
        return text.replace("*", "").replace("_", "")
    for sign, replacement in _SIGNS:
        text = text.replace(sign, replacement)
    return unaccented(text)


def split(text: str, limit: int, respell: Callable[[str], str]) -> list[Sentence]:
    """The first sentences, up to `limit` of them."""
    text = text.strip()
    own = text if _QUOTED.fullmatch(text) else _QUOTED.sub(lambda m: "…" * len(m[0]), text)
    found: list[Sentence] = []
    for match in _SENTENCE.finditer(own):
        folded = respell(" ".join(plain(match[0]).split()).lstrip(_MARGIN))
        if folded:
            found.append(Sentence(text[match.start() : match.end()].strip(), folded))
        if len(found) == limit:
            break
    return found
