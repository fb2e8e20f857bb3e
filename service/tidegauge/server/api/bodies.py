"""Reading a request's body, compressed or not, without ever holding more than the limit."""

import codecs
import io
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
VALUE_LIMIT = 3_000_000
_PIECE = 2**20
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class UnsupportedBodyError(InputError):
    status = 415


class JsonRoute(APIRoute):
    """A route whose declared body is JSON whatever its content type, as `curl -d` sends it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_json(request: Request) -> Response:
            body = (await read_body(request, JSON_LIMIT)).removeprefix(codecs.BOM_UTF8).strip()
            try:
                value = storable(orjson.loads(body)) if body else None
            except orjson.JSONDecodeError as error:
                raise UnreadableError(f"the body is not JSON: {error}", "invalid_json") from error

            async def receive() -> dict[str, Any]:
                return {"type": "http.request", "body": orjson.dumps(value)}

            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(Request(request.scope, receive))

        return handle_as_json if self.body_field else handle


async def read_body(request: Request, limit: int = BODY_LIMIT) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("", "identity", "gzip", "deflate"):
        raise UnsupportedBodyError("Content-Encoding must be gzip or deflate", "unknown_encoding")
    _check_size(int(request.headers.get("content-length", 0)), limit)
    sent = io.BytesIO()
    async for chunk in request.stream():
        sent.write(chunk)
        _check_size(sent.tell(), limit)
    body = sent.getvalue()
    return _inflate(body, encoding, limit) if encoding in ("gzip", "deflate") else body


def check_json_size(body: bytes) -> None:
    """Each value costs far more memory and time than the two bytes in which it can be sent."""
    count = 0
    for start in range(0, len(body), _PIECE) if len(body) > VALUE_LIMIT else ():
        count += sum(body.count(mark, start, start + _PIECE) for mark in b",[{")
        if count > VALUE_LIMIT:
            detail = f"the JSON has over {VALUE_LIMIT} commas and brackets; send smaller batches"
            raise TooLargeError(detail, "too_many_values")


def _inflate(packed: bytes, encoding: str, limit: int) -> bytes:
    """A piece at a time, since gzip may have several members and a bomb must not go off."""
    body, inflater = io.BytesIO(), zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        for start in range(0, len(packed), 2**14):
            piece = packed[start : start + 2**14]
            while piece:
                if inflater.eof:
                    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
                body.write(inflater.decompress(piece, _PIECE))
                _check_size(body.tell(), limit)
                piece = inflater.unused_data or inflater.unconsumed_tail
        body.write(inflater.flush())
    except zlib.error as error:
        raise UnreadableError(f"the body is not {encoding}: {error}", "invalid_body") from error
    if packed and not inflater.eof:
        raise UnreadableError(f"the {encoding} body is cut short", "invalid_body")
    return body.getvalue()


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        detail = f"the body is over {limit // 2**20} MiB; send smaller batches"
        raise TooLargeError(detail, "body_too_large")
