"""Masking an export request in place, wherever it can hold text."""

from google.protobuf.message import Message
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tidegauge.traces.masking import FILED_BY, Masker

_FILED_BY = {
    *("service.name", "service.version", "deployment.environment", "deployment.environment.name"),
    *("langfuse.release", "langfuse.version", "langfuse.environment"),
    *(f"tidegauge.{name}" for name in FILED_BY),
}


def mask(message: Message, masker: Masker, key: str = "") -> None:
    if isinstance(message, KeyValue):
        if (key := message.key) in _FILED_BY:
            return
        message.key = masker.name(key)
    elif isinstance(message, AnyValue):
        _mask_value(message, masker, key)
    elif isinstance(message, Status) and message.message:
        message.message = masker.value(message.message)
    elif isinstance(message, Span | Span.Event):
        message.name = masker.value(message.name)
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if isinstance(value, Message) else value:
                mask(each, masker, key)


def _mask_value(value: AnyValue, masker: Masker, key: str) -> None:
    if given := value.string_value or value.int_value:
        if (masked := masker.value(given, key)) != given:
            value.string_value = masked
    elif value.bytes_value:
        text = value.bytes_value.decode(errors="replace")
        if (masked := masker.value(text, key)) != text:
            value.bytes_value = masked.encode()
