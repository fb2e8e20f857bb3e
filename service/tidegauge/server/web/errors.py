"""Errors as pages, for people."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError

from tidegauge.errors import InputError, TooLargeError, UnavailableError, explain
from tidegauge.server.api.problems import error_reply
from tidegauge.server.web.rendering import page

FORM_LIMIT = 2**16


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                is_unbounded = "transfer-encoding" in request.headers
                if is_unbounded or int(request.headers.get("content-length", 0)) > FORM_LIMIT:
                    raise TooLargeError("a form is at most 64 KiB, and states its length")
                return await handle(request)
            except InputError as error:
                status, detail = error.status, str(error)
            except (ValidationError, RequestValidationError) as error:
                status, detail = 422, explain(error.errors())
            except UnavailableError as error:
                status, detail = 503, str(error)
            return page(request, "error", status, title=HTTPStatus(status).phrase, detail=detail)

        return handle_or_explain


async def not_found(request: Request, _error: Exception) -> Response:
    """A person who mistypes an address gets a page, and a program its own kind of error."""
    detail = f"Not Found: {request.method} {request.scope['path']}"
    if "html" in request.headers.get("accept", ""):
        return page(request, "error", 404, title="Not Found", detail=detail)
    return error_reply(request, 404, "not_found", detail)
