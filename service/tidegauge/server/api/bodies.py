"""Reading a request's body, compressed or not, without ever holding more than the limit."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Coroutine
from typing import Any

import orjson
import zstandard
from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from tidegauge.errors import InputError, TooLargeError, UnreadableError
from tidegauge.traces.intake import storable

BODY_LIMIT = 64 * 2**20
JSON_LIMIT = 8 * 2**20
VALUE_LIMIT = 3_000_000
_PIECE = 2**20
_PACKED = ("gzip", "deflate", "zstd")
_GZIP = b"\x1f\x8b"
_LAST_FRAME = b"\0the end" * 16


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
    if encoding not in ("", "identity", *_PACKED):
        raise UnsupportedBodyError(
            "Content-Encoding must be gzip, deflate or zstd", "unknown_encoding"
        )
    _check_size(int(request.headers.get("content-length", 0)), limit)
    sent = io.BytesIO()
    async for chunk in request.stream():
        sent.write(chunk)
        _check_size(sent.tell(), limit)
    body = sent.getvalue()
    return _unpacked(body, encoding, limit) if body and encoding in _PACKED else body


def check_json_size(body: bytes) -> None:
    """Each value costs far more memory and time than the two bytes in which it can be sent."""
    count = 0
    for start in range(0, len(body), _PIECE) if len(body) > VALUE_LIMIT else ():
        count += sum(body.count(mark, start, start + _PIECE) for mark in b",[{")
        if count > VALUE_LIMIT:
            detail = f"the JSON has over {VALUE_LIMIT} commas and brackets; send smaller batches"
            raise TooLargeError(detail, "too_many_values")


def _unpacked(packed: bytes, encoding: str, limit: int) -> bytes:
    """No more than a byte past the limit is unpacked, so a bomb does not go off."""
    try:
        body = (_unzstd if encoding == "zstd" else _inflate)(packed, limit + 1)
    except EOFError as error:
        raise UnreadableError(f"the {encoding} body is cut short", "invalid_body") from error
    except (gzip.BadGzipFile, zlib.error, zstandard.ZstdError) as error:
        raise UnreadableError(f"the body is not {encoding}: {error}", "invalid_body") from error
    _check_size(len(body), limit)
    return body


def _inflate(packed: bytes, most: int) -> bytes:
    if packed.startswith(_GZIP):  # Senders mix up the two names.
        return gzip.GzipFile(fileobj=io.BytesIO(packed)).read(most)
    inflater = zlib.decompressobj()
    body = inflater.decompress(packed, most)
    if len(body) < most and not inflater.eof:
        raise EOFError
    if inflater.unused_data:
        raise zlib.error("other bytes follow its end")
    return body


def _unzstd(packed: bytes, most: int) -> bytes:
    """The reader is silent about a frame that is cut short, so one of ours must come out last."""
    frames = packed + zstandard.compress(_LAST_FRAME)
    reader = zstandard.ZstdDecompressor().stream_reader(frames, read_across_frames=True)
    body = reader.read(most + len(_LAST_FRAME))
    if len(body) >= most + len(_LAST_FRAME):
        return body
    if not body.endswith(_LAST_FRAME):
        raise EOFError
    return body.removesuffix(_LAST_FRAME)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        detail = f"the body is over {limit // 2**20} MiB; send smaller batches"
        raise TooLargeError(detail, "body_too_large")
