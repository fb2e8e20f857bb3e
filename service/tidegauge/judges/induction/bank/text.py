"""Words and sentences, in scripts with spaces and without."""

import re
from functools import lru_cache

_CJK = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|(?:(?![{_CJK}])\w)+")
_COMPLETE = re.compile(r"[.!?。！？)\]}\"'”’`]\s*$")
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]+(?:\s|$)|[。！？\n]+")


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """In lower case. Each Chinese or Japanese character counts as one."""
    return tuple(_WORD.findall(text.lower()))


def ngrams(text: str, n: int) -> list[tuple[str, ...]]:
    found = words(text)
    return [found[start : start + n] for start in range(len(found) - n + 1)]


def sentences(text: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(text) if words(each)]


def is_complete(text: str) -> bool:
    return bool(_COMPLETE.search(text[-50:]))
