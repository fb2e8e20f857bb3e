"""OTLP's two encodings. Its JSON is protobuf's, except that ids are hex and not base64."""

import base64
import json
from contextlib import suppress
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from tidegauge.errors import UnreadableError
from tidegauge.otlp.plain_json import read_plain
from tidegauge.traces.intake import storable
from tidegauge.traces.shapes import listed, mapping

M = TypeVar("M", bound=Message)

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

_ILL_TYPED = (json_format.ParseError, ValueError, TypeError)
_ITEMS: dict[tuple[str, str, str], type[Message]] = {
    ("resourceSpans", "scopeSpans", "spans"): Span,
    ("resourceLogs", "scopeLogs", "logRecords"): LogRecord,
}
_IDS = {"traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"}


def decode(body: bytes, media_type: str, kind: type[M]) -> tuple[M, int]:
    """The message, and how many spans or log records had to be left out of it."""
    try:
        if media_type == PROTOBUF:
            return kind.FromString(body), 0
        if plain := read_plain(body, kind):
            return plain, 0
        text = body.decode("utf-8-sig", "replace").strip()
        document = json.loads(text or "{}", object_hook=_ids_as_base64, parse_constant=str)
        if not isinstance(document, dict):
            raise ValueError("it is not an object")
        return _parse_sound_items(storable(document), kind)
    except (DecodeError, RecursionError, *_ILL_TYPED) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:300]
        detail = f"the body is not an {kind.__name__} in {media_type}: {cause}"
        raise UnreadableError(detail, "invalid_body") from error


def encode(message: Message, media_type: str) -> bytes:
    if media_type == PROTOBUF:
        return message.SerializeToString()
    return json_format.MessageToJson(message, indent=None).encode()


def _parse_sound_items(document: dict[str, Any], kind: type[M]) -> tuple[M, int]:
    if whole := _parse(document, kind):
        return whole, 0
    lost = 0
    for (resources, scopes, items), item_kind in _ITEMS.items():
        for resource in listed(document.get(resources)):
            for scope in map(mapping, listed(mapping(resource).get(scopes))):
                if isinstance(sent := scope.get(items), list):
                    scope[items] = [each for each in sent if _parse(each, item_kind)]
                    lost += len(sent) - len(scope[items])
    return json_format.ParseDict(document, kind(), ignore_unknown_fields=True), lost


def _parse(item: Any, kind: type[M]) -> M | None:
    with suppress(*_ILL_TYPED):
        return json_format.ParseDict(item, kind(), ignore_unknown_fields=True)
    return None


def _ids_as_base64(item: dict[str, Any]) -> dict[str, Any]:
    for key in _IDS & item.keys():
        try:
            raw = bytes.fromhex(item[key] or "")
        except (TypeError, ValueError):
            raw = b"?"  # Of no id's length, so that this one span is rejected and the rest kept.
        item[key] = base64.b64encode(raw).decode()
    return item
