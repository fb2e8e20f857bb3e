"""Export requests, split by trace. A trace's piece is itself a request, and is stored as that."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from google.protobuf.message import Message
from msgspec import Struct, field
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans

from tidegauge.clock import EPOCH, SECOND
from tidegauge.errors import TooLargeError
from tidegauge.otlp.evaluations import Evaluation, evaluations_in, evaluations_on
from tidegauge.otlp.spans import Event, Service, Span, read_attributes, read_span, read_value
from tidegauge.traces.fields import CLOCK_SKEW
from tidegauge.traces.packing import Encoding

ID_SIZE = 8
_HELD_AT_ONCE = 2_000
ITEM_LIMIT = 100_000
_COPY_LIMIT = 64 * 2**20
CAUSES = {
    "invalid_id": "a trace id must be 16 bytes and a span id 8, not all zero (in JSON, hex)",
    "no_time": "a span has no start or end time",
    "future_time": "a span ends in the future; check the sender's clock",
    "unreadable": "a span or log record has a field of the wrong type, or out of its range",
}


class Piece(Struct):
    """What one request held of one trace. Each item has an id of `ID_SIZE` bytes."""

    trace_id: str
    encoding: Encoding
    service: Service
    parts: list[bytes] = field(default_factory=list)  # Joined, they make one request.
    spans: dict[bytes, Span] = field(default_factory=dict)
    logs: dict[bytes, Event] = field(default_factory=dict)
    evaluations: list[Evaluation] = field(default_factory=list)

    @property
    def payload(self) -> bytes:
        return b"".join(self.parts)


class Export(Struct):
    pieces: dict[bytes, Piece] = field(default_factory=dict)
    rejected: Counter[tuple[str, str]] = field(default_factory=Counter)  # By service and cause.
    set_aside: Callable[[Piece], None] | None = None  # Takes the pieces of a huge request.
    _copied: int = 0

    def make_room(self) -> None:
        if self.set_aside and len(self.pieces) >= _HELD_AT_ONCE:
            for piece in self.pieces.values():
                self.set_aside(piece)
            self.pieces.clear()

    def piece(self, trace_id: bytes, encoding: Encoding, service: Service) -> Piece:
        if trace_id not in self.pieces:
            self.pieces[trace_id] = Piece(trace_id.hex(), encoding, service)
        return self.pieces[trace_id]

    def keep(self, trace_id: bytes, resource: bytes, scope: bytes, items: list[bytes]) -> None:
        """Add serialised spans or log records to a payload. Both signals number fields alike."""
        self._copied += len(resource) + len(scope)
        if self._copied > _COPY_LIMIT:
            detail = "the resource and scope, kept once for each trace, come to over 64 MiB"
            raise TooLargeError(f"{detail}; shorten their attributes", "body_too_large")
        fields = [_head(1, len(scope)), scope]
        for item in items:
            fields += _head(2, len(item)), item
        scoped = b"".join(fields)
        inner = _head(1, len(resource)), resource, _head(2, len(scoped)), scoped
        self.pieces[trace_id].parts += _head(1, sum(map(len, inner))), *inner


def split_spans(request: ExportTraceServiceRequest, now: datetime | None, export: Export) -> Export:
    _check_count(len(scope.spans) for each in request.resource_spans for scope in each.scope_spans)
    latest = (now + CLOCK_SKEW - EPOCH) // SECOND * 10**9 if now else 2**64
    for resource in request.resource_spans:
        service = Service.of(read_attributes(resource.resource.attributes))
        origin = resource.resource.SerializeToString()
        for tracer, some in _in_slices(resource.scope_spans):
            sound: defaultdict[bytes, list[tuple[Any, Span]]] = defaultdict(list)
            for raw in some:
                trace_id, span = raw.trace_id, read_span(raw, service)
                if cause := _fault(trace_id, span, latest):
                    export.rejected[service.name, cause] += 1
                else:
                    sound[trace_id].append((raw, span))
            for trace_id, spans in sound.items():
                piece = export.piece(trace_id, Encoding.SPANS, service)
                for raw, span in spans:
                    piece.spans.setdefault(span.id, span)
                    piece.evaluations += evaluations_on(span, piece.trace_id, raw)
                export.keep(trace_id, origin, tracer, [raw.SerializeToString() for raw, _ in spans])
            export.make_room()
    return export


def _in_slices(scopes: Iterable[ScopeSpans]) -> Iterator[tuple[bytes, Sequence[Any]]]:
    """Each scope, serialised, with so many of its spans at a time."""
    for scope in scopes:
        tracer = scope.scope.SerializeToString()
        for start in range(0, len(scope.spans), _HELD_AT_ONCE):
            yield tracer, scope.spans[start : start + _HELD_AT_ONCE]


def split_logs(request: ExportLogsServiceRequest, now: datetime | None, export: Export) -> Export:
    """Only the GenAI conventions' events are kept: an app's other logs say nothing of a layer."""
    _check_count(len(s.log_records) for each in request.resource_logs for s in each.scope_logs)
    for resource in request.resource_logs:
        service = Service.of(read_attributes(resource.resource.attributes))
        sound: defaultdict[bytes, list[bytes]] = defaultdict(list)
        for record in (record for scope in resource.scope_logs for record in scope.log_records):
            event = _event(record)
            if not event.name.startswith("gen_ai."):
                continue
            if not _is_id(record.trace_id, 16):
                if tied := [each for each in evaluations_in([event], "") if each.response_id]:
                    export.piece(b"", Encoding.LOGS, service).evaluations += tied
                else:
                    export.rejected[service.name, "invalid_id"] += 1
                continue
            piece = export.piece(record.trace_id, Encoding.LOGS, service)
            piece.logs.setdefault(_identity(event), event)
            piece.evaluations += evaluations_in([event], piece.trace_id)
            sound[record.trace_id].append(record.SerializeToString())
        for trace_id, records in sound.items():
            export.keep(trace_id, resource.resource.SerializeToString(), b"", records)
    return export


SIGNALS: dict[Encoding, tuple[type[Message], Callable[[Any, datetime | None, Export], Export]]] = {
    Encoding.SPANS: (ExportTraceServiceRequest, split_spans),
    Encoding.LOGS: (ExportLogsServiceRequest, split_logs),
}


def reopen(encoding: Encoding, payload: bytes) -> Sequence[Piece]:
    """The piece that was stored as this payload."""
    kind, split = SIGNALS[encoding]
    return list(split(kind.FromString(payload), None, Export()).pieces.values())


def _check_count(sizes: Iterable[int]) -> None:
    if sum(sizes) > ITEM_LIMIT:
        detail = f"a request holds at most {ITEM_LIMIT} spans or log records; send smaller batches"
        raise TooLargeError(detail, "too_many_items")


@lru_cache(maxsize=2**12)
def _head(number: int, size: int) -> bytes:
    """What makes a message a field of another. Building the outer one would copy every value."""
    head = [number << 3 | 2]
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size])


def _fault(trace_id: bytes, span: Span, latest: int) -> str | None:
    if not (_is_id(trace_id, 16) and _is_id(span.id, ID_SIZE)):
        return "invalid_id"
    if not span.end:
        return "no_time"
    return "future_time" if span.end > latest else None


def _is_id(value: bytes, size: int) -> bool:
    return len(value) == size and any(value)


def _event(record: LogRecord) -> Event:
    attributes = read_attributes(record.attributes)
    name = record.event_name or str(attributes.get("event.name", ""))
    time = record.time_unix_nano or record.observed_time_unix_nano
    return Event(record.span_id, name, time, attributes, read_value(record.body))


def _identity(event: Event) -> bytes:
    """Log records have no ids, so one that is sent again is known by what it says."""
    return hashlib.blake2b(repr(event).encode(), digest_size=ID_SIZE).digest()
