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
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from tidegauge.clock import EPOCH, SECOND
from tidegauge.errors import TooLargeError
from tidegauge.otlp.evaluations import Evaluation, evaluations_in, evaluations_on
from tidegauge.otlp.spans import Event, Service, Span, read_attributes, read_span, read_value
from tidegauge.traces.fields import CLOCK_SKEW
from tidegauge.traces.packing import Encoding

ID_SIZE = 8
ITEM_LIMIT = 100_000
_COPY_LIMIT = 64 * 2**20
CAUSES = {
    "invalid_id": "a trace id must be 16 bytes and a span id 8, not all zero (in JSON, hex)",
    "no_time": "a span has no start or end time",
    "future_time": "a span ends in the future; check the sender's clock",
    "unreadable": "a span or log record has a field of the wrong type, or out of its range",
}
Rejections = Counter[tuple[str, str]]  # Spans or log records, by service and cause.


class Piece(Struct):
    """What one request held of one trace. Each item has an id of `ID_SIZE` bytes."""

    trace_id: str
    encoding: Encoding
    service: Service
    parts: list[bytes] = field(default_factory=list)  # Joined, they make one request.
    spans: dict[bytes, Span] = field(default_factory=dict)
    logs: dict[bytes, Event] = field(default_factory=dict)
    evaluations: list[Evaluation] = field(default_factory=list)
    copied: int = 0  # Bytes of resources and scopes, which other traces may have too.

    @property
    def payload(self) -> bytes:
        return b"".join(self.parts)

    def keep(self, source: "_Source", items: list[bytes]) -> None:
        """Add serialised spans or log records to the payload. Both signals number fields alike."""
        self.copied += len(source.resource) + len(source.scope)
        fields = [source.scope]
        for item in items:
            fields += _head(2, len(item)), item
        scoped = b"".join(fields)
        head = _head(2, len(scoped))
        size = len(source.resource) + len(head) + len(scoped)
        self.parts += _head(1, size), source.resource, head, scoped


class _Source(Struct):
    """Where some items came from. Its resource and scope are serialised, each as a first field."""

    service: Service
    resource: bytes
    scope: bytes


_Sent = list[tuple[_Source, list[Any]]]  # A trace's items, as protobuf has them.


def split_spans(
    request: ExportTraceServiceRequest, now: datetime | None, rejected: Rejections
) -> Iterator[Piece]:
    """A trace's spans are read only when its piece is taken, so few need be in memory at once."""
    _check_count(len(scope.spans) for each in request.resource_spans for scope in each.scope_spans)
    latest = (now + CLOCK_SKEW - EPOCH) // SECOND * 10**9 if now else 2**64
    for trace_id, sent in _by_trace(_spans_by_source(request)):
        piece, has_id = None, _is_id(trace_id, 16)
        for source, raws in sent:
            sound = []
            for raw in raws:
                span = read_span(raw, source.service)
                if cause := _fault(span, latest) if has_id else "invalid_id":
                    rejected[source.service.name, cause] += 1
                    continue
                piece = piece or Piece(trace_id.hex(), Encoding.SPANS, source.service)
                piece.spans.setdefault(span.id, span)
                piece.evaluations += evaluations_on(span, piece.trace_id, raw)
                sound.append(raw.SerializeToString())
            if piece and sound:
                piece.keep(source, sound)
        if piece:
            yield piece


def split_logs(
    request: ExportLogsServiceRequest, now: datetime | None, rejected: Rejections
) -> Iterator[Piece]:
    _check_count(len(s.log_records) for each in request.resource_logs for s in each.scope_logs)
    for trace_id, sent in _by_trace(_events_by_source(request)):
        if not _is_id(trace_id, 16):
            yield from _tied_to_responses(sent, rejected)
            continue
        piece = Piece(trace_id.hex(), Encoding.LOGS, sent[0][0].service)
        for source, records in sent:
            for event in map(_event, records):
                piece.logs.setdefault(_identity(event), event)
                piece.evaluations += evaluations_in([event], piece.trace_id)
            piece.keep(source, [record.SerializeToString() for record in records])
        yield piece


def _tied_to_responses(sent: _Sent, rejected: Rejections) -> Iterator[Piece]:
    """Of events that name no trace, only an evaluation that names a response is of use."""
    for source, records in sent:
        piece = Piece("", Encoding.LOGS, source.service)
        for event in map(_event, records):
            if tied := [each for each in evaluations_in([event], "") if each.response_id]:
                piece.evaluations += tied
            else:
                rejected[source.service.name, "invalid_id"] += 1
        if piece.evaluations:
            yield piece


Split = Callable[[Any, datetime | None, Rejections], Iterator[Piece]]
SIGNALS: dict[Encoding, tuple[type[Message], Split]] = {
    Encoding.SPANS: (ExportTraceServiceRequest, split_spans),
    Encoding.LOGS: (ExportLogsServiceRequest, split_logs),
}


def reopen(encoding: Encoding, payload: bytes) -> Sequence[Piece]:
    """The piece that was stored as this payload."""
    kind, split = SIGNALS[encoding]
    return list(split(kind.FromString(payload), None, Counter()))


def within_copy_limit(pieces: Iterable[Piece]) -> Iterator[Piece]:
    copied = 0
    for piece in pieces:
        if (copied := copied + piece.copied) > _COPY_LIMIT:
            detail = "the resource and scope, kept once for each trace, come to over 64 MiB"
            raise TooLargeError(f"{detail}; shorten their attributes", "body_too_large")
        yield piece


def _spans_by_source(request: ExportTraceServiceRequest) -> Iterator[tuple[_Source, list[Any]]]:
    for each in request.resource_spans:
        service, resource = _resource(each.resource)
        for scope in each.scope_spans:
            tracer = _first(scope.scope.SerializeToString())
            yield _Source(service, resource, tracer), scope.spans[:]


def _events_by_source(request: ExportLogsServiceRequest) -> Iterator[tuple[_Source, list[Any]]]:
    """Only the GenAI conventions' events: an app's other logs say nothing of a layer."""
    for each in request.resource_logs:
        records = (record for scope in each.scope_logs for record in scope.log_records)
        events = [record for record in records if _name_of(record).startswith("gen_ai.")]
        yield _Source(*_resource(each.resource), _first(b"")), events


def _resource(resource: Resource) -> tuple[Service, bytes]:
    return Service.of(read_attributes(resource.attributes)), _first(resource.SerializeToString())


def _by_trace(sources: Iterable[tuple[_Source, list[Any]]]) -> Iterator[tuple[bytes, _Sent]]:
    """In the order in which the traces first appear. Each is let go of once it is taken."""
    traces: defaultdict[bytes, _Sent] = defaultdict(list)
    for source, items in sources:
        own = defaultdict(list)
        for item in items:
            own[item.trace_id].append(item)
        for trace_id, some in own.items():
            traces[trace_id].append((source, some))
    return ((trace_id, traces.pop(trace_id)) for trace_id in list(traces))


def _check_count(sizes: Iterable[int]) -> None:
    if sum(sizes) > ITEM_LIMIT:
        detail = f"a request holds at most {ITEM_LIMIT} spans or log records; send smaller batches"
        raise TooLargeError(detail, "too_many_items")


def _first(message: bytes) -> bytes:
    return _head(1, len(message)) + message


@lru_cache(maxsize=2**12)
def _head(number: int, size: int) -> bytes:
    """What makes a message a field of another. Building the outer one would copy every value."""
    head = [number << 3 | 2]
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size])


def _fault(span: Span, latest: int) -> str | None:
    if not _is_id(span.id, ID_SIZE):
        return "invalid_id"
    if not span.end:
        return "no_time"
    return "future_time" if span.end > latest else None


def _is_id(value: bytes, size: int) -> bool:
    return len(value) == size and any(value)


def _name_of(record: LogRecord) -> str:
    return record.event_name or str(read_attributes(record.attributes).get("event.name", ""))


def _event(record: LogRecord) -> Event:
    name, attributes = _name_of(record), read_attributes(record.attributes)
    time = record.time_unix_nano or record.observed_time_unix_nano
    return Event(record.span_id, name, time, attributes, read_value(record.body))


def _identity(event: Event) -> bytes:
    """Log records have no ids, so one that is sent again is known by what it says."""
    return hashlib.blake2b(repr(event).encode(), digest_size=ID_SIZE).digest()
