"""Calls to other systems, each with one deadline and a bound on the size of its reply.

httpx's timeouts apply to each read, so a server that drips bytes never meets them. A coroutine can
be cancelled at any point, which is why the calls run on an event loop of their own.
"""

import asyncio
import os
import ssl
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from http.client import responses

_LONGEST_CONNECT = 10
_LOOKUPS_AT_ONCE = 256  # Each look-up of a host's name takes a thread, and some are slow.


class NoReplyError(Exception):
    """Says why, without the URL."""


class LateError(NoReplyError):
    """The server was reached, so it may have done the work."""


@dataclass(frozen=True)
class Reply:
    status: int
    retry_after: int | None  # In seconds.
    body: bytes  # As much as came in time, and within the limit.
    cut_by: NoReplyError | None = None
    content_type: str = ""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def headline(self) -> str:
        return f"{self.status} {responses.get(self.status, '')}".strip()

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


def post(
    url: str,
    content: bytes,
    headers: Mapping[str, str],
    *,
    seconds: float,
    limit: int,
    reads_success: bool = True,
) -> Reply:
    """Post JSON, and return within `seconds`. Without `reads_success`, a 2xx ends the call."""
    # A compressed reply could grow far past the limit in one step.
    headers = {"content-type": "application/json", "accept-encoding": "identity", **headers}
    call = _exchange(url, content, headers, seconds, limit, reads_success)
    return asyncio.run_coroutine_threadsafe(call, _loop(os.getpid())).result()


async def _exchange(
    url: str,
    content: bytes,
    headers: Mapping[str, str],
    seconds: float,
    limit: int,
    reads_success: bool,
) -> Reply:
    import httpx  # Only a service with a judge or a receiver calls out.

    # A little sooner than the deadline, to tell a server that is down from one that is slow.
    connecting = httpx.Timeout(None, connect=min(0.9 * seconds, _LONGEST_CONNECT))
    response, body = None, bytearray()
    fault: NoReplyError | None = None
    try:
        async with (
            httpx.AsyncClient(verify=_trust(), timeout=connecting) as client,
            asyncio.timeout(seconds),
            client.stream("POST", url, content=content, headers=headers) as response,
        ):
            if reads_success or not response.is_success:
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) >= limit:
                        break
    except TimeoutError:
        fault = LateError(f"it did not answer in {seconds:g} s")
    except httpx.HTTPError as error:
        fault = NoReplyError(f"{type(error).__name__}: {error}".removesuffix(": "))
    if response is None:
        raise fault or NoReplyError()
    asked = response.headers.get("retry-after", "")
    retry_after = int(asked[:9]) if asked.isdecimal() else None
    content_type = response.headers.get("content-type", "").lower()
    return Reply(response.status_code, retry_after, bytes(body[:limit]), fault, content_type)


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork leaves the thread behind."""
    loop = asyncio.SelectorEventLoop()
    loop.set_default_executor(ThreadPoolExecutor(_LOOKUPS_AT_ONCE))
    threading.Thread(target=loop.run_forever, name="outgoing", daemon=True).start()
    return loop


@cache
def _trust() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
