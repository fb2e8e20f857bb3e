"""Keys are long and random, so a plain hash keeps them safe. Only the hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, Table, Text, func, insert, literal, select, update

from tidegauge.errors import InputError, NotFoundError
from tidegauge.store.schema import Instant, metadata
from tidegauge.store.schema import Key as KeyColumn
from tidegauge.vocabulary import Word

_SHORTEST = 24


class KeyScope(Word):
    INGEST = "ingest"
    READ = "read"
    REVIEW = "review"
    ADMIN = "admin"

    def allows(self, needed: "KeyScope") -> bool:
        is_reviewer_reading = (self, needed) == (KeyScope.REVIEW, KeyScope.READ)
        return self in (needed, KeyScope.ADMIN) or is_reviewer_reading


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    scope: KeyScope
    created_at: datetime
    revoked_at: datetime | None


keys = Table(
    "keys",
    metadata,
    Column("digest", KeyColumn, primary_key=True),
    Column("id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("revoked_at", Instant),
)


def new_secret() -> str:
    return f"tg_{secrets.token_hex(24)}"


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def register(connection: Connection, secret: str, scope: KeyScope, name: str, now: datetime) -> Key:
    """A key that is already known stays as it is, so one that was revoked stays revoked."""
    if len(secret) < _SHORTEST or not (secret.isascii() and secret.isprintable()):
        raise InputError(f"a key is at least {_SHORTEST} random characters on one line")
    if known := by_digest(connection).get(digest(secret)):
        if known.scope is not scope:
            raise InputError(f"this key already has the scope {known.scope}; each needs its own")
        return known
    key = Key(secrets.token_hex(4), name, scope, now, None)
    connection.execute(insert(keys).values(digest=digest(secret), **vars(key)))
    return key


def by_digest(connection: Connection) -> dict[str, Key]:
    """Revoked ones too: revoking the last key must not open the service."""
    rows = connection.execute(select(keys).order_by(keys.c.created_at))
    return {
        r.digest: Key(r.id, r.name, KeyScope(r.scope), r.created_at, r.revoked_at) for r in rows
    }


def revoke(connection: Connection, id_or_secret: str, now: datetime) -> None:
    named = (keys.c.id == id_or_secret) | (keys.c.digest == digest(id_or_secret))
    first = func.coalesce(keys.c.revoked_at, literal(now, Instant))
    if not connection.execute(update(keys).where(named).values(revoked_at=first)).rowcount:
        raise NotFoundError("there is no such key; `tidegauge keys list` gives their ids")
