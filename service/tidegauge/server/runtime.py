"""The parts of one running service, as its routes, gauges and jobs share them."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog
from starlette.concurrency import run_in_threadpool

from tidegauge.access.keyring import Keyring
from tidegauge.alerts.monitor import Monitor
from tidegauge.clock import Clock, system_clock
from tidegauge.config import Settings
from tidegauge.errors import UnavailableError
from tidegauge.ingest.assembler import Assembler
from tidegauge.ingest.recorder import NativeRecorder
from tidegauge.ingest.refusals import RefusalCounter
from tidegauge.ingest.rejections import CAUSE_LIMIT, Rejected, by_cause, record_rejections
from tidegauge.judges.shadow.reading import bands
from tidegauge.ledger import fts
from tidegauge.revisits.labelling import Labelling
from tidegauge.revisits.planner import Planner
from tidegauge.server.health import Health
from tidegauge.server.workshop import SMALL_BODY, Workshop
from tidegauge.store.database import Database
from tidegauge.store.readiness import Readiness
from tidegauge.store.writer import Writer
from tidegauge.traces.masking import Masker

T = TypeVar("T")

log = structlog.get_logger(__name__)


class Runtime:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        clock: Clock = system_clock,
        workshop: Workshop | None = None,
    ) -> None:
        self.settings, self.database, self.clock = settings, database, clock
        self.health = Health()
        self.workshop = workshop or Workshop(settings)
        self.workshop.is_being_read = lambda: database.readers > 0
        on_commit, limit = self.health.commit_seconds.observe, settings.limits.queue
        self.writer = Writer(database, on_commit, limit, self.workshop.is_behind, _chores(database))
        self.keyring, self.masker = Keyring(database, clock), Masker(settings.mask)
        self.health.queue_depth.set_function(lambda: self.writer.depth)
        self.refusals = RefusalCounter(self.writer, clock)
        self.native = NativeRecorder(settings, clock)
        self.assembler = Assembler(settings, clock)
        self.monitor = Monitor(database, settings, clock)
        self.planner = Planner(database, settings, clock, bands)
        self.readiness = Readiness(database)
        self.labelling = Labelling(database, settings, clock)
        self._parsers = ThreadPoolExecutor(2, "parser")
        self._refreshing = asyncio.Lock()

    async def refresh_keys(self) -> None:
        """One request rereads stale keys. Those that come meanwhile wait here, not in threads."""
        if self.keyring.is_stale:
            async with self._refreshing:
                if self.keyring.is_stale:
                    await run_in_threadpool(self.keyring.refresh)

    async def parse(self, read: Callable[[bytes], T], body: bytes) -> T:
        """Large bodies are read two at a time: more would only hold more in memory."""
        if len(body) <= SMALL_BODY:  # It takes less time than handing it to a thread.
            return read(body)
        return await asyncio.wrap_future(self._parsers.submit(read, body))

    async def note(self, kind: str, new: int, seen: int, rejected: Sequence[Rejected]) -> None:
        """Count what a request brought, and keep why any of it was rejected."""
        causes: Counter[str] = Counter()
        for each in rejected:
            causes[each.code] += each.items
        self.health.count(kind, new, seen, causes)
        if rejected:
            apart = by_cause(rejected)[:CAUSE_LIMIT]
            kept = [replace(each, detail=self.masker.value(each.detail)) for each in apart]
            with suppress(UnavailableError):  # The sender is told the cause in any case.
                await self.writer.write(record_rejections, kept)

    def note_outage(self, error: UnavailableError) -> None:
        self.health.unavailable.inc()
        log.warning("answered 503", cause=str(error))

    def close(self) -> None:
        self.workshop.close()
        self._parsers.shutdown(cancel_futures=True)
        self.refusals.write()
        self.writer.close()
        self.database.close()


def _chores(database: Database) -> list[Callable[[], None]]:
    """Within a commit, these would keep its senders waiting until the worker had run dry."""
    fill_text_index = partial(database.transact, fts.catch_up)
    return [fill_text_index, database.checkpoint] if database.is_sqlite else []
