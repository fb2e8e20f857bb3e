"""OTLP/HTTP. Replies, and errors too, are in the encoding of the request."""

from typing import Any

from fastapi import APIRouter, Request, Response

from tidegauge.errors import InputError, UnavailableError
from tidegauge.otlp.encodings import JSON, PROTOBUF, encode
from tidegauge.server.api.bodies import UnsupportedBodyError, check_json_size, read_body
from tidegauge.server.api.context import runtime_of
from tidegauge.server.api.exports import LOGS, SPANS, Signal, note_refusal, take_export
from tidegauge.server.api.rpc import media_type_of, status_reply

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


@router.post("/traces", **_DOCUMENTED)
async def export_traces(request: Request) -> Response:
    """Spans, in any order and any batches."""
    return await _export(request, SPANS)


@router.post("/logs", **_DOCUMENTED)
async def export_logs(request: Request) -> Response:
    """The GenAI conventions' events. Other log records are accepted and not kept."""
    return await _export(request, LOGS)


async def _export(request: Request, signal: Signal) -> Response:
    runtime, content_type = runtime_of(request), request.headers.get("content-type", "")
    media_type = media_type_of(content_type)
    try:
        if media_type is None:
            raise UnsupportedBodyError(f"Content-Type must be {PROTOBUF} or {JSON}", "unknown_type")
        body = await read_body(request)
        if media_type == JSON:
            check_json_size(body)
        reply = await take_export(runtime, signal, body, media_type)
    except InputError as error:
        await note_refusal(runtime, signal, error)
        return status_reply(content_type, error.status, str(error))
    except UnavailableError as error:
        runtime.note_outage(error)
        return status_reply(content_type, 503, str(error))
    return Response(encode(reply, media_type), media_type=media_type)
