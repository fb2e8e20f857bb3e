"""Applying today's checks and settings to stored traces, a small transaction at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, and_, or_, select

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.ingest.assembler import Assembler
from tidegauge.ingest.entering import enter
from tidegauge.ingest.rebuild import rebuild
from tidegauge.ledger.entry import State
from tidegauge.ledger.fragments import kept_among
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.rows import entries
from tidegauge.store.database import Database

_BATCH = 200


@dataclass
class Reassessed:
    assessed: int = 0
    changed: int = 0  # Those of them with another outcome, status, reason or cost than before.
    skipped: int = 0  # Their content is gone.


def reassess(
    database: Database,
    settings: Settings,
    clock: Clock,
    app: str | None = None,
    since: datetime | None = None,
    on_progress: Callable[[int], object] = lambda traces: None,
) -> Reassessed:
    """Traces that were no requests are read again too: a setting may have made them one."""
    c, total, after = entries.c, Reassessed(), ""
    of_app = and_(c.state == State.ASSESSED, *([c.app == app] if app else []))
    wanted = select(c.id).where(or_(of_app, c.state == State.IGNORED))
    wanted = wanted.where(c.time >= since) if since else wanted
    while True:
        with database.read() as connection:
            ids = list(connection.scalars(wanted.where(c.id > after).order_by(c.id).limit(_BATCH)))
        if not ids:
            return total
        part = database.transact(lambda db, ids=ids: _batch(db, ids, settings, clock))  # type: ignore[misc]
        total.assessed += part.assessed
        total.changed += part.changed
        total.skipped += part.skipped
        after = ids[-1]
        on_progress(len(ids))


def _batch(connection: Connection, ids: list[str], settings: Settings, clock: Clock) -> Reassessed:
    ledger = Ledger(connection, ids)
    kept = kept_among(connection, ids)
    before = [ledger.get(trace_id) for trace_id in ids if trace_id in kept]
    native = rebuild(connection, [entry for entry in before if entry.spans is None], settings)
    enter(ledger, list(native.values()), settings, clock())
    Assembler(settings, clock).reassess(ledger, [entry.id for entry in before if entry.spans])
    ledger.write()
    pairs = [(old, new) for old in before if (new := ledger.get(old.id)).state is State.ASSESSED]
    return Reassessed(
        assessed=len(pairs),
        changed=sum(
            (old.pattern, old.failures, old.cost) != (new.pattern, new.failures, new.cost)
            for old, new in pairs
        ),
        skipped=sum(ledger.get(each).state is State.ASSESSED for each in ids if each not in kept),
    )
