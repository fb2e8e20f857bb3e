"""Taking in one OTLP export request, by HTTP or gRPC. The reply follows the commit."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, cast

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from tidegauge.errors import InputError
from tidegauge.ingest.arrivals import Arrival, read_export
from tidegauge.ingest.rejections import Rejected
from tidegauge.otlp import wire
from tidegauge.server.runtime import Runtime
from tidegauge.store.writer import SLICE
from tidegauge.traces.packing import Encoding

_SLICE_BYTES = 2**19  # Compressed.


class Signal(NamedTuple):
    kind: str
    encoding: Encoding
    response: Any
    rejected_field: str


SPANS = Signal("span", Encoding.SPANS, traces.ExportTraceServiceResponse, "rejected_spans")
LOGS = Signal("log", Encoding.LOGS, logs.ExportLogsServiceResponse, "rejected_log_records")


async def take_export(runtime: Runtime, signal: Signal, body: bytes, media_type: str) -> Message:
    """The reply, which counts any items that were rejected. A request refused whole raises."""
    now = runtime.clock()
    read = partial(read_export, body, media_type, signal.encoding, now)
    arrivals, unsound = await runtime.workshop.do(read, len(body))
    results: list[int | InputError] = []
    for some in _slices(arrivals):  # So that other senders get their turn.
        writing = runtime.writer.write(runtime.assembler.record, some, is_under_way=bool(results))
        results += await writing
    new = seen = 0
    rejected = [
        Rejected(app, signal.kind, cause, items, now, wire.CAUSES[cause])
        for (app, cause), items in unsound.items()
    ]
    for arrival, result in zip(arrivals, results, strict=True):
        items = arrival.size
        if isinstance(result, InputError):
            rejected.append(
                Rejected(arrival.service, signal.kind, result.code, items, now, str(result))
            )
        else:
            new, seen = new + result, seen + items - result
    await runtime.note(signal.kind, new, seen, rejected)
    reply: Any = signal.response()
    if rejected:
        setattr(reply.partial_success, signal.rejected_field, sum(each.items for each in rejected))
        reply.partial_success.error_message = "; ".join(sorted({r.detail for r in rejected[:5]}))
    return cast(Message, reply)


async def note_refusal(runtime: Runtime, signal: Signal, error: InputError) -> None:
    refused = Rejected("", signal.kind, error.code, 1, runtime.clock(), str(error))
    await runtime.note(signal.kind, 0, 0, [refused])


def _slices(arrivals: list[Arrival]) -> Iterator[list[Arrival]]:
    start = size = 0
    for end, arrival in enumerate(arrivals, 1):
        size += len(arrival.packed)
        if end - start == SLICE or size > _SLICE_BYTES or end == len(arrivals):
            yield arrivals[start:end]
            start, size = end, 0
