"""OTLP over gRPC. Importing gRPC costs time and memory, so only a service that listens does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc
import structlog

from tidegauge.access.keys import KeyScope
from tidegauge.errors import InputError, UnavailableError, UnreadableError
from tidegauge.ingest.refusals import Fault, Refusal
from tidegauge.otlp.encodings import PROTOBUF
from tidegauge.server.api.bodies import BODY_LIMIT
from tidegauge.server.api.exports import LOGS, SPANS, Signal, note_refusal, take_export
from tidegauge.server.api.rpc import code_of
from tidegauge.server.runtime import Runtime
from tidegauge.server.web.guard import check_key, needs_key, secret_in

_SERVICES = {
    "opentelemetry.proto.collector.trace.v1.TraceService": SPANS,
    "opentelemetry.proto.collector.logs.v1.LogsService": LOGS,
}
_OPTIONS = (
    ("grpc.max_receive_message_length", BODY_LIMIT),
    ("grpc.so_reuseport", 0),  # Or two services would share the port, and each get half.
)
_CODES = {code.value[0]: code for code in grpc.StatusCode}

log = structlog.get_logger(__name__)


@asynccontextmanager
async def serving(runtime: Runtime, grace_seconds: float) -> AsyncIterator[None]:
    """On leaving, calls that are under way are finished and committed."""
    server, settings = grpc.aio.server(options=_OPTIONS), runtime.settings
    for name, signal in _SERVICES.items():
        # A stream of one message is the same on the wire, and is not read until the key is checked.
        export: Any = grpc.stream_unary_rpc_method_handler(partial(_export, runtime, signal))
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(name, {"Export": export})]
        )
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    server.add_insecure_port(f"{host}:{settings.grpc_port}")
    await server.start()
    log.info("serving gRPC", address=f"{host}:{settings.grpc_port}")
    try:
        yield
    finally:
        await server.stop(grace_seconds)


async def _export(
    runtime: Runtime,
    signal: Signal,
    _messages: AsyncIterator[bytes],
    call: "grpc.aio.ServicerContext[bytes, bytes]",
) -> bytes:
    metadata: dict[str, Any] = dict(call.invocation_metadata() or ())
    try:
        await _admit(runtime, metadata)
        # Not from `_messages`, which would keep the body in a cycle until the next collection.
        if not isinstance(body := await call.read(), bytes):
            detail = f"the message was cut short, or is over {BODY_LIMIT // 2**20} MiB"
            raise UnreadableError(detail, "incomplete_body")
        return (await take_export(runtime, signal, body, PROTOBUF)).SerializeToString()
    except InputError as error:
        if error.status in (401, 403):
            fault = Fault.of_key(error.status, "authorization" in metadata)
            sender = metadata.get("user-agent", "")
            runtime.refusals.count(Refusal.of(fault, error.status, "grpc", sender))
        else:
            await note_refusal(runtime, signal, error)
        status, detail = error.status, str(error)
    except UnavailableError as error:
        runtime.note_outage(error)
        status, detail = 503, str(error)
    except Exception:
        log.exception("a gRPC call failed")
        status, detail = 500, "a fault in Tidegauge; its log says where"
    return await call.abort(_CODES[code_of(status)], detail)


async def _admit(runtime: Runtime, metadata: dict[str, Any]) -> None:
    await runtime.refresh_keys()
    if needs_key(runtime):
        secret = secret_in(metadata.get("authorization", ""))
        check_key(runtime.keyring.key(secret), KeyScope.INGEST)
