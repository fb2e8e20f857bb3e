"""Letting old content, and older traces, expire: in small batches, so that ingest never waits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from msgspec import structs
from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    exists,
    or_,
    select,
    type_coerce,
    update,
)

from tidegauge.clock import EPOCH
from tidegauge.config.limits import Retention
from tidegauge.feedback.record import drop_comments, feedback_table
from tidegauge.judges.shadow.judgements import judgements
from tidegauge.ledger import fragments, fts, text_index
from tidegauge.ledger.entry import State
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.removed_cases import forget_places
from tidegauge.ledger.rows import entries
from tidegauge.ledger.shelves import of_entry
from tidegauge.lifecycle.erasure import BATCH, remove
from tidegauge.revisits.labels import labels
from tidegauge.store.database import Database

# A comment may come after its trace's content has expired, or for a trace that never does.
_HAS_CONTENT = or_(
    exists().where(of_entry(fragments.fragments)),
    exists().where(labels.c.trace_id == entries.c.id, labels.c.comment.is_not(None)),
    exists().where(
        feedback_table.c.trace_id == entries.c.id,
        type_coerce(feedback_table.c.given, Text).contains('"comment":'),
    ),
)


def expire(database: Database, retention: Retention, now: datetime) -> None:
    """The rollups stay, and so do revisits' verdicts: past rates can still be read."""
    if retention.traces:
        before = now - retention.traces
        _sweep(database, _delete, (entries.c.time < before) & (entries.c.state != State.REMOVED))
        database.transact(lambda connection: forget_places(connection, before))
    if retention.content:
        _sweep(database, _strip, (entries.c.time < now - retention.content) & _HAS_CONTENT)
    fts.purge(database)


def _sweep(
    database: Database, work: Callable[[Connection, Sequence[str]], None], due: ColumnElement[bool]
) -> None:
    c, since = entries.c, EPOCH
    while True:
        with database.read() as connection:
            oldest = select(c.id, c.time).where(due, c.time >= since).order_by(c.time)
            batch = connection.execute(oldest.limit(BATCH)).all()
        if not batch:
            return
        database.transact(lambda connection: work(connection, [row.id for row in batch]))  # noqa: B023
        since = batch[-1].time


def _delete(connection: Connection, trace_ids: Sequence[str]) -> None:
    remove(Ledger(connection, trace_ids), trace_ids)
    connection.execute(update(labels).where(labels.c.trace_id.in_(trace_ids)).values(comment=None))


def _strip(connection: Connection, trace_ids: Sequence[str]) -> None:
    """The assessment stays, less the words that it quotes."""
    ledger = Ledger(connection, trace_ids)
    for entry in map(ledger.get, ledger.stored_ids):
        findings = tuple(replace(each, evidence="") for each in entry.findings or ()) or None
        spans = None if entry.spans is None else b""
        ledger.put(structs.replace(entry, phrase=None, findings=findings, spans=spans, due_at=None))
    ledger.write()
    drop_comments(connection, trace_ids)
    shelves = {key: ledger.shelf_of(key) for key in ledger.stored_ids}
    text_index.forget(connection, shelves)
    fragments.forget(connection, shelves)
    for table, column in ((labels, "comment"), (judgements, "judgement")):
        connection.execute(
            update(table).where(table.c.trace_id.in_(trace_ids)).values({column: None})
        )
