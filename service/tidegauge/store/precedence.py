"""Letting reads go before ingest, for up to half of the time.

A query gives up the interpreter's lock at every row, and beside a busy thread it waits 5 ms to get
it back. A scrape of thousands of rows would take many seconds just when it matters most.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_PAUSE = 1.5


class Precedence:
    def __init__(self) -> None:
        self._readers = 0
        self._changed = threading.Condition()
        self._one_at_a_time = threading.Lock()
        self._paid_until = -float("inf")  # Each second of pause is paid for by two on the clock.

    @contextmanager
    def taken(self) -> Iterator[None]:
        with self._changed:
            self._readers += 1
        try:
            yield
        finally:
            with self._changed:
                self._readers -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        """Wait until nothing is being read, or reads have had their share."""
        with self._one_at_a_time, self._changed:
            now = time.monotonic()
            self._paid_until = max(self._paid_until, now - 2 * _LONGEST_PAUSE)
            self._changed.wait_for(lambda: not self._readers, (now - self._paid_until) / 2)
            self._paid_until += 2 * (time.monotonic() - now)
