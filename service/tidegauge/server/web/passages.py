"""A text as a page shows it: folded where long, and marked where it matters."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import orjson

from tidegauge.traces.fields import as_text
from tidegauge.traces.shapes import mapping, parsed

Range = tuple[int, int]
_LINE = 80  # A line break takes as much room as so many characters.
_LEAST_FOLDED = 240
_MOST_MARKS = 1000


class Piece(NamedTuple):
    text: str
    is_lacking: bool  # In a sentence that the evidence lacks.
    is_wrong: bool  # A figure or a quote that failed.
    is_found: bool  # A match of the search.


class Passage(NamedTuple):
    """`rest` is folded, and the fold is open if anything in it is marked."""

    head: list[Piece]
    rest: list[Piece]

    @property
    def hidden(self) -> int:
        return sum(len(piece.text) for piece in self.rest)

    @property
    def is_open(self) -> bool:
        return any(p.is_lacking or p.is_wrong or p.is_found for p in self.rest)


def laid_out(value: object) -> str:
    """Structure that does not fit on a line is indented, also where it came as JSON text."""
    text, structure = as_text(value), parsed(value)
    if len(text) <= _LINE or isinstance(structure, str):
        return text
    try:
        return orjson.dumps(structure, option=orjson.OPT_INDENT_2).decode()
    except orjson.JSONEncodeError:  # Nested too deeply, for one.
        return text


def gist(arguments: object) -> str:
    """The start of a call's arguments, for the line that stands for the call while it is folded."""
    named = mapping(arguments)
    return (", ".join(f"{k}: {as_text(v)}" for k, v in named.items()) or as_text(arguments))[:160]


def passage(
    text: str, room: int, found: list[Range], wrong: Iterable[str] = (), lacking: Iterable[str] = ()
) -> Passage:
    """About `room` characters show before the fold."""
    kinds = [_ranges(text, lacking), _ranges(text, wrong), found[:_MOST_MARKS]]
    cut = _cut(text, room)
    cut = cut if len(text) - cut > _LEAST_FOLDED else len(text)
    for start, end in sorted(each for ranges in kinds for each in ranges):
        cut = end if start < cut < end else cut
    edges = sorted({0, cut, len(text), *(at for kind in kinds for each in kind for at in each)})
    covered = [_covered(edges, ranges) for ranges in kinds]
    head, rest = list[Piece](), list[Piece]()
    for start, end in pairwise(edges):
        piece = Piece(text[start:end], *(start in each for each in covered))
        (head if start < cut else rest).append(piece)
    return Passage(head, rest)


def _cut(text: str, room: int) -> int:
    """Where to fold: at the end of a line or a word."""
    at = 0
    for line in text[:room].splitlines(keepends=True):
        if room <= 0:
            break
        if len(line) >= room:
            return at + (line.rfind(" ", room // 2, room) + 1 or room)
        at, room = at + len(line), room - max(len(line), _LINE)
    return at


def _ranges(text: str, wanted: Iterable[str]) -> list[Range]:
    either = "|".join(map(re.escape, sorted(filter(None, wanted), key=len, reverse=True)))
    found = re.finditer(rf"(?<![\d.])({either})(?!\d)", text) if either else ()
    return [match.span() for match in found][:_MOST_MARKS]


def _covered(edges: list[int], ranges: Sequence[Range]) -> set[int]:
    place = {edge: at for at, edge in enumerate(edges)}
    return {edge for start, end in ranges for edge in edges[place[start] : place[end]]}
