"""Noticing the posts that were turned away unread, whichever part of the service did so."""

from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tidegauge.access.keys import KeyScope
from tidegauge.ingest.refusals import Fault, Refusal
from tidegauge.server.replies import OneWriteProtocol
from tidegauge.server.runtime import Runtime
from tidegauge.server.web.guard import needed

_REFUSED = (401, 403, 404, 405, 415)
_HTTP2_PREFACE = b"PRI * HTTP/2.0"


class RefusalWatch:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app, self._runtime = app, runtime

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST":
            send = partial(self._send, scope, send)
        await self._app(scope, receive, send)

    async def _send(self, scope: Scope, send: Send, message: Message) -> None:
        if (status := message.get("status", 0)) in _REFUSED:
            request = Request(scope)
            if fault := _fault(request, status, self._runtime.keyring.is_locked):
                sender = request.headers.get("user-agent", "")
                self._runtime.refusals.count(Refusal.of(fault, status, scope["path"], sender))
        await send(message)


def _fault(request: Request, status: int, has_keys: bool) -> Fault | None:
    """None for a post that was not meant for ingest, such as a form's."""
    headers = request.headers
    if headers.get("content-type", "").startswith("application/grpc"):
        return Fault.GRPC
    if needed("POST", request.scope["path"]) is not KeyScope.INGEST:
        # A wrong path is refused for its key first, but no key would mend it.
        matches = (route.matches(request.scope)[0] for route in request.app.routes)
        return None if Match.FULL in matches else Fault.WRONG_PATH
    if status == 403 and (not has_keys or "origin" in headers):
        return Fault.FOREIGN_SOURCE
    if status in (401, 403):
        return Fault.of_key(status, "authorization" in headers)
    return Fault.WRONG_TYPE if status == 415 else Fault.WRONG_PATH


def noticing_grpc(runtime: Runtime) -> Any:
    """Uvicorn's protocol. It answers HTTP/2, which gRPC speaks, before any middleware could."""

    class Protocol(OneWriteProtocol):
        def data_received(self, data: bytes) -> None:
            if data.startswith(_HTTP2_PREFACE):
                runtime.refusals.count(Refusal.of(Fault.GRPC, 400, "", ""))
            super().data_received(data)

    return Protocol
