"""Making a run's calls: a few at a time, each with a deadline."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

from tidegauge.ingest.runs import Result
from tidegauge.running.replies import UnreachedError, answer, failure, trace_of
from tidegauge.running.targets import Target
from tidegauge.views.runs import Call

_GLANCE = 0.1  # Seconds between looks at the deadlines, and at whether to stop.


@dataclass
class Caller:
    """Each call has a thread of its own. Python cannot stop one, so a late one is left behind."""

    target: Target
    concurrency: int
    timeout: float
    left_some: bool = False  # Behind, so the app may still be at work.
    reached: bool = False  # Some call may have got to the app, so spans may follow.
    _replies: SimpleQueue[Result] = field(default_factory=SimpleQueue)

    def results(self, calls: Sequence[Call], stopped: Callable[[], bool]) -> Iterator[Result]:
        """As they finish. Once `stopped`, calls under way are left without a result."""
        waiting = deque(calls)
        under_way: dict[str, tuple[Call, float]] = {}
        while (waiting or under_way) and not stopped():
            while waiting and len(under_way) < self.concurrency:
                call = waiting.popleft()
                under_way[call.traceparent] = call, time.monotonic() + self.timeout
                threading.Thread(target=self._make, args=[call], name="call", daemon=True).start()
            yield from (r for r in self._arrived(_GLANCE) if under_way.pop(r.traceparent, None))
            for call, deadline in list(under_way.values()):
                if time.monotonic() > deadline and self._replies.empty():
                    del under_way[call.traceparent]
                    yield self._result(call, {}, self.timeout)
        yield from (r for r in self._arrived(0) if r.traceparent in under_way)
        self.left_some |= bool(under_way)

    def _make(self, call: Call) -> None:
        began, reached = time.monotonic(), True
        try:
            answered = answer(self.target.ask(call, self.timeout))
        except BaseException as error:  # Also `sys.exit`, which ends only this thread.
            answered, reached = failure(error), not isinstance(error, UnreachedError)
        if reached:
            self.reached = True
        self._replies.put(self._result(call, answered, time.monotonic() - began))

    def _result(self, call: Call, answered: dict[str, Any], seconds: float) -> Result:
        if seconds >= self.timeout:
            self.left_some = self.reached = True
            answered = {"error": f"timeout: the target did not answer in {self.timeout:g} s"}
        return Result(call.traceparent, trace_of(call, answered, seconds))

    def _arrived(self, seconds: float) -> Iterator[Result]:
        with suppress(Empty):
            yield self._replies.get(timeout=seconds)
            while True:
                yield self._replies.get_nowait()
