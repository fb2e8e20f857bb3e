"""The languages, one file each in `languages/`, and which of them a reply is written in."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from tidegauge.attribution.declining.rules import Rules, read_rules, unwrapped
from tidegauge.attribution.declining.sentences import unaccented, words_of

FOLDER = Path(__file__).with_name("languages")


@dataclass(frozen=True)
class Language:
    """The keys of a language's file. Gaps in its patterns must be bounded, to bound their cost."""

    name: str
    reach: int
    """How many characters make up a reply's opening."""
    clause_length: int
    """The fewest characters that can carry an answer."""
    patterns: Mapping[str, Sequence[str]]
    terms: Mapping[str, str] = field(default_factory=dict)
    common_words: frozenset[str] = frozenset()
    """What a language with spaces between its words is known by, along with its hints."""
    script: str = ""
    """What a language without them is known by: a pattern whose matches are counted."""
    hint_words: frozenset[str] = frozenset()
    """A text with none of the hints is not worth the rules. They see it before it is respelt."""
    hint_phrases: Sequence[str] = ()
    hint_pattern: str = ""
    spellings: Sequence[Sequence[str]] = ()
    """Pairs of a spelling and the one that the rules read in its place."""
    characters: Mapping[int, str] = field(default_factory=dict)
    """The same for single characters."""

    @cached_property
    def rules(self) -> Rules:
        """Read on first use, so a language that never comes up costs next to nothing."""
        return read_rules(
            self.patterns,
            self.terms,
            lambda pattern: self.respell(unaccented(pattern)),
            spaced=not self.script,
        )

    def respell(self, text: str) -> str:
        if self.characters:
            text = text.translate(self.characters)
        for written, read in self.spellings:
            text = text.replace(written, read)
        return text

    def hinted(self, text: str) -> bool:
        if self.hint_pattern:
            return re.search(self.hint_pattern, text) is not None
        return not self.hint_words.isdisjoint(words_of(text)) or any(
            map(text.__contains__, self.hint_phrases)
        )


def load(path: Path) -> Language:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    for key in ("common_words", "hint_words"):
        table[key] = frozenset(unaccented(table.get(key, "")).split())
    table["common_words"] |= table["hint_words"]
    table["characters"] = {ord(old): new for old, new in table.get("characters", "").split()}
    table["hint_pattern"] = unwrapped(table.get("hint_pattern", ""))
    return Language(name=path.stem, patterns=table.pop("rules"), **table)


@cache
def languages() -> tuple[Language, ...]:
    return tuple(map(load, sorted(FOLDER.glob("*.toml"))))


def languages_of(text: str) -> list[Language]:
    """The likeliest by script, then the likeliest by words: a reply may mix the two."""
    words = _all_common_words().intersection(words_of(text))
    by_words = _likeliest([len(each.common_words & words) for each in languages()]) if words else []
    if text.isascii():
        return by_words
    by_script = [len(re.findall(each.script, text)) if each.script else 0 for each in languages()]
    return _likeliest(by_script) + by_words


@cache
def _all_common_words() -> frozenset[str]:
    return frozenset(word for each in languages() for word in each.common_words)


def _likeliest(scores: list[int]) -> list[Language]:
    best = max(scores) or 1
    return [each for each, scored in zip(languages(), scores, strict=True) if scored == best]
