"""What was erased, by digest alone, so that a late retry cannot bring it back."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import Column, Connection, Table, select

from tidegauge.store.bulk import chunks, upsert_rows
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


def place(connection: Connection, kind: Kind, names: Iterable[str], now: datetime) -> None:
    upsert_rows(connection, tombstones, [(_digest(kind, name), now) for name in set(names)])


def rating(trace_id: str, user: str | None) -> str:
    """Names a user's rating of a trace, whose retry may state no time to tell it by."""
    return f"{trace_id}\n{user or ''}"


class Erased:
    """Which of some traces and users were erased. Ask it after locking the traces' entries."""

    def __init__(self, connection: Connection) -> None:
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
