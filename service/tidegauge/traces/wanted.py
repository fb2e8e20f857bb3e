"""What a search asks for. Quotation marks are its only syntax."""

import re
from dataclasses import dataclass
from typing import Self

from tidegauge.traces.words import placed_words, words_of

_TERM = re.compile(r'["“„«「]([^"“”«»「」]*)["”“»」]|([^\s"“”„«»「」，、；。？！]+)')
# What comes along when an id is copied out of a sentence.
_AROUND_AN_ID = " \t\r\n\xa0\u200b\ufeff\"'`“”‘’«»()[]<>#.,:;!?，。：；"


@dataclass(frozen=True)
class Wanted:
    """A text matches if it has every phrase. `refund` is one, and so are `AB-20931` and `退款`."""

    phrases: tuple[tuple[str, ...], ...]
    names: tuple[str, ...]  # The query as the id of a trace, a session or a user.

    @classmethod
    def parse(cls, query: str) -> Self:
        phrases = (tuple(words_of(quoted or bare)) for quoted, bare in _TERM.findall(query))
        names = (query, query.strip(), query.strip().strip("\"'`“”"), query.strip(_AROUND_AN_ID))
        return cls(
            tuple(dict.fromkeys(filter(None, phrases))),
            tuple(dict.fromkeys(name for name in names if name and "\0" not in name)),
        )

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for phrase in self.phrases for word in phrase))

    def present_in(self, text: str) -> list[tuple[str, ...]]:
        spelled = f" {' '.join(words_of(text))} "
        return [phrase for phrase in self.phrases if f" {' '.join(phrase)} " in spelled]

    def found_in(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each match, in order. Matches that overlap or touch are one."""
        phrases = self.present_in(text)
        placed = list(placed_words(text)) if phrases else []
        words, firsts = tuple(each.word for each in placed), {phrase[0] for phrase in phrases}
        found: list[tuple[int, int]] = []
        for at in (at for at, word in enumerate(words) if word in firsts):
            if lengths := [len(each) for each in phrases if words[at : at + len(each)] == each]:
                start, end = placed[at].start, placed[at + max(lengths) - 1].end
                if found and start <= found[-1][1]:
                    start, end = found[-1][0], max(found.pop()[1], end)
                found.append((start, end))
        return found
