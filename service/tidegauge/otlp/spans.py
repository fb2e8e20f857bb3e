"""Spans and events as plain values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from math import isfinite
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from tidegauge.clock import EPOCH
from tidegauge.otlp.layouts import Keys, by_keys
from tidegauge.traces.fields import as_name, as_text
from tidegauge.traces.intake import storable
from tidegauge.traces.shapes import first_of
from tidegauge.traces.trace import PRODUCTION

Attributes = Mapping[str, Any]
_Item = list[tuple[str, str]]

_ENTRY_KINDS = (trace_pb2.Span.SPAN_KIND_SERVER, trace_pb2.Span.SPAN_KIND_CONSUMER)
_PARENT_IS_REMOTE = trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_APP_ROOT = "langfuse.internal.is_app_root"  # Langfuse exports no span above this one.
_FAILED = trace_pb2.Status.STATUS_CODE_ERROR
REDACTIONS = ("__REDACTED__", "[REDACTED]", "<REDACTED>", "[redacted]", "<redacted>")
_REDACTED_LENGTHS = frozenset(map(len, REDACTIONS))
_ERROR_LIMIT = 2000
_MICROSECOND = timedelta(microseconds=1)


class Service(NamedTuple):
    """What a resource says of the process that sent a span."""

    name: str
    environment: str
    version: str | None
    attributes: Attributes

    @classmethod
    def of(cls, attributes: Attributes) -> "Service":
        def named(*keys: str) -> str:
            return "" if (value := first_of(attributes, keys)) is None else as_name(as_text(value))

        return cls(
            named("service.name") or "unknown_service",
            named("deployment.environment.name", "deployment.environment") or PRODUCTION,
            named("service.version") or None,
            attributes,
        )


class Event(NamedTuple):
    """A span's event, or a log record that belongs to a span. Times are in nanoseconds."""

    span_id: bytes
    name: str
    time: int
    attributes: Attributes
    body: Any = None


class Span(Struct, eq=False):
    id: bytes
    parent_id: bytes
    name: str
    start: int
    end: int
    attributes: Attributes
    events: Sequence[Event]
    error: str | None
    service: Service
    is_entry: bool  # It is where the request entered its service.
    trace_state: str
    incomplete: bool  # Some of what it had to say was dropped, cut or hidden.
    interrupted: bool = False  # It was paused or cancelled, which is no error.
    open_until: int | None = None  # See `before_its_tools`.

    def before_its_tools(self) -> "Span":
        """For a model call whose span stays open while its tools run: it comes before them."""
        return replace(self, end=self.start, open_until=self.end)

    def first(self, *keys: str) -> Any:
        """The value of the first of these attributes that the span has."""
        for key in keys:
            if key in self.attributes:
                return self.attributes[key]
        return None


def read_span(span: trace_pb2.Span, service: Service) -> Span:
    span_id, pairs = span.span_id, span.attributes[:]  # A list is walked faster than a field.
    attributes = read_attributes(pairs)
    parent_id = parent if any(parent := span.parent_span_id) and parent != span_id else b""
    events = [_event(span_id, each) for each in span.events] if span.events else ()
    start, end = span.start_time_unix_nano, span.end_time_unix_nano
    failed = span.status.code == _FAILED or bool(attributes.get("error.type"))
    return Span(
        span_id,
        parent_id,
        span.name,
        start or end,
        end if end > start else start,
        attributes,
        events,
        _error(span.status.message, attributes, events) if failed else None,
        service,
        not parent_id
        or span.kind in _ENTRY_KINDS
        or bool(span.flags & _PARENT_IS_REMOTE)
        or attributes.get(_APP_ROOT) is True,
        span.trace_state,
        bool(span.dropped_attributes_count or span.dropped_events_count)
        or (len(attributes) < len(pairs) and _hides_messages(pairs)),
    )


def _hides_messages(pairs: Sequence[KeyValue]) -> bool:
    return any(
        pair.value.string_value in REDACTIONS and pair.key.endswith((".content", "_content.text"))
        for pair in pairs
        if pair.key.startswith(("llm.", "gen_ai."))
    )


def read_attributes(pairs: Sequence[KeyValue]) -> dict[str, Any]:
    """Content that the sender hid is content that was not captured."""
    found: dict[str, Any] = {}
    for pair in pairs:
        held = pair.value
        if text := held.string_value:
            if len(text) not in _REDACTED_LENGTHS or text not in REDACTIONS:
                found[pair.key] = text
        elif (value := held.int_value or read_value(held)) is not None:
            found[pair.key] = value
    return found


def read_value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "int_value":
            return value.int_value
        case "double_value":
            return number if isfinite(number := value.double_value) else storable(number)
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
        case "array_value":
            return [read_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return read_attributes(value.kvlist_value.values)
        case "bytes_value":
            return f"<{len(value.bytes_value)} bytes>"
    return None


def moment(nanoseconds: int) -> datetime:
    return EPOCH + nanoseconds // 1000 * _MICROSECOND


def indexed(attributes: Attributes, prefix: str, within: str = "") -> list[dict[str, Any]]:
    """The list that was flattened into `PREFIX0.key`, `PREFIX1.key` and so on.

    A key that starts with `within` is given without it.
    """
    return each_indexed(attributes, (prefix,), within)[0]


def each_indexed(
    attributes: Attributes, prefixes: tuple[str, ...], within: str = ""
) -> list[list[dict[str, Any]]]:
    lists: list[list[dict[str, Any]]] = []
    for layout in _layouts(attributes, prefixes, within):
        items: list[dict[str, Any]] = []
        lists.append(items)
        for keys in layout:
            item = {}
            for name, key in keys:
                item[name] = attributes[key]
            items.append(item)
    return lists


@by_keys
def _layouts(keys: Keys, prefixes: tuple[str, ...], within: str) -> list[list[_Item]]:
    return [_items(keys, prefix, within) for prefix in prefixes]


def _items(keys: Keys, prefix: str, within: str) -> list[_Item]:
    """For each item of a flattened list, its fields' names and the keys that hold them."""
    items: defaultdict[str, _Item] = defaultdict(list)
    for key in keys:
        if key.startswith(prefix):
            index, _, rest = key.removeprefix(prefix).partition(".")
            items[index].append((rest.removeprefix(within), key))
    return [items[i] for i in sorted(sorted(items), key=len) if i.isdecimal()]


def _event(span_id: bytes, event: trace_pb2.Span.Event) -> Event:
    return Event(span_id, event.name, event.time_unix_nano, read_attributes(event.attributes))


def _error(message: str, attributes: Attributes, events: Sequence[Event]) -> str:
    raised: Attributes = next((e.attributes for e in reversed(events) if e.name == "exception"), {})
    kind = as_text(raised.get("exception.type") or attributes.get("error.type") or "")
    said = as_text(raised.get("exception.message") or message)[:_ERROR_LIMIT]
    return ": ".join(filter(None, ["" if said.startswith(kind) else kind, said])) or "error"
