"""Whether the database takes writes, found by making one that leaves nothing behind."""

import secrets
import threading
import time
from concurrent.futures import Future, wait

from sqlalchemy import delete, insert

from tidegauge.clock import EPOCH
from tidegauge.errors import UnavailableError
from tidegauge.store.database import Database
from tidegauge.store.leases import jobs
from tidegauge.store.schema import metadata

_STUCK_SECONDS = 3
_FRESH_SECONDS = 1
_ROOM = 2**20  # A full disk may still take a few bytes, so after a failure the probe asks for more.


class Readiness:
    """One probe runs at a time, in a thread of its own, so that no caller hangs with it."""

    def __init__(self, database: Database) -> None:
        self._database, self._starting = database, threading.Lock()
        self._probe: Future[str | None] | None = None
        self._began = self._passed = -float("inf")

    @property
    def is_silent(self) -> bool:
        """Whether the database's server has stopped answering, so that a read would hang too."""
        is_waiting = self._probe is not None and not self._probe.done()
        is_late = time.monotonic() - self._began >= _STUCK_SECONDS
        return is_waiting and is_late and not self._database.is_sqlite

    def fault(self) -> str | None:
        """Why writes fail; None if they do not."""
        database = self._database
        with self._starting:
            if self._passed > max(database.failed_at, time.monotonic() - _FRESH_SECONDS):
                return None
            if self._probe is None or self._probe.done():
                self._probe, self._began = Future(), time.monotonic()
                threading.Thread(target=self._run, args=[self._probe], daemon=True).start()
            probe, began = self._probe, self._began
        if not database.is_sqlite:
            wait([probe], max(0, began + _STUCK_SECONDS - time.monotonic()))
            return probe.result() if probe.done() else "the database does not answer"
        if wait([probe], 0.5).done:
            return probe.result()
        # It may only be waiting its turn behind ingest, so go by how the other writes fare.
        now = time.monotonic()
        if now - (database.locked_out_since or now) >= _STUCK_SECONDS:
            return "the database is locked by another process"
        return "writes to the database fail" if now - database.failed_at < _STUCK_SECONDS else None

    def _run(self, probe: Future[str | None]) -> None:
        try:
            self._write(_ROOM if self._database.failed_at > self._passed else 0)
        except UnavailableError as error:
            probe.set_result(str(error))
        except Exception as error:
            probe.set_result(f"the database is unavailable: {type(error).__name__}")
        else:
            self._passed = time.monotonic()
            probe.set_result(None)

    def _write(self, size: int) -> None:
        name = f"probe:{secrets.token_hex(8)}"
        row = {"name": name, "due_at": EPOCH, "leased_until": EPOCH}
        with self._database.write() as connection:
            if not self._database.is_sqlite:  # The lock that any write takes; writers share it.
                self._database.limit_lock_waits(connection)
                quote = connection.dialect.identifier_preparer.quote
                tables = ", ".join(map(quote, metadata.tables))
                connection.exec_driver_sql(f"LOCK TABLE {tables} IN ROW EXCLUSIVE MODE")
            connection.execute(insert(jobs).values(**row, holder=secrets.token_hex(size // 2)))
            connection.execute(delete(jobs).filter_by(name=name))
