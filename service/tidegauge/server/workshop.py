"""Where the bodies of posts are read and their traces checked, so that both cores are used.

The worker process does it. The service's own process also has to answer, commit and serve reads,
so it only helps out, and reads a small body on the spot if that is quicker than sending it.
"""

import asyncio
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from tidegauge.clock import EPOCH
from tidegauge.config import Settings
from tidegauge.ingest.arrivals import read_export
from tidegauge.ingest.checking import keep_unchecked
from tidegauge.ingest.preparing import Job, R, prepare
from tidegauge.otlp.encodings import PROTOBUF
from tidegauge.server import cores
from tidegauge.server.worker import Worker
from tidegauge.traces.packing import Encoding

SMALL_BODY = 2**15
_HELPED_UP_TO = 2**21  # A larger body would keep this process from its own work for too long.
_KEPT_BUSY_BY = 2  # Jobs: one in its hands, and the next.
_CROWDED_FOR = 0.25  # Seconds after a large body found two others before it.
_WORTH_A_SECOND_TRIP = 14  # Small posts.
_RUSH = 0.005  # Small posts that come within so many seconds go to the worker together.


class Workshop:
    """Only the event loop calls it."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._pickled = settings, pickle.dumps(settings)
        self.is_being_read: Callable[[], bool] = lambda: False
        self._worker = Worker()
        self._couriers = ThreadPoolExecutor(_KEPT_BUSY_BY + 1, "courier")
        # A commit comes first: the senders that it answers bring the worker its next batches.
        self._helper = ThreadPoolExecutor(1, "helper", cores.give_way)
        self._is_warm = self._is_helping = False
        self._is_gathering = False  # A task is about to take the group.
        self.flood = threading.Event()  # Set whenever there is work for both cores.
        self._large_ones = 0  # At the worker, or waiting for it.
        self._last_small = self._crowded_until = 0.0
        self._group: list[tuple[Job[Any], asyncio.Future[Any]]] = []
        self._carrying: list[asyncio.Task[None] | None] = []

    def warm_up(self) -> None:
        """Start the worker, and have it import what reading and checking need."""
        job = partial(read_export, b"", PROTOBUF, Encoding.SPANS, EPOCH)
        starting = self._couriers.submit(self._worker.call, prepare, [job], self._pickled)
        starting.add_done_callback(lambda _: setattr(self, "_is_warm", True))

    def is_behind(self) -> bool:
        """Whether a large body is being read, at a time when they queue. Any thread may ask."""
        is_reading = self._large_ones > 0 or self._is_helping
        return is_reading and time.monotonic() < self._crowded_until

    async def do(self, job: Job[R], size: int) -> R:
        if size > SMALL_BODY:
            if self._large_ones + self._is_helping > 1:
                self._crowded_until = time.monotonic() + _CROWDED_FOR
            can_help = size <= _HELPED_UP_TO and not (self._is_helping or self.is_being_read())
            is_busy = self._large_ones >= _KEPT_BUSY_BY
            return await (self._here(job) if can_help and is_busy else self._alone(job))
        before, self._last_small = self._last_small, time.monotonic()
        is_rush = self._carrying or self._last_small - before < _RUSH
        if is_rush and self._is_warm and not self._large_ones:
            return await self._in_group(job)
        return job(self._settings, keep_unchecked)  # A check could hold up the loop.

    def close(self) -> None:
        self._worker.close()  # First, so that no courier is left waiting for it.
        for threads in (self._couriers, self._helper):
            threads.shutdown(cancel_futures=True)

    async def _here(self, job: Job[R]) -> R:
        self._is_helping = True
        self.flood.set()
        try:
            [result] = await asyncio.wrap_future(self._helper.submit(prepare, [job], self._pickled))
        finally:
            self._is_helping = False
        return _or_raised(result)

    async def _alone(self, job: Job[R]) -> R:
        self._large_ones += 1
        try:
            [result] = await self._at_worker([job])
        finally:
            self._large_ones -= 1
        return _or_raised(result)

    async def _in_group(self, job: Job[R]) -> R:
        done: asyncio.Future[R | Exception] = asyncio.get_running_loop().create_future()
        self._group.append((job, done))
        self._send_group()
        return _or_raised(await done)

    def _send_group(self) -> None:
        """A second one is sent behind the first, so that the worker need not wait between them."""
        is_worth_it = len(self._group) >= (_WORTH_A_SECOND_TRIP if self._carrying else 1)
        if is_worth_it and len(self._carrying) < _KEPT_BUSY_BY and not self._is_gathering:
            self._is_gathering = True
            self._carrying.append(asyncio.create_task(self._carry()))

    async def _carry(self) -> None:
        group, self._group, self._is_gathering = self._group, [], False
        if len(group) >= _WORTH_A_SECOND_TRIP:
            self.flood.set()
        results = await self._at_worker([job for job, _ in group])
        self._carrying.remove(asyncio.current_task())
        self._send_group()
        for (_, done), result in zip(group, results, strict=True):
            if not done.cancelled():
                done.set_result(result)

    async def _at_worker(self, jobs: Sequence[Job[R]]) -> list[R | Exception]:
        try:
            call = self._couriers.submit(self._worker.call, prepare, jobs, self._pickled)
            return await asyncio.wrap_future(call)
        except RecursionError:  # What is nested too deeply to cross is dealt with here.
            return await asyncio.wrap_future(self._helper.submit(prepare, jobs, self._pickled))
        except Exception as error:  # Each post of a group must still be answered.
            return [error] * len(jobs)


def _or_raised(result: R | Exception) -> R:
    if isinstance(result, Exception):
        raise result
    return result
