"""Group commit: concurrent requests share one transaction, and each is answered after it."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple, TypeVar

import structlog
from sqlalchemy import Connection

from tidegauge.errors import UnavailableError
from tidegauge.store.database import Database

log = structlog.get_logger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

# Writes items, and returns one result for each. It may be run again after a rollback.
Recorder = Callable[[Connection, Sequence[Item]], list[Result]]

SLICE = 500  # The most items that one request should submit at a time.
_GROUP_LIMIT = 2_000
# A commit costs as much as fifteen traces, so a handful wait for a lull in arrivals.
_WORTH_A_COMMIT = 8
_LULL = 0.0003
# While batches are queuing to be checked, the cores are the limit, and two batches share a commit.
_WORTH_WAITING_FOR = 200
_PATIENCE = 0.05
_BETWEEN_CHORES = 1_500  # Items.


class _Write(NamedTuple):
    record: Recorder[Any, Any]
    items: Sequence[Any]
    finish: Callable[[list[Any] | Exception], None]


class Writer:
    """The thread that writes what was ingested. A caller is answered once its items are on disk.

    `chores` are work that no caller needs to wait for. One is done now and then, each in its turn,
    just after some callers have been answered and while those bring their next items.
    """

    def __init__(
        self,
        database: Database,
        on_commit: Callable[[float], None],
        limit: int,
        is_more_coming: Callable[[], bool] = lambda: False,
        chores: Sequence[Callable[[], None]] = (),
    ) -> None:
        self.depth, self._is_more_coming, self._chores = 0, is_more_coming, cycle(chores)
        self._database, self._on_commit, self._limit = database, on_commit, limit
        self._queue: deque[_Write] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def submit(self, record: Recorder[Item, Result], items: Sequence[Item]) -> Future[list[Result]]:
        """For a thread."""
        done: Future[list[Result]] = Future()
        self._enqueue(_Write(record, items, partial(_resolve, done)), is_under_way=False)
        return done

    async def write(
        self, record: Recorder[Item, Result], items: Sequence[Item], *, is_under_way: bool = False
    ) -> list[Result]:
        """A request of which a part is stored already is not turned away by a full queue."""
        loop = asyncio.get_running_loop()
        done: asyncio.Future[list[Result]] = loop.create_future()

        def finish(outcome: list[Result] | Exception) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(_resolve, done, outcome)

        self._enqueue(_Write(record, items, finish), is_under_way)
        return await done

    def _enqueue(self, write: _Write, is_under_way: bool) -> None:
        if not write.items:
            write.finish([])
            return
        with self._changed:
            if self._closed:
                raise UnavailableError("the service is shutting down")
            if self.depth and self.depth + len(write.items) > self._limit and not is_under_way:
                raise UnavailableError(f"the write queue is full ({self._limit} items)")
            self._queue.append(write)
            self.depth += len(write.items)
            self._changed.notify()

    def close(self) -> None:
        """Write what is queued, then stop."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        written = 0
        while group := self._next_group():
            self._commit(group)
            written += sum(len(write.items) for write in group)
            if written >= _BETWEEN_CHORES:
                written = 0
                self._do_a_chore()

    def _do_a_chore(self) -> None:
        try:
            if chore := next(self._chores, None):
                chore()
        except Exception:  # Its turn will come again, and writes must go on.
            log.exception("a chore between commits failed")

    def _next_group(self) -> list[_Write]:
        with self._changed:
            was_idle = not self._queue
            self._changed.wait_for(lambda: self._queue or self._closed)
        seen = 0
        while was_idle and seen < (seen := self.depth) < _WORTH_A_COMMIT:
            time.sleep(_LULL)
        with self._changed:
            self._changed.wait_for(self._is_due, _PATIENCE)
            group: list[_Write] = []
            size = 0
            while self._queue and size < _GROUP_LIMIT:
                group.append(self._queue.popleft())
                size += len(group[-1].items)
            self.depth -= size
            return group

    def _is_due(self) -> bool:
        return self._closed or self.depth >= _WORTH_WAITING_FOR or not self._is_more_coming()

    def _commit(self, group: list[_Write]) -> None:
        started = time.perf_counter()
        try:
            results = self._database.transact(lambda connection: _record(connection, group))
        except Exception as error:
            for write in group:
                if len(group) == 1 or isinstance(error, UnavailableError):
                    write.finish(error)
                else:  # Whatever one request broke, the others are not to pay for it.
                    self._commit([write])
        else:
            self._on_commit(time.perf_counter() - started)
            for write, result in zip(group, results, strict=True):
                write.finish(result)


def _resolve(done: Future[Any] | asyncio.Future[Any], outcome: list[Any] | Exception) -> None:
    """A caller that has hung up is not told, and its items are written all the same."""
    if done.cancelled():
        return
    if isinstance(outcome, Exception):
        done.set_exception(outcome)
    else:
        done.set_result(outcome)


def _record(connection: Connection, group: list[_Write]) -> list[list[Any]]:
    """Call each recorder once, with the items of all its writes."""
    items: dict[Recorder[Any, Any], list[Any]] = {}
    for write in group:
        items.setdefault(write.record, []).extend(write.items)
    results = {record: iter(record(connection, batch)) for record, batch in items.items()}
    return [[next(results[write.record]) for _ in write.items] for write in group]
