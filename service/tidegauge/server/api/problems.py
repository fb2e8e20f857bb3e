"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from tidegauge.errors import InputError, UnavailableError, explain
from tidegauge.server.api.context import runtime_of
from tidegauge.server.api.rpc import RETRY_SOON, status_reply

MEDIA_TYPE = "application/problem+json"


@dataclass(frozen=True)
class Problem:
    """`code` is stable; `detail` names the cause."""

    title: str
    status: int
    code: str
    detail: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": meaning,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for statuses, meaning in (
        ("4XX", "The request cannot be used; `detail` says why"),
        (503, "The store is busy or down; try again after `Retry-After`"),
    )
}


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: object
) -> JSONResponse:
    printable = detail.encode(errors="replace").decode()
    body = asdict(Problem(HTTPStatus(status).phrase, status, code, printable)) | more
    return JSONResponse(body, status, headers, MEDIA_TYPE)


def error_reply(request: Request, status: int, code: str, detail: str) -> Response:
    """For an error that any path can have, OTLP's among them."""
    if request.scope["path"].startswith(("/v1/", "/api/public/otel/")):
        return status_reply(request.headers.get("content-type", ""), status, detail)
    return problem(status, code, detail)


def _allowed(request: Request) -> str:
    """The router names only the methods of the first route that has the path."""
    methods = [
        method
        for method in ("GET", "POST", "DELETE")
        for route in request.app.routes
        if route.matches({**request.scope, "method": method})[0] is Match.FULL
    ]
    return ", ".join(dict.fromkeys(methods or ["GET"]))  # A static file has no route.


def install(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    async def bad_input(_request: Request, error: InputError) -> JSONResponse:
        return problem(error.status, error.code, str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_request: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, "invalid_request", explain(error.errors()))

    @app.exception_handler(UnavailableError)
    async def unavailable(request: Request, error: UnavailableError) -> JSONResponse:
        runtime_of(request).note_outage(error)
        return problem(503, "unavailable", str(error), RETRY_SOON)

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}: {request.method} {request.scope['path']}"
        headers = {"Allow": _allowed(request)} if error.status_code == 405 else error.headers
        reply = error_reply(request, error.status_code, code, detail)
        reply.headers.update(headers or {})
        return reply

    @app.exception_handler(ClientDisconnect)
    async def hung_up(_request: Request, _error: ClientDisconnect) -> JSONResponse:
        return problem(400, "incomplete_body", "the connection closed before the body ended")

    @app.exception_handler(Exception)
    async def fault(request: Request, _error: Exception) -> Response:
        return error_reply(
            request, 500, "internal_error", "a fault in Tidegauge; its log says where"
        )
