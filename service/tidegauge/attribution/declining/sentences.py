"""A reply's sentences, as written and as the rules read them."""

import re
from typing import NamedTuple

from tidegauge.attribution.declining.chinese import SIMPLIFIED

LONGEST_PHRASE = 160

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]++|\.(?=[\w,]))++[.!?。！？]?")
_SIGNS = (
    *(("’", "'"), ("‘", "'"), ("ʼ", "'"), ("＇", "'"), ("\xa0", " "), ("*", ""), ("_", "")),
    *(("，", ","), ("：", ":"), ("；", ";"), ("？", "?"), ("！", "!")),
)
_CONTRACTIONS = (
    *(("can't", "cannot"), ("won't", "will not"), ("n't", " not"), ("'m ", " am ")),
    *(("'re ", " are "), ("'ve ", " have "), ("'ll ", " will "), ("'d ", " would ")),
    *(("let's", "let us"), ("t's ", "t is "), ("here's ", "here is ")),
    *(("i cant ", "i cannot "), ("i dont ", "i do not ")),
)
# Quoted words are someone else's: a translation, an error message, a line of dialogue.
_QUOTED = re.compile(r'"[^"]{1,160}"|“[^”]{1,160}”|「[^」]{1,160}」|`[^`]{1,160}`')
_HAN = re.compile("[\u4e00-\u9fff]")
_MARGIN = ' \t\r#>-"“「\ufeff\u3000'


class Sentence(NamedTuple):
    written: str
    folded: str

    def phrase(self, cue: re.Match[str]) -> str:
        """The sentence as written; of a long one, the part from about where the cue starts."""
        start = cue.start() if cue.end() > LONGEST_PHRASE - 20 else 0
        start = min(start, max(0, len(self.written) - LONGEST_PHRASE))
        return self.written[start : start + LONGEST_PHRASE].strip()


def has_chinese(text: str) -> bool:
    return not text.isascii() and _HAN.search(text) is not None


def plain(text: str) -> str:
    """Lower case, with ASCII punctuation and no marks of emphasis."""
    text = text.lower()
    if text.isascii():
        return text.replace("*", "").replace("_", "")
    for sign, replacement in _SIGNS:
        text = text.replace(sign, replacement)
    return text


def split(text: str, limit: int) -> list[Sentence]:
    """The first sentences, up to `limit` of them."""
    text = text.strip()
    own = text if _QUOTED.fullmatch(text) else _QUOTED.sub(lambda m: "…" * len(m[0]), text)
    found: list[Sentence] = []
    for match in _SENTENCE.finditer(own):
        folded = " ".join(plain(match[0]).split()).lstrip(_MARGIN)
        if has_chinese(folded):
            folded = folded.translate(SIMPLIFIED).replace(", ", ",")
        for short, full in _CONTRACTIONS:
            folded = folded.replace(short, full)
        if folded:
            found.append(Sentence(text[match.start() : match.end()].strip(), folded))
        if len(found) == limit:
            break
    return found
