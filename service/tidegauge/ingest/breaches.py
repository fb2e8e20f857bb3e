"""Live requests that broke a tool invariant, queued until an alert has told of them."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Column, Connection, Table, select, update

from tidegauge.ledger.entry import Entry
from tidegauge.ledger.rows import entries, entry_of
from tidegauge.store.bulk import chunks, insert_new_keys
from tidegauge.store.schema import Instant, Key, metadata
from tidegauge.vocabulary import Reason, Status

INVARIANTS = {Reason.UNAPPROVED_EFFECT, Reason.EFFECT_AFTER_DENIAL, Reason.SECOND_RECEIPT}

breaches = Table(
    "breaches",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("noticed_at", Instant, index=True),
)


def broken_by(entry: Entry) -> list[Reason]:
    if entry.pattern.statuses.tool is not Status.FAIL or not entry.is_traffic:
        return []
    return [failure.reason for failure in entry.failures if failure.reason in INVARIANTS]


def queue(connection: Connection, assessed: Iterable[Entry]) -> None:
    insert_new_keys(connection, breaches, [entry.id for entry in assessed if broken_by(entry)])


def unnoticed(connection: Connection) -> list[Entry]:
    """A late span may have cleared one since it was queued."""
    waiting = select(breaches.c.trace_id).where(breaches.c.noticed_at.is_(None)).limit(5000)
    found = connection.execute(select(entries).where(entries.c.id.in_(waiting))).all()
    return [entry_of(row) for row in found]


def notice(connection: Connection, noticed: Iterable[Entry], now: datetime) -> None:
    for chunk in chunks([entry.id for entry in noticed]):
        connection.execute(
            update(breaches).where(breaches.c.trace_id.in_(chunk)).values(noticed_at=now)
        )
