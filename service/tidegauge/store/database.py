"""The engine, and its two kinds of transaction, which never nest: a snapshot, and a write."""

import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url, text

from tidegauge.errors import InputError, UnavailableError
from tidegauge.store.direct import Direct

T = TypeVar("T")

_SQLITE_PRAGMAS = (
    "page_size = 4096",  # Each trace rewrites a page of five indexes, so they had best be small.
    "journal_mode = WAL",
    "synchronous = FULL",
    "secure_delete = ON",
    "journal_size_limit = 67108864",
)
_READER_PRAGMAS = ("cache_size = -512",)  # Any commit empties it.
# Ids are random, so a batch touches pages all over their indexes: 4 MiB holds a group's.
_WRITER_PRAGMAS = ("cache_size = -4096",)
_CHECKPOINT_BYTES = 56 * 2**20
_OLDEST_SQLITE = (3, 35, 0)  # The first with RETURNING, the newest feature that a query uses.
# Behind PgBouncer, the next transaction may reach a session that lacks a prepared statement.
_POSTGRES_OPTIONS = {"connect_timeout": 5, "client_encoding": "utf8", "prepare_threshold": None}
_WAIT_SECONDS = 10
_ATTEMPTS = 12
_LOST_RACE = ("23505", "40P01")  # PostgreSQL's codes for a duplicate key and a deadlock.
_READ_ONLY = "25006"
_BEGIN_WRITING = Direct(text("BEGIN IMMEDIATE"))


class _LostRaceError(UnavailableError):
    """Another replica inserted the same row first."""


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self._reading: set[Connection] = set()
        # On the monotonic clock: when a write last failed, and since when SQLite's lock is awaited.
        self.failed_at = -float("inf")
        self.locked_out_since: float | None = None
        self._one_writer: AbstractContextManager[object] = nullcontext()
        if self.is_sqlite:
            _refuse_old_sqlite()
            self.engine = _sqlite_engine(self.url, _SQLITE_PRAGMAS + _READER_PRAGMAS)
            # One connection makes every write, so that no other's commit empties its cache.
            self._writing = _sqlite_engine(self.url, _SQLITE_PRAGMAS + _WRITER_PRAGMAS)
            self._one_writer = threading.Lock()
        else:
            self.engine = self._writing = create_engine(
                self.url,
                connect_args=_POSTGRES_OPTIONS,
                hide_parameters=True,
                pool_pre_ping=True,
                pool_timeout=_WAIT_SECONDS,
            )

    def __str__(self) -> str:
        return self.url.difference_update_query(["password"]).render_as_string()

    @property
    def path(self) -> Path | None:
        """The file, for SQLite."""
        return Path(str(self.url.database)) if self.is_sqlite else None

    @property
    def readers(self) -> int:
        return len(self._reading)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot, so that a numerator and its denominator always agree."""
        with self._outages_named(), self.engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            self._reading.add(connection)
            try:
                yield connection
            finally:
                self._reading.remove(connection)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        try:
            with self._outages_named(), self._one_writer, self._writing.begin() as connection:
                if self.is_sqlite:
                    self.locked_out_since = self.locked_out_since or time.monotonic()
                    _BEGIN_WRITING.rows(connection)
                    self.locked_out_since = None
                yield connection
        except UnavailableError as error:
            if not isinstance(error, _LostRaceError):
                self.failed_at = time.monotonic()
            raise

    def limit_lock_waits(self, connection: Connection) -> None:
        """For this transaction. It gives up before PostgreSQL would call a wait a deadlock."""
        if not self.is_sqlite:
            connection.exec_driver_sql("SET LOCAL lock_timeout = 900")

    def transact(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in a write transaction, again if another replica got to a row first.

        Work locks the rows that exist and plainly inserts the rest. The primary key settles a
        race between two inserts, and the loser's next attempt finds the row and locks it.
        """
        for attempt in range(_ATTEMPTS):
            try:
                with self.write() as connection:
                    return work(connection)
            except _LostRaceError:
                time.sleep(random.uniform(0, 0.01 * attempt))
        raise UnavailableError("other replicas kept writing the same rows")

    def checkpoint(self) -> None:
        """Copy SQLite's log into its file now, so that some later commit need not."""
        with self._outages_named(), self._one_writer, self._writing.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    def scrub(self) -> None:
        """Empty SQLite's log, which may still hold what was just deleted."""
        if self.is_sqlite:
            with self._outages_named(), self._one_writer, self.engine.connect() as connection:
                # Writes wait while it waits for readers, and a backup may read for minutes.
                connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")

    def close(self) -> None:
        self.engine.dispose()
        self._writing.dispose()

    @contextmanager
    def _outages_named(self) -> Iterator[None]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except (exc.SQLAlchemyError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            state = getattr(cause, "sqlstate", None)
            if state in _LOST_RACE:
                raise _LostRaceError("another replica wrote the same row") from error
            if state == _READ_ONLY:  # New connections may reach the server that took over.
                self.engine.dispose()
            outages = driver.OperationalError, driver.InterfaceError, exc.TimeoutError
            if state == _READ_ONLY or isinstance(cause, outages):
                headline = str(cause).partition("\n")[0]
                raise UnavailableError(f"the database is unavailable: {headline}") from error
            raise


def _parse_url(text: str) -> URL:
    try:
        url = make_url(text if "://" in text else f"sqlite:///{text}")
    except (exc.ArgumentError, ValueError) as error:
        raise InputError("the database URL cannot be read", "invalid_database") from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(
            "the database must be sqlite:///FILE or postgresql://USER@HOST/NAME", "invalid_database"
        )
    return url


def _refuse_old_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found, needed = (
            ".".join(map(str, v)) for v in (sqlite3.sqlite_version_info, _OLDEST_SQLITE)
        )
        raise InputError(
            f"this Python has SQLite {found}, and Tidegauge needs {needed} or later: "
            "use a Python with a newer SQLite, the container image, or PostgreSQL",
            "invalid_database",
        )


def _sqlite_engine(url: URL, pragmas: tuple[str, ...]) -> Engine:
    arguments = {"timeout": _WAIT_SECONDS, "isolation_level": None, "cached_statements": 256}
    engine = create_engine(url, connect_args=arguments, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        [page] = connection.execute("PRAGMA page_size").fetchone()  # An older file keeps its own.
        connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_BYTES // page}")

    return engine
