"""Recording results in the background, so that no call waits for the service."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Event
from typing import Self, TypeVar

import orjson

from tidegauge.errors import UnavailableError
from tidegauge.ingest.runs import Result
from tidegauge.running.replies import REPLY_LIMIT

_T = TypeVar("_T")
_GATHERING = 0.25  # Seconds. Results that share a commit cost far less than one each.
_WAITS = (0.5, 1, 2, 4, 8)  # Long enough for the service to restart.


class Sender:
    """Leaving it waits until every result is recorded, or raises what prevented that."""

    def __init__(self, record: Callable[[Sequence[Result]], None]) -> None:
        self._record = record
        self._results: SimpleQueue[Result] = SimpleQueue()
        self._closing = Event()
        self._thread = ThreadPoolExecutor(1, "sender")

    def __enter__(self) -> Self:
        self._sending = self._thread.submit(self._send)
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.shutdown()
        self._sending.result()

    def add(self, result: Result) -> None:
        self._results.put(result)

    @property
    def has_given_up(self) -> bool:
        return self._sending.done()

    def _send(self) -> None:
        while not (self._closing.wait(_GATHERING) and self._results.empty()):
            for batch in _batches([self._results.get() for _ in range(self._results.qsize())]):
                patiently(partial(self._record, batch))


def _batches(results: Sequence[Result]) -> Iterator[list[Result]]:
    batch: list[Result] = []
    size = 0
    for result in results:
        length = len(orjson.dumps(result))
        if batch and size + length > REPLY_LIMIT:
            yield batch
            batch, size = [], 0
        batch.append(result)
        size += length
    if batch:
        yield batch


def patiently(ask: Callable[[], _T]) -> _T:
    for seconds in _WAITS:
        with suppress(UnavailableError):
            return ask()
        time.sleep(seconds)
    return ask()
