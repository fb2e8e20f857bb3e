"""What was erased, by digest alone, so that a late retry cannot bring it back."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import Column, Connection, Table, func, select, text

from tidegauge.errors import UnavailableError
from tidegauge.store.bulk import chunks, upsert_rows
from tidegauge.store.database import Database
from tidegauge.store.direct import Direct
from tidegauge.store.schema import Instant, Key, metadata

Kind = Literal["trace", "user", "rating"]

tombstones = Table(
    "tombstones",
    metadata,
    Column("digest", Key, primary_key=True),
    Column("erased_at", Instant, nullable=False),
)
_ANY = Direct(select(tombstones.c.digest).limit(1))
# On PostgreSQL, a transaction that has asked holds this lock. It is only ever shared, so it stops
# nobody, and only shows who they are.
_LOCK = 0x746F_6D62
_ASKING = Direct(select(func.pg_advisory_xact_lock_shared(_LOCK)))
_ASKERS = text(
    f"SELECT virtualtransaction FROM pg_locks WHERE locktype = 'advisory' AND objid = {_LOCK}"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
_PATIENCE_SECONDS = 10


def place(connection: Connection, kind: Kind, names: Iterable[str], now: datetime) -> None:
    upsert_rows(connection, tombstones, [(_digest(kind, name), now) for name in set(names)])


def wait_until_heeded(database: Database) -> None:
    """Until the writes that may have missed the latest tombstones are over. SQLite has none."""

    def askers() -> set[str]:
        with database.read() as connection:
            return set(connection.scalars(_ASKERS))

    deadline = time.monotonic() + _PATIENCE_SECONDS
    unaware = set() if database.is_sqlite else askers()
    while unaware:
        if time.monotonic() > deadline:
            raise UnavailableError("an earlier write has not finished, so erase this again")
        time.sleep(0.01)
        unaware &= askers()


def rating(trace_id: str, user: str | None) -> str:
    """Names a user's rating of a trace, whose retry may state no time to tell it by."""
    return f"{trace_id}\n{user or ''}"


class Erased:
    """Which of some traces and users were erased. Ask it after locking the traces' entries."""

    def __init__(self, connection: Connection) -> None:
        if connection.dialect.name == "postgresql":
            _ASKING.rows(connection)
        self._connection, self._is_any = connection, _ANY.scalar(connection) is not None

    def among(self, kind: Kind, names: Iterable[str | None]) -> dict[str, datetime]:
        wanted = {_digest(kind, name): name for name in names if name} if self._is_any else {}
        queries = (select(tombstones).where(tombstones.c.digest.in_(c)) for c in chunks([*wanted]))
        return {wanted[key]: at for query in queries for key, at in self._connection.execute(query)}

    def covered(self, items: Iterable[tuple[str, str | None, datetime]]) -> set[str]:
        """Of (trace id, user, time): those erased, or from before their user's erasure."""
        listed = list(items) if self._is_any else []
        return {
            item[0] for item, is_erased in zip(listed, self.each(listed), strict=True) if is_erased
        }

    def each(self, listed: Sequence[tuple[str, str | None, datetime]]) -> list[bool]:
        traces = self.among("trace", (trace_id for trace_id, _, _ in listed))
        users = self.among("user", (user for _, user, _ in listed))
        return [key in traces or (user in users and at <= users[user]) for key, user, at in listed]


def _digest(kind: Kind, name: str) -> str:
    return hashlib.blake2b(f"{kind}:{name}".encode(), digest_size=16).hexdigest()
