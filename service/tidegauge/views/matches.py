"""Why a search found each trace: an excerpt, with the match marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.feedback.record import load_feedback
from tidegauge.ingest.indexing import comments_in
from tidegauge.ingest.rebuild import rebuild
from tidegauge.ingest.said import Said, said_in
from tidegauge.ledger import text_index
from tidegauge.ledger.entry import Entry
from tidegauge.traces.wanted import Wanted

_BEFORE, _LENGTH = 40, 200


class Piece(NamedTuple):
    text: str
    is_marked: bool


@dataclass(frozen=True)
class Match:
    """`marks` are the start and end of each match in `text`, in characters."""

    where: str
    text: str
    marks: list[tuple[int, int]]

    @property
    def pieces(self) -> list[Piece]:
        edges = [0, *(edge for mark in self.marks for edge in mark), len(self.text)]
        cut = (self.text[edges[at] : edges[at + 1]] for at in range(len(edges) - 1))
        return [Piece(text, at % 2 == 1) for at, text in enumerate(cut) if text]


def matches(
    connection: Connection, entries: Sequence[Entry], q: str | None, settings: Settings
) -> dict[str, Match]:
    """By trace id."""
    return dict(_matches(connection, entries, Wanted.parse(q), settings)) if q else {}


def waiting(connection: Connection) -> int:
    """How many traces cannot be found by their words yet."""
    return text_index.count_waiting(connection)


def _matches(
    connection: Connection, entries: Sequence[Entry], wanted: Wanted, settings: Settings
) -> Iterator[tuple[str, Match]]:
    names = {name.lower() for name in wanted.names}
    traces = rebuild(connection, entries, settings)
    feedback = load_feedback(connection, [entry.id for entry in entries])
    for entry in entries:
        ids = {"trace id": entry.id, "session": entry.session, "user": entry.user}
        said = said_in(traces[entry.id]) if entry.id in traces else []
        if where := next((where for where, name in ids.items() if name.lower() in names), None):
            yield entry.id, Match(where, ids[where], [(0, len(ids[where]))])
        elif match := _best(said + comments_in(feedback[entry.id]), wanted):
            yield entry.id, match


def _best(said: Sequence[Said], wanted: Wanted) -> Match | None:
    """From the first text that has the most of what was asked for."""
    best = max(said, key=lambda each: len(wanted.present_in(each.text)), default=None)
    if best is None or not (marks := wanted.found_in(best.text)):
        return None
    start = max(marks[0][0] - _BEFORE, 0)
    if start and (space := best.text.find(" ", start, marks[0][0])) >= 0:
        start = space + 1
    end = start + _LENGTH
    lead, tail = "…" * (start > 0), "…" * (end < len(best.text))
    shift = len(lead) - start
    shown = [(first + shift, min(last, end) + shift) for first, last in marks if first < end]
    return Match(best.part, lead + best.text[start:end] + tail, shown)
