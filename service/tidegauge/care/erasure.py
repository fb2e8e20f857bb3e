"""Removing traces from every table. The rollups keep their counts, which name nobody."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import orjson
from sqlalchemy import ColumnElement, Connection, Text, delete, or_, select, type_coerce, update

from tidegauge.alerts import alert as alerts
from tidegauge.alerts.alert import ALERT
from tidegauge.feedback.record import feedback_table, withdraw
from tidegauge.ingest.breaches import breaches
from tidegauge.ingest.receipts import receipts
from tidegauge.ingest.rejections import rejections
from tidegauge.outbox.queue import outbox
from tidegauge.revisits.labels import labels
from tidegauge.revisits.revisit import ERASED, items
from tidegauge.shadow.judgements import judgements
from tidegauge.shadow.sampling import candidates
from tidegauge.store.bulk import chunks
from tidegauge.store.database import Database
from tidegauge.traces import tombstones
from tidegauge.traces.entry import entries
from tidegauge.traces.fragments import fragments
from tidegauge.traces.ledger import Ledger

BATCH = 200


@dataclass(frozen=True)
class Erasure:
    traces: int


def erase_trace(database: Database, trace_id: str, now: datetime) -> Erasure:
    """One that has not arrived is erased too: it will not be stored when it does."""
    erased = database.transact(lambda connection: _erase(connection, [trace_id], now))
    database.scrub()
    return Erasure(erased)


def erase_user(database: Database, spellings: Sequence[str], now: datetime) -> Erasure:
    """Their traces and their ratings. `spellings` are their id as it is sent, and as masked."""
    database.transact(lambda connection: tombstones.place(connection, "user", spellings, now))
    with database.read() as connection:
        own = list(connection.scalars(select(entries.c.id).where(entries.c.user.in_(spellings))))
        by_them = select(feedback_table.c.trace_id).where(feedback_table.c.user.in_(spellings))
        rated = sorted(set(connection.scalars(by_them)) - set(own))
    for batch in chunks(own, BATCH):
        database.transact(lambda connection: _erase(connection, batch, now))  # noqa: B023
    for batch in chunks(rated, BATCH):
        database.transact(lambda connection: withdraw(connection, batch, spellings))  # noqa: B023
    database.transact(lambda connection: _forget_mentions(connection, spellings))
    database.scrub()
    return Erasure(len(own))


def remove(connection: Connection, trace_ids: Sequence[str]) -> None:
    """The traces' own rows."""
    connection.execute(delete(entries).where(entries.c.id.in_(trace_ids)))
    for table in (fragments, feedback_table, breaches, judgements, candidates):
        connection.execute(delete(table).where(table.c.trace_id.in_(trace_ids)))
    connection.execute(delete(outbox).where(outbox.c.subject.in_(trace_ids)))


def _erase(connection: Connection, trace_ids: Sequence[str], now: datetime) -> int:
    found = len(Ledger(connection, trace_ids).stored_ids)  # It waits for any write under way.
    tombstones.place(connection, "trace", trace_ids, now)
    remove(connection, trace_ids)
    connection.execute(delete(labels).where(labels.c.trace_id.in_(trace_ids)))
    drawn = select(items.c.trace_id).where(items.c.trace_id.in_(trace_ids))
    for trace_id in set(connection.scalars(drawn)):
        nobody = f"{ERASED}{uuid.uuid4().hex}"
        connection.execute(update(items).filter_by(trace_id=trace_id).values(trace_id=nobody))
    first = update(receipts).where(receipts.c.trace_id.in_(trace_ids))
    connection.execute(first.values(trace_id="(erased)"))
    _forget_mentions(connection, trace_ids)
    return found


def _forget_mentions(connection: Connection, names: Sequence[str]) -> None:
    connection.execute(delete(rejections).where(_mentions(rejections.c.detail, names, "'")))
    mentioning = select(alerts.alerts.c.alert).where(_mentions(alerts.alerts.c.alert, names, '"'))
    for alert in map(ALERT.validate_python, connection.scalars(mentioning.with_for_update()).all()):
        alerts.save(
            connection, replace(alert, examples=[e for e in alert.examples if e not in names])
        )


def _mentions(
    column: ColumnElement[object], names: Sequence[str], quote: str
) -> ColumnElement[bool]:
    spelled = (f"{quote}{orjson.dumps(name).decode()[1:-1]}{quote}" for name in names)
    return or_(*(type_coerce(column, Text).contains(each, autoescape=True) for each in spelled))
