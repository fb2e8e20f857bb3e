"""The app under test: a URL, or a Python function."""

import asyncio
import inspect
import json
import pkgutil
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import httpx
import orjson

from tidegauge import outgoing
from tidegauge.errors import InputError
from tidegauge.running import tracing
from tidegauge.running.replies import REPLY_LIMIT, TOO_LARGE, TargetError, UnreachedError, question
from tidegauge.views.runs import Call

_BODY_SHOWN = 200


class Target(Protocol):
    def ask(self, call: Call, seconds: float) -> object:
        """The reply. It is called on several threads at once, and may overrun the `seconds`."""

    def flush(self, seconds: float) -> None:
        """Have the app send the spans that it holds back, if it can be told to."""


def find_target(name: str) -> Target:
    if name.lower().startswith(("http://", "https://")):
        return UrlTarget(_checked(name))
    return FunctionTarget(_imported(name))


@dataclass(frozen=True)
class UrlTarget:
    url: str

    def ask(self, call: Call, seconds: float) -> object:
        body, headers = orjson.dumps(question(call)), {"traceparent": call.traceparent}
        try:
            reply = outgoing.post(self.url, body, headers, seconds=seconds, limit=REPLY_LIMIT + 1)
        except outgoing.NoReplyError as error:
            raise UnreachedError(f"the target could not be reached: {error}") from error
        if not reply.is_success:
            said = " ".join(reply.text[:_BODY_SHOWN].split())
            raise TargetError(f"the target answered {reply.headline}: {said}".removesuffix(": "))
        if reply.cut_by:
            raise TargetError(f"the target's reply was cut short: {reply.cut_by}")
        if len(reply.body) > REPLY_LIMIT:
            raise TargetError(TOO_LARGE)
        return _parsed(reply)

    def flush(self, seconds: float) -> None:
        """Another process exports when it likes."""


class FunctionTarget:
    def __init__(self, function: Callable[[dict[str, Any]], object]) -> None:
        self._function = function
        # One loop for all calls, since an app's asynchronous clients are bound to theirs.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="target", daemon=True).start()

    def ask(self, call: Call, seconds: float) -> object:
        with tracing.within(call.traceparent):
            reply = self._function(question(call) | {"traceparent": call.traceparent})
            if inspect.isawaitable(reply):
                awaited = _awaited(reply, seconds)
                return asyncio.run_coroutine_threadsafe(awaited, self._loop).result()
            return reply

    def flush(self, seconds: float) -> None:
        tracing.flush(seconds)


async def _awaited(reply: Awaitable[object], seconds: float) -> object:
    try:
        async with asyncio.timeout(seconds):
            return await reply
    except (SystemExit, KeyboardInterrupt) as error:  # These would stop the loop for every call.
        raise TargetError(f"the target raised {error!r}") from error


def _parsed(reply: outgoing.Reply) -> object:
    """A JSON string or object. Any other body, such as `42`, is the answer's text."""
    text = reply.text.removeprefix("\ufeff")
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        if reply.content_type.startswith("application/json"):
            raise TargetError(f"the target's reply is not valid JSON: {error}") from error
        return text
    return value if isinstance(value, str | dict) else text


def _checked(url: str) -> str:
    with suppress(httpx.InvalidURL, UnicodeError):
        parts = httpx.URL(url)
        if parts.host and (parts.port or 0) < 1 << 16:
            return url
    raise InputError("--target is not a valid URL", "invalid_target")


def _imported(name: str) -> Callable[[dict[str, Any]], object]:
    module, _, attribute = name.partition(":")
    if not all(part.isidentifier() for part in f"{module}.{attribute}".split(".")):
        forms = "a URL, like http://127.0.0.1:8000/ask, or module:function, like desk.app:answer"
        raise InputError(f"--target must be {forms}", "invalid_target")
    sys.path.insert(0, str(Path.cwd()))
    try:
        function: Callable[[dict[str, Any]], object] = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"cannot import {name}: {cause}", "invalid_target") from error
    if not callable(function):
        raise InputError(f"{name} is not a function", "invalid_target")
    return function
