"""The keys as a running service knows them, and its browsers' sessions."""

import secrets
import threading
import time
from contextlib import suppress

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from tidegauge.access.keys import Key, by_digest, digest
from tidegauge.clock import DAY, Clock
from tidegauge.errors import UnavailableError
from tidegauge.store.database import Database
from tidegauge.store.schema import Instant, metadata
from tidegauge.store.schema import Key as KeyColumn

FRESH_SECONDS = 0.5  # After the keys were read, how long a new or revoked one may go unnoticed.
SESSION = 14 * DAY

sessions = Table(
    "sessions",
    metadata,
    Column("digest", KeyColumn, primary_key=True),
    Column("key_digest", Text, nullable=False),
    Column("expires_at", Instant, nullable=False),
)


class Keyring:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._refreshing = threading.Lock()
        self._fresh_until = time.monotonic() + FRESH_SECONDS
        with database.read() as connection:
            self._keys = by_digest(connection)

    @property
    def is_stale(self) -> bool:
        return time.monotonic() > self._fresh_until

    @property
    def is_locked(self) -> bool:
        return bool(self._keys)

    def refresh(self) -> None:
        """While the database is down the last known keys hold, so that a scrape can say so."""
        with self._refreshing:
            if self.is_stale:
                with suppress(UnavailableError), self._database.read() as connection:
                    self._keys = by_digest(connection)
                self._fresh_until = time.monotonic() + FRESH_SECONDS

    def key(self, secret: str) -> Key | None:
        return self._valid(digest(secret))

    def sign_in(self, secret: str) -> str:
        """A session's token, which ends with the key that it was made with."""
        token, now = secrets.token_urlsafe(32), self._clock()

        def write(connection: Connection) -> None:
            connection.execute(delete(sessions).where(sessions.c.expires_at < now))
            connection.execute(
                insert(sessions).values((digest(token), digest(secret), now + SESSION))
            )

        self._database.transact(write)
        return token

    def signed_in(self, token: str) -> Key | None:
        c = sessions.c
        query = select(c.key_digest).where(c.digest == digest(token), c.expires_at > self._clock())
        with self._database.read() as connection:
            return self._valid(connection.scalar(query) or "")

    def sign_out(self, token: str) -> None:
        self._database.transact(
            lambda db: db.execute(delete(sessions).filter_by(digest=digest(token)))
        )

    def _valid(self, key_digest: str) -> Key | None:
        key = self._keys.get(key_digest)
        return key if key and not key.revoked_at else None
