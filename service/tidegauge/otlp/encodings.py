"""OTLP's two encodings. Its JSON is protobuf's, except that ids are hex and not base64."""

import base64
import json
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from tidegauge.errors import UnreadableError
from tidegauge.traces.intake import storable

M = TypeVar("M", bound=Message)

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

_IDS = {"traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"}


def decode(body: bytes, media_type: str, kind: type[M]) -> M:
    try:
        if media_type == PROTOBUF:
            return kind.FromString(body)
        document = json.loads(body.strip() or b"{}", object_hook=_ids_as_base64)
        if not isinstance(document, dict):
            raise ValueError("it is not an object")
        return json_format.ParseDict(storable(document), kind(), ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError, ValueError, TypeError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:300]
        detail = f"the body is not an {kind.__name__} in {media_type}: {cause}"
        raise UnreadableError(detail, "invalid_body") from error


def encode(message: Message, media_type: str) -> bytes:
    if media_type == PROTOBUF:
        return message.SerializeToString()
    return json_format.MessageToJson(message, indent=None).encode()


def _ids_as_base64(item: dict[str, Any]) -> dict[str, Any]:
    for key in _IDS & item.keys():
        try:
            raw = bytes.fromhex(item[key] or "")
        except (TypeError, ValueError):
            raw = b"?"  # Of no id's length, so that this one span is rejected and the rest kept.
        item[key] = base64.b64encode(raw).decode()
    return item
