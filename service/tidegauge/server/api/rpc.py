"""Errors as OTLP has them: a `google.rpc.Status`, in the encoding of the request."""

from fastapi import Response
from google.rpc import code_pb2, status_pb2

from tidegauge.otlp.encodings import JSON, PROTOBUF, encode

RETRY_SOON = {"Retry-After": "1"}
_MEDIA_TYPES = {PROTOBUF: PROTOBUF, "application/protobuf": PROTOBUF, JSON: JSON}
_RPC_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.NOT_FOUND,
    405: code_pb2.UNIMPLEMENTED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    500: code_pb2.INTERNAL,
    503: code_pb2.UNAVAILABLE,
}


def status_reply(content_type: str, status: int, detail: str) -> Response:
    media_type = media_type_of(content_type) or JSON
    message = status_pb2.Status(
        code=code_of(status), message=detail.encode(errors="replace").decode()
    )
    headers = RETRY_SOON if status == 503 else None
    return Response(encode(message, media_type), status, headers, media_type)


def code_of(status: int) -> int:
    """The gRPC code that means what this HTTP status does."""
    return int(_RPC_CODES.get(status, code_pb2.INVALID_ARGUMENT))


def media_type_of(content_type: str) -> str | None:
    return _MEDIA_TYPES.get(content_type.partition(";")[0].strip().lower())
