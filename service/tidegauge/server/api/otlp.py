"""OTLP/HTTP. Replies, and errors too, are in the encoding of the request."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from tidegauge.errors import InputError, UnavailableError
from tidegauge.ingest.rejections import Rejected
from tidegauge.otlp import wire
from tidegauge.otlp.arrivals import Arrival, read_export
from tidegauge.otlp.encodings import JSON, PROTOBUF, encode
from tidegauge.server.api.bodies import UnsupportedBodyError, check_json_size, read_body
from tidegauge.server.api.context import runtime_of
from tidegauge.server.api.problems import note_outage
from tidegauge.server.api.rpc import media_type_of, status_reply
from tidegauge.store.writer import SLICE
from tidegauge.traces.packing import Encoding

_SLICE_BYTES = 2**19  # Compressed.
_CONTENT = {JSON: {"schema": {"type": "object"}}, PROTOBUF: {}}
_DOCUMENTED: dict[str, Any] = {
    "openapi_extra": {"requestBody": {"content": _CONTENT}},
    "response_class": Response,
    "responses": {
        200: {"description": "Stored, except what `partial_success` counts", "content": _CONTENT},
        "4XX": {"description": "A `google.rpc.Status`", "content": _CONTENT},
        503: {"description": "Try again after `Retry-After`", "content": _CONTENT},
    },
}

router = APIRouter(prefix="/v1", tags=["otlp"])


class _Signal(NamedTuple):
    kind: str
    encoding: Encoding
    response: Any
    rejected_field: str


_SPANS = _Signal("span", Encoding.SPANS, traces.ExportTraceServiceResponse, "rejected_spans")
_LOGS = _Signal("log", Encoding.LOGS, logs.ExportLogsServiceResponse, "rejected_log_records")


@router.post("/traces", **_DOCUMENTED)
async def export_traces(request: Request) -> Response:
    """Spans, in any order and any batches."""
    return await _export(request, _SPANS)


@router.post("/logs", **_DOCUMENTED)
async def export_logs(request: Request) -> Response:
    """The GenAI conventions' events. Other log records are accepted and not kept."""
    return await _export(request, _LOGS)


async def _export(request: Request, signal: _Signal) -> Response:
    runtime, content_type = runtime_of(request), request.headers.get("content-type", "")
    media_type, now = media_type_of(content_type), runtime.clock()
    try:
        if media_type is None:
            raise UnsupportedBodyError(f"Content-Type must be {PROTOBUF} or {JSON}", "unknown_type")
        body = await read_body(request)
        if media_type == JSON:
            check_json_size(body)
        arrivals, unsound = await runtime.parse_apart(
            read_export, body, media_type, signal.encoding, runtime.settings, now
        )
        results: list[int | InputError] = []
        for some in _slices(arrivals):  # So that other senders get their turn.
            writing = runtime.writer.submit(
                runtime.assembler.record, some, is_under_way=bool(results)
            )
            results += await asyncio.wrap_future(writing)
    except InputError as error:
        await runtime.note(
            signal.kind, 0, 0, [Rejected("", signal.kind, error.code, 1, now, str(error))]
        )
        return status_reply(content_type, error.status, str(error))
    except UnavailableError as error:
        note_outage(request, error)
        return status_reply(content_type, 503, str(error))
    counts: Counter[str] = Counter()
    rejected = [
        Rejected(app, signal.kind, cause, items, now, wire.CAUSES[cause])
        for (app, cause), items in unsound.items()
    ]
    for arrival, result in zip(arrivals, results, strict=True):
        items = len(arrival.ids)
        if isinstance(result, InputError):
            rejected.append(
                Rejected(arrival.service, signal.kind, result.code, items, now, str(result))
            )
        else:
            counts["new"] += result
            counts["seen"] += items - result
    await runtime.note(signal.kind, counts["new"], counts["seen"], rejected)
    reply = signal.response()
    if rejected:
        setattr(reply.partial_success, signal.rejected_field, sum(each.items for each in rejected))
        reply.partial_success.error_message = "; ".join(sorted({r.detail for r in rejected[:5]}))
    return Response(encode(reply, media_type), media_type=media_type)


def _slices(arrivals: list[Arrival]) -> Iterator[list[Arrival]]:
    start = size = 0
    for end, arrival in enumerate(arrivals, 1):
        size += len(arrival.packed)
        if end - start == SLICE or size > _SLICE_BYTES or end == len(arrivals):
            yield arrivals[start:end]
            start, size = end, 0
