"""Reading a request's body, compressed or not, without ever holding more than the limit."""

import codecs
import zlib
from collections.abc import Callable, Coroutine
from typing import Any

import orjson
from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from tidegauge.errors import InputError, TooLargeError, UnreadableError
from tidegauge.traces.intake import storable

BODY_LIMIT = 64 * 2**20
JSON_LIMIT = 8 * 2**20
# Reading a body this small takes less time than handing it to a thread.
SMALL_BODY = 2**15
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class UnsupportedBodyError(InputError):
    status = 415


class JsonRoute(APIRoute):
    """A route whose declared body is JSON whatever its content type, as `curl -d` sends it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_json(request: Request) -> Response:
            body = (await read_body(request)).removeprefix(codecs.BOM_UTF8).strip()
            if len(body) > JSON_LIMIT:
                raise TooLargeError("the body of this route is at most 8 MiB", "body_too_large")
            try:
                value = storable(orjson.loads(body)) if body else None
            except orjson.JSONDecodeError as error:
                raise UnreadableError(f"the body is not JSON: {error}", "invalid_json") from error

            async def receive() -> dict[str, Any]:
                return {"type": "http.request", "body": orjson.dumps(value)}

            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(Request(request.scope, receive))

        return handle_as_json if self.body_field else handle


async def read_body(request: Request) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("", "identity", "gzip", "deflate"):
        raise UnsupportedBodyError("Content-Encoding must be gzip or deflate", "unknown_encoding")
    _check_size(int(request.headers.get("content-length", 0)))
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        _check_size(size := size + len(chunk))
    body = b"".join(chunks)
    return _inflate(body, encoding) if encoding in ("gzip", "deflate") else body


def _inflate(packed: bytes, encoding: str) -> bytes:
    """A piece at a time, since gzip may have several members and a bomb must not go off."""
    body, inflater = bytearray(), zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        for start in range(0, len(packed), 2**14):
            piece = packed[start : start + 2**14]
            while piece:
                if inflater.eof:
                    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
                body += inflater.decompress(piece, 2**20)
                _check_size(len(body))
                piece = inflater.unused_data or inflater.unconsumed_tail
        body += inflater.flush()
    except zlib.error as error:
        raise UnreadableError(f"the body is not {encoding}: {error}", "invalid_body") from error
    if packed and not inflater.eof:
        raise UnreadableError(f"the {encoding} body is cut short", "invalid_body")
    return bytes(body)


def _check_size(size: int) -> None:
    if size > BODY_LIMIT:
        raise TooLargeError("the body is over 64 MiB; send smaller batches", "body_too_large")
