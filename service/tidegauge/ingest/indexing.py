"""Filling the search index: the job that works off the queue."""

from collections.abc import Iterator, Sequence
from functools import partial

from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.feedback.record import Received, load_feedback
from tidegauge.ingest.rebuild import traces_by_id
from tidegauge.ingest.said import Part, Said, said_in
from tidegauge.ledger import text_index
from tidegauge.store.database import Database

_BATCH = 500
_READ_AT_ONCE = 50


def comments_in(history: Sequence[Received]) -> list[Said]:
    return [Said(Part.COMMENT, each.feedback.comment) for each in history if each.feedback.comment]


def catch_up(database: Database, settings: Settings) -> None:
    """Words are made outside the transaction that stores them, so that ingest hardly waits."""
    while True:
        with database.read() as connection:
            waiting = text_index.next_waiting(connection, _BATCH)
            found = list(_texts(connection, waiting, settings))
        done = {key: (revision, text_index.spelled(texts)) for key, revision, texts in found}
        if done:
            database.transact(partial(text_index.store, done=done))
        if len(done) == len(waiting) < _BATCH:
            return


def _texts(
    connection: Connection, waiting: Sequence[text_index.Waiting], settings: Settings
) -> Iterator[tuple[str, int, list[str]]]:
    unread = [each.trace_id for each in waiting if each.said is None][:_READ_AT_ONCE]
    traces = traces_by_id(connection, unread, settings)
    read = {key: [s.text for s in said_in(traces[key])] if key in traces else [] for key in unread}
    feedback = load_feedback(connection, [each.trace_id for each in waiting])
    for key, revision, said in waiting:
        if (texts := read.get(key, said)) is not None:
            comments = [each.text for each in comments_in(feedback.get(key, ()))]
            yield key, revision, comments + texts
