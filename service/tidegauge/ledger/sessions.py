"""Finding the requests of one session, oldest first, however long it lasted."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.rows import entries, entry_of

_c = entries.c
# Of requests that ended together, `turn-9` comes before `turn-10`.
_ORDER = _c.time, func.length(_c.id), _c.id


class Session(NamedTuple):
    """Two apps, or two environments of one, may use the same id for different sessions."""

    id: str
    app: str
    environment: str


class Totals(NamedTuple):
    requests: int
    start: datetime
    end: datetime


def with_id(connection: Connection, session_id: str) -> dict[Session, Totals]:
    query = (
        select(_c.app, _c.environment, func.count(), func.min(_c.time), func.max(_c.time))
        .where(*_having(session_id))
        .group_by(_c.app, _c.environment)
        .order_by(_c.app, _c.environment)
    )
    rows = connection.execute(query)
    return {Session(session_id, app, where): Totals._make(rest) for app, where, *rest in rows}


def trace_ids(connection: Connection, session: Session) -> list[str]:
    query = select(_c.id).where(*_within(session)).order_by(*_ORDER)
    return list(connection.scalars(query))


def requests(connection: Connection, session: Session, skip: int, limit: int) -> list[Entry]:
    query = select(entries).where(*_within(session)).order_by(*_ORDER).offset(skip).limit(limit)
    return [entry_of(row) for row in connection.execute(query)]


def _having(session_id: str) -> list[ColumnElement[bool]]:
    return [_c.session == session_id, _c.state == State.ASSESSED]


def _within(session: Session) -> list[ColumnElement[bool]]:
    return [*_having(session.id), _c.app == session.app, _c.environment == session.environment]
