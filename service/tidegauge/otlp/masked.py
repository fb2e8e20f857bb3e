"""Masking an export request in place, wherever it can hold text."""

from google.protobuf.message import Message
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tidegauge.traces.masking import Masker


def mask(message: Message, masker: Masker, key: str = "") -> None:
    if isinstance(message, KeyValue):
        key = message.key.removeprefix("tidegauge.")
    elif isinstance(message, AnyValue) and message.string_value:
        message.string_value = masker.field(key, message.string_value)
    elif isinstance(message, Status) and message.message:
        message.message = masker.value(message.message)
    elif isinstance(message, Span | Span.Event):
        message.name = masker.value(message.name)
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if isinstance(value, Message) else value:
                mask(each, masker, key)
