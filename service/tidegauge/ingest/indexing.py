"""Filling the search index: what is searched of a trace, and the job that works off the queue."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from tidegauge.attribution.outcome import final_text
from tidegauge.config import Settings
from tidegauge.feedback.record import Received, load_feedback
from tidegauge.ingest.rebuild import traces_by_id
from tidegauge.ledger import text_index
from tidegauge.store.database import Database
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Word

_BATCH = 500
_READ_AT_ONCE = 50


class Part(Word):
    COMMENT = "comment"
    INPUT = "input"
    ANSWER = "answer"
    ERROR = "error"
    EARLIER = "earlier turn"


class Said(NamedTuple):
    part: Part
    text: str


def said_in(trace: Trace) -> list[Said]:
    """What people quote, the likeliest first. Prompts and documents would match every request."""
    typed = [turn.text for turn in trace.conversation or () if turn.role == "user"]
    if typed and trace.input and trace.input in typed[-1]:  # It may be wrapped in a prompt.
        typed.pop()
    parts = {trace.input: Part.INPUT}
    parts.setdefault(final_text(trace), Part.ANSWER)
    for error in (trace.error, *(step.error for step in trace.steps)):
        parts.setdefault(error, Part.ERROR)
    for text in reversed(typed):
        parts.setdefault(text, Part.EARLIER)
    return [Said(part, text) for text, part in parts.items() if text]


def comments_in(history: Sequence[Received]) -> list[Said]:
    return [Said(Part.COMMENT, each.feedback.comment) for each in history if each.feedback.comment]


def catch_up(database: Database, settings: Settings) -> None:
    """Words are made outside the transaction that stores them, so that ingest hardly waits."""
    while True:
        with database.read() as connection:
            waiting = text_index.next_waiting(connection, _BATCH)
            done = dict(_spell(connection, waiting, settings))
        if done:
            database.transact(partial(text_index.store, done=done))
        if len(done) == len(waiting) < _BATCH:
            return


def _spell(
    connection: Connection, waiting: Sequence[text_index.Waiting], settings: Settings
) -> Iterator[tuple[str, tuple[int, str]]]:
    unread = [each.trace_id for each in waiting if each.said is None][:_READ_AT_ONCE]
    traces = traces_by_id(connection, unread, settings)
    read = {key: [s.text for s in said_in(traces[key])] if key in traces else [] for key in unread}
    feedback = load_feedback(connection, [each.trace_id for each in waiting])
    for key, revision, said in waiting:
        if (texts := read.get(key, said)) is not None:
            comments = [each.text for each in comments_in(feedback.get(key, ()))]
            yield key, (revision, text_index.spelled(comments + texts))
