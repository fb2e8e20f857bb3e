"""The parts of one running service, as its routes, gauges and jobs share them."""

import asyncio
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog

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
from tidegauge.otlp.arrivals import read_export
from tidegauge.otlp.encodings import PROTOBUF
from tidegauge.revisits.labelling import Labelling
from tidegauge.revisits.planner import Planner
from tidegauge.server.health import Health
from tidegauge.server.worker import Worker
from tidegauge.store.database import Database
from tidegauge.store.readiness import Readiness
from tidegauge.store.writer import Writer
from tidegauge.traces.masking import Masker
from tidegauge.traces.packing import Encoding

T = TypeVar("T")

# Reading a body this small takes less time than handing it to a thread.
_SMALL_BODY = 2**15

log = structlog.get_logger(__name__)


class Runtime:
    def __init__(self, settings: Settings, database: Database, clock: Clock = system_clock) -> None:
        self.settings, self.database, self.clock = settings, database, clock
        self.health = Health()
        self.writer = Writer(database, self.health.commit_seconds.observe, settings.limits.queue)
        self.keyring, self.masker = Keyring(database, clock), Masker(settings.mask)
        self.health.queue_depth.set_function(lambda: self.writer.depth)
        self.refusals = RefusalCounter(self.writer, clock)
        self.native = NativeRecorder(settings, clock)
        self.assembler = Assembler(settings, clock)
        self.monitor = Monitor(database, settings, clock)
        self.planner = Planner(database, settings, clock, bands)
        self.readiness = Readiness(database)
        self.labelling = Labelling(database, settings, clock)
        self._parsers, self._worker = ThreadPoolExecutor(2, "parser"), Worker()

    def warm_up(self) -> None:
        """Have the worker process ready before the first large batch."""
        nothing = partial(read_export, b"", PROTOBUF, Encoding.SPANS, self.settings, self.clock())
        self._parsers.submit(self._worker.call, nothing)

    async def parse(self, read: Callable[[bytes], T], body: bytes) -> T:
        """Large bodies are read two at a time: more would only hold more in memory."""
        if len(body) <= _SMALL_BODY:
            return read(body)

        def in_turn() -> T:
            self.database.precedence.give_way()
            return read(body)

        return await asyncio.wrap_future(self._parsers.submit(in_turn))

    async def parse_apart(self, read: Callable[..., T], body: bytes, *more: object) -> T:
        """Likewise, but a large body is read in the worker process."""
        call = operator.call if len(body) <= _SMALL_BODY else self._worker.call
        return await self.parse(lambda body: call(read, body, *more), body)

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
                await asyncio.wrap_future(self.writer.submit(record_rejections, kept))

    def note_outage(self, error: UnavailableError) -> None:
        self.health.unavailable.inc()
        log.warning("answered 503", cause=str(error))

    def close(self) -> None:
        self._worker.close()  # First, so that no parser is left waiting for it.
        self._parsers.shutdown(cancel_futures=True)
        self.refusals.write()
        self.writer.close()
        self.database.close()
