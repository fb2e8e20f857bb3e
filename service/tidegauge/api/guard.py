"""What is checked before any route: that a foreign web page is not reaching a local service."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tidegauge.api.problems import problem
from tidegauge.config import Settings


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._local_only = app, is_loopback(settings.host) and not settings.no_auth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        # A page whose name was rebound to 127.0.0.1 has the same origin, but a foreign host.
        if self._local_only and not is_loopback(_hostname(host)):
            return problem(403, "foreign_host", "this service answers only to a loopback name")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return problem(
                403, "foreign_origin", "pages of other origins may not call this service"
            )
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            return problem(400, "invalid_url", "the URL contains a NUL character")
        return None


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
