"""Sends traces and feedback from a Python app, without ever raising into it or blocking it.

This module runs inside other people's processes, so it imports the standard library only.
"""

import atexit
import dataclasses
import io
import json
import logging
import math
import os
import random
import socket
import threading
import time
import urllib.request
import uuid
import weakref
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from enum import Enum
from http.client import HTTPException, HTTPResponse, IncompleteRead, InvalidURL
from typing import Any, NamedTuple, Self
from urllib.error import HTTPError
from urllib.parse import urlsplit

_log = logging.getLogger("tidegauge.client")

_BATCH_ITEMS = 500
_BATCH_BYTES = 4 << 20
_LINGER = 0.2
_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 300.0
_DEEPEST = 64
_LARGEST_REPLY = 4 << 20


class Client:
    """Queues items, and posts them in batches from a background thread. Safe across threads."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:4318",
        *,
        app: str | None = None,
        environment: str | None = None,
        version: str | None = None,
        api_key: str | None = None,
        timeout: float = 10.0,
        retries: int = 10,
        backoff: float = 0.5,
        queue_bytes: int = 32 << 20,
        exit_timeout: float = 3.0,
    ) -> None:
        self._defaults = {"app": app, "environment": environment, "version": version}
        self._outbox = _Outbox(
            _Settings(url, api_key, timeout, retries, backoff, queue_bytes, exit_timeout)
        )

    def trace(self, trace: Mapping[str, object] | None = None, /, **fields: object) -> str:
        """Queue a trace and return its id. Id and time are fixed now, so a retry is a duplicate."""
        trace_id = uuid.uuid4().hex
        try:
            item = _stamped(self._defaults, trace or {}, fields)
            item["id"] = trace_id = str(item.get("id", trace_id))
            self._outbox.put("traces", _encode(item))
        except Exception as error:
            self._outbox.lose("dropped", 1, f"unreadable arguments ({type(error).__name__})")
        return trace_id

    def feedback(self, trace_id: str, value: object, **fields: object) -> None:
        """Queue a user's rating of a trace."""
        try:
            item = _stamped(fields, {"trace_id": trace_id, "value": value})
            self._outbox.put("feedback", _encode(item))
        except Exception as error:
            self._outbox.lose("dropped", 1, f"unreadable arguments ({type(error).__name__})")

    def flush(self, timeout: float | None = 10.0) -> bool:
        """Wait for what is queued. True if all since the last flush is stored, and none lost."""
        return self._outbox.flush(timeout)

    def close(self) -> None:
        """Flush for at most `exit_timeout`, and drop what is left and whatever comes later."""
        self._outbox.close()

    @property
    def counts(self) -> dict[str, int]:
        """How many items were `sent`, `rejected` by the server, `dropped`, or are `pending`."""
        return self._outbox.counts()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _stamped(*layers: Mapping[str, object]) -> dict[str, object]:
    given = {name: value for layer in layers for name, value in layer.items() if value is not None}
    return {"time": datetime.now(UTC), **given}


def _encode(item: Mapping[str, object]) -> bytes:
    return json.dumps(_plain(item, ())).encode() + b"\n"


def _plain(value: Any, parents: tuple[int, ...]) -> object:
    """`value` as JSON's own types. A part that has no such form must not cost the whole trace."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if id(value) in parents or len(parents) > _DEEPEST:
        return "<nested too deeply>"
    parents = (*parents, id(value))
    try:
        if isinstance(value, Mapping):
            return {str(key): _plain(part, parents) for key, part in value.items()}
        if isinstance(value, list | tuple | set | frozenset | deque):
            return [_plain(part, parents) for part in value]
        return _plain(_simpler(value), parents)
    except Exception:
        return f"<{type(value).__name__}>"


def _simpler(value: Any) -> object:
    match value:
        case datetime() if value.utcoffset() is None:
            return value.astimezone().isoformat()  # In Python, a time without a zone is local.
        case date():
            return value.isoformat()
        case Enum():
            return value.value
        case bytes():
            return value.decode(errors="replace")
        case BaseException():
            return f"{type(value).__name__}: {value}"
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("model_dump", "tolist"):  # pydantic models, such as OpenAI's; numpy values
        if hasattr(type(value), method):
            return getattr(value, method)()
    return str(value)


@dataclasses.dataclass(frozen=True, slots=True)
class _Settings:
    url: str
    api_key: str | None = dataclasses.field(repr=False)
    timeout: float
    retries: int
    backoff: float
    queue_bytes: int
    exit_timeout: float


class _Reply(NamedTuple):
    """What came of one post. With a `failure`, no item is known to be stored."""

    rejected: int = 0
    failure: str | None = None
    retry_after: float | None = None  # None if trying again cannot help.


class _Outbox:
    """The bounded queue and its thread, which runs only while there is something to send."""

    def __init__(self, settings: _Settings) -> None:
        self._settings = settings
        self._closed = False
        self.reset()
        _outboxes.add(self)

    def reset(self) -> None:
        """Start empty. After a fork the queue is the parent's to send, and its lock may be held."""
        self._changed = threading.Condition()
        self._queue: deque[tuple[str, bytes]] = deque()
        self._bytes = self._queued = self._settled = self._flush_to = 0
        self._counts = Counter(sent=0, rejected=0, dropped=0)
        self._lost_since_flush = self._running = False
        self._quiet_until: dict[str, float] = {}

    def counts(self) -> dict[str, int]:
        with self._changed:
            return {**self._counts, "pending": self._queued - self._settled}

    def put(self, route: str, line: bytes) -> None:
        with self._changed:
            if not self._closed and self._bytes + len(line) <= self._settings.queue_bytes:
                if not self._running:
                    threading.Thread(target=self._run, name="tidegauge", daemon=True).start()
                    self._running = True
                self._queue.append((route, line))
                self._bytes += len(line)
                self._queued += 1
                return
        self.lose("dropped", 1, "the client is closed" if self._closed else "the queue is full")

    def lose(self, fate: str, count: int, cause: str) -> None:
        """Count a loss, and log it at most once a minute for each cause."""
        with self._changed:
            self._counts[fate] += count
            self._lost_since_flush = True
            if time.monotonic() < self._quiet_until.get(cause, 0):
                return
            self._quiet_until[cause] = time.monotonic() + 60
            total = self._counts[fate]
        _log.warning("Tidegauge: %d item(s) %s, %d so far: %s", count, fate, total, cause)

    def flush(self, timeout: float | None) -> bool:
        with self._changed, suppress(TypeError, ValueError):
            target = self._flush_to = self._queued
            self._changed.notify_all()
            limit = None if timeout is None else min(timeout, threading.TIMEOUT_MAX)
            done = self._changed.wait_for(lambda: self._settled >= target, limit)
            lost, self._lost_since_flush = self._lost_since_flush, False
            return done and not lost
        return False

    def close(self, already_waited: float = 0) -> None:
        with suppress(TypeError):
            self.flush(self._settings.exit_timeout - already_waited)
        with self._changed:
            self._closed = True
            self._queue.clear()
            unsent, self._settled = self._queued - self._settled, self._queued
            self._changed.notify_all()
        if unsent:
            self.lose("dropped", unsent, "not acknowledged before the client closed")

    def _run(self) -> None:
        while batch := self._next_batch():
            for route in ("traces", "feedback"):
                if lines := [line for to, line in batch if to == route]:
                    self._settle(lines, self._deliver(route, lines))

    def _next_batch(self) -> list[tuple[str, bytes]]:
        with self._changed:
            self._changed.wait_for(self._is_urgent, _LINGER)
            batch: list[tuple[str, bytes]] = []
            size = 0
            while self._queue and len(batch) < _BATCH_ITEMS:
                size += len(self._queue[0][1])
                if batch and size > _BATCH_BYTES:
                    break
                batch.append(self._queue.popleft())
            self._running = bool(batch)
            return batch

    def _is_urgent(self) -> bool:
        is_full = len(self._queue) >= _BATCH_ITEMS or self._bytes >= _BATCH_BYTES
        return is_full or self._closed or self._flush_to > self._settled

    def _deliver(self, route: str, lines: list[bytes]) -> _Reply:
        attempt = 0
        try:
            while not self._closed:
                reply = _post(self._settings, route, lines)
                if reply.retry_after is None or attempt >= self._settings.retries:
                    return reply
                backoff = min(self._settings.backoff * 2 ** min(attempt, 30), _LONGEST_BACKOFF)
                pause = max(reply.retry_after, backoff * random.uniform(0.5, 1))
                with self._changed:
                    self._changed.wait_for(lambda: self._closed, pause)
                attempt += 1
        except Exception as error:  # Its message could repeat the key.
            return _Reply(failure=f"check the URL and the settings ({type(error).__name__})")
        return _Reply(failure="the client is closed")

    def _settle(self, lines: list[bytes], reply: _Reply) -> None:
        if self._closed:
            return  # Closing has counted these.
        if reply.failure:
            self.lose("dropped", len(lines), reply.failure)
        elif reply.rejected:
            self.lose("rejected", reply.rejected, "the server found them invalid")
        with self._changed:
            if not self._closed:
                self._counts["sent"] += 0 if reply.failure else len(lines) - reply.rejected
                self._settled += len(lines)
                self._bytes -= sum(map(len, lines))
                self._changed.notify_all()


def _post(settings: _Settings, route: str, lines: list[bytes]) -> _Reply:
    address = urlsplit(settings.url.strip())
    if address.scheme not in ("http", "https") or not address.hostname:
        return _Reply(failure="the URL must start with http:// or https:// and a host")
    url = f"{address.geturl().rstrip('/')}/api/v1/{route}"
    request = urllib.request.Request(url, b"".join(lines), {"Content-Type": "application/x-ndjson"})
    if settings.api_key:
        request.add_unredirected_header("Authorization", f"Bearer {settings.api_key.strip()}")
    opener = urllib.request.build_opener(_NoRedirects, _Deadline(settings.timeout))
    try:
        with opener.open(request, timeout=settings.timeout) as response:
            body = response.read(_LARGEST_REPLY)
            if response.length and len(body) < _LARGEST_REPLY:
                raise IncompleteRead(body)
            return _read_receipt(body)
    except HTTPError as refusal:
        with refusal:
            if refusal.code == 422:
                return _Reply(rejected=len(lines))
            is_passing = refusal.code in (408, 429) or refusal.code >= 500
            pause = _seconds(refusal.headers.get("Retry-After", "0")) if is_passing else None
            return _Reply(failure=f"the server answered {refusal.code}", retry_after=pause)
    except InvalidURL:
        return _Reply(failure="the URL is not valid")
    except (OSError, HTTPException) as error:
        cause = type(getattr(error, "reason", error)).__name__
        return _Reply(failure=f"the server cannot be reached ({cause})", retry_after=0)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow a redirect with a GET, and so lose the items."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class _Deadline(urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
    """urllib's timeout applies to each read, so a server that drips bytes would never meet it."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._deadline = time.monotonic() + (seconds or threading.TIMEOUT_MAX / 2)

    def do_open(self, http_class: Any, req: urllib.request.Request, **options: Any) -> HTTPResponse:
        def connection(*arguments: Any, **named: Any) -> Any:
            made = http_class(*arguments, **named)
            made.response_class = self._response
            return made

        return super().do_open(connection, req, **options)

    def _response(self, sock: socket.socket, *arguments: Any, **named: Any) -> HTTPResponse:
        response = HTTPResponse(sock, *arguments, **named)
        response.fp.close()
        response.fp = io.BufferedReader(_ReaderUntil(sock, self._deadline))
        return response


class _ReaderUntil(io.RawIOBase):
    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._socket, self._stream, self._deadline = sock, sock.makefile("rb", 0), deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._socket.settimeout(left)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


def _read_receipt(body: bytes) -> _Reply:
    try:
        return _Reply(rejected=len(json.loads(body)["rejected"]))
    except (ValueError, LookupError, TypeError):
        return _Reply(failure="the reply is not Tidegauge's: check the URL")


def _seconds(retry_after: str) -> float:
    """Retry-After is a number of seconds or a date."""
    seconds = 0.0
    with suppress(ValueError):
        seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    with suppress(ValueError):
        seconds = float(retry_after)
    return min(max(0.0, seconds), _LONGEST_RETRY_AFTER)


# An outbox with work to do is kept alive by its thread, even if its client is forgotten.
_outboxes: weakref.WeakSet[_Outbox] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    started = time.monotonic()
    for outbox in list(_outboxes):
        outbox.close(already_waited=time.monotonic() - started)


def _reset_all() -> None:
    for outbox in _outboxes:
        outbox.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
