"""Removing traces from every table. The rollups keep their counts, which name nobody."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from sqlalchemy import Connection, delete, select, update

from tidegauge.config import Settings
from tidegauge.feedback.record import feedback_table, withdraw
from tidegauge.ingest.breaches import breaches
from tidegauge.ingest.rebuild import pieces_of
from tidegauge.judges.shadow.judgements import judgements
from tidegauge.judges.shadow.sampling import candidates
from tidegauge.ledger import fts, tombstones
from tidegauge.ledger.entry import State
from tidegauge.ledger.fragments import WITH_ENTRIES, load
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.removed_cases import keep_places
from tidegauge.ledger.rows import entries
from tidegauge.ledger.spellings import as_stored
from tidegauge.lifecycle import mentions
from tidegauge.lifecycle.made_cases import erase_cases, sources_of
from tidegauge.otlp.request import read_request
from tidegauge.outbox.queue import outbox
from tidegauge.revisits.labels import labels
from tidegauge.revisits.revisit import ERASED, items, note_drawn_changed
from tidegauge.store.bulk import chunks
from tidegauge.store.database import Database
from tidegauge.traces.packing import Fragment
from tidegauge.traces.trace import new_id

BATCH = 200
_ANY_SETTINGS = Settings.model_construct()  # None of them decides whose a trace is.


@dataclass(frozen=True)
class Erasure:
    traces: int
    cases: int = 0  # Of stored suites, that were made from those traces.


def erase_trace(database: Database, trace_id: str, now: datetime) -> Erasure:
    """One that has not arrived is erased too: it will not be stored when it does."""
    _bar(database, "trace", [trace_id], now)
    with database.read() as connection:
        own = [*as_stored(connection, [trace_id]).values()]
    cases = database.transact(lambda connection: _erase_cases(connection, own, now))
    erased = database.transact(lambda connection: _erase(connection, own, now))
    _scrub(database)
    return Erasure(erased, cases)


def erase_user(database: Database, spellings: Sequence[str], now: datetime) -> Erasure:
    """Their traces and their ratings. `spellings` are their id as it is sent, and as masked."""
    _bar(database, "user", spellings, now)
    with database.read() as connection:
        own = list(connection.scalars(select(entries.c.id).where(entries.c.user.in_(spellings))))
        own += _unassessed(connection, spellings)
        sources = sorted({*own, *sources_of(connection, spellings)})
        by_them = select(feedback_table.c.trace_id).where(feedback_table.c.user.in_(spellings))
        rated = sorted(set(connection.scalars(by_them)) - set(own))
    ratings = [tombstones.rating(trace_id, user) for trace_id in rated for user in spellings]
    database.transact(lambda connection: tombstones.place(connection, "rating", ratings, now))
    cases = sum(
        database.transact(partial(_erase_cases, trace_ids=batch, now=now))
        for batch in chunks(sources, BATCH)
    )
    for batch in chunks(own, BATCH):
        database.transact(lambda connection: _erase(connection, batch, now))  # noqa: B023
    for batch in chunks(rated, BATCH):
        database.transact(lambda connection: withdraw(connection, batch, spellings, now))  # noqa: B023
    database.transact(lambda connection: mentions.forget_rejections(connection, spellings))
    _scrub(database)
    return Erasure(len(own), cases)


def remove(ledger: Ledger, trace_ids: Sequence[str]) -> None:
    """The own rows of the traces that the ledger has locked."""
    connection = ledger.connection
    keep_places(connection, trace_ids)
    ledger.discard(trace_ids)
    for table in (feedback_table, breaches, judgements, candidates):
        connection.execute(delete(table).where(table.c.trace_id.in_(trace_ids)))
    connection.execute(delete(outbox).where(outbox.c.subject.in_(trace_ids)))
    note_drawn_changed(connection, trace_ids)


def _bar(database: Database, kind: tombstones.Kind, names: Sequence[str], now: datetime) -> None:
    """Once this returns, whatever was let in can be found, and nothing more is let in."""
    database.transact(lambda connection: tombstones.place(connection, kind, names, now))
    tombstones.wait_until_heeded(database)


def _scrub(database: Database) -> None:
    fts.purge(database)
    database.scrub()


def _erase(connection: Connection, trace_ids: Sequence[str], now: datetime) -> int:
    ledger = Ledger(connection, trace_ids)  # It waits for any write under way.
    found = len(ledger.stored_ids)
    tombstones.place(connection, "trace", trace_ids, now)
    remove(ledger, trace_ids)
    connection.execute(delete(labels).where(labels.c.trace_id.in_(trace_ids)))
    drawn = select(items.c.trace_id).where(items.c.trace_id.in_(trace_ids))
    for trace_id in set(connection.scalars(drawn)):
        nobody = f"{ERASED}{new_id()}"
        connection.execute(update(items).filter_by(trace_id=trace_id).values(trace_id=nobody))
    mentions.forget_traces(connection, trace_ids)
    return found


def _erase_cases(connection: Connection, trace_ids: Sequence[str], now: datetime) -> int:
    cases, traces = erase_cases(connection, trace_ids)
    for batch in chunks(traces, BATCH):
        _erase(connection, batch, now)
    return cases


def _unassessed(connection: Connection, spellings: Sequence[str]) -> Iterator[str]:
    """Their spans that are no request, or not yet one. Only a request's entry names its user."""
    waiting = WITH_ENTRIES.where(entries.c.state.in_([State.OPEN, State.IGNORED]))
    names = [each.encode() for each in spellings]
    # A number is not spelled out in protobuf, so then every trace has to be read.
    is_number = any(each.isdecimal() for each in spellings)
    likely = set()
    for row in connection.execute(waiting.execution_options(yield_per=500)):
        payload = Fragment(*row).unpack()
        if is_number or any(name in payload for name in names):
            likely.add(row.trace_id)
    for batch in chunks(sorted(likely), BATCH):
        for trace_id, stored in load(connection, batch).items():
            request = read_request(trace_id, pieces_of(stored), _ANY_SETTINGS)
            if request and request.trace.user in spellings:
                yield trace_id
