"""Errors as pages, for people: a plain sentence, and a way back."""

import re
from collections.abc import Awaitable, Callable, Collection, Coroutine
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import urlencode, urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from tidegauge.errors import InputError, TooLargeError, UnavailableError
from tidegauge.server.web import sentences
from tidegauge.server.web.rendering import page

FORM_LIMIT = 2**16
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

_FOR_PROGRAMS = re.compile(r"/(api/|v1/|metrics$|healthz$|readyz$|openapi\.json$)")
_LISTS = ("traces", "alerts", "revisits", "judges")
_SUBJECT = ("app", "suite", "trace")  # Without these, a page is of something else.
_EXPECTED = (InputError, ValidationError, RequestValidationError, UnavailableError)

_Handler = Callable[[Request, Exception], Awaitable[Response]]


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                is_unbounded = "transfer-encoding" in request.headers
                if is_unbounded or int(request.headers.get("content-length", 0)) > FORM_LIMIT:
                    raise TooLargeError("a form holds at most 64 KiB: go back, and shorten it")
                return await handle(request)
            except _EXPECTED as error:
                return error_page(request, error)

        return handle_or_explain


def install(app: FastAPI) -> None:
    """Call it after the API's handlers are installed: programs still get their replies."""

    def or_page(handle: _Handler) -> _Handler:
        async def reply_to(request: Request, error: Exception) -> Response:
            reply = await handle(request, error)
            if not is_person(request):
                return reply
            shown = error_page(request, error)
            shown.status_code = reply.status_code
            shown.headers.update({k: v for k, v in reply.headers.items() if "content-" not in k})
            return shown

        return reply_to

    for kind in (InputError, RequestValidationError, UnavailableError, HTTPException, Exception):
        app.add_exception_handler(kind, or_page(cast("_Handler", app.exception_handlers[kind])))


def is_person(request: Request) -> bool:
    """Pages link to the API for downloads. There, only a browser that followed a link is one."""
    headers = request.headers
    is_followed = (
        headers.get("sec-fetch-mode") == "navigate" or "upgrade-insecure-requests" in headers
    )
    is_page = not _FOR_PROGRAMS.match(request.scope["path"])
    return "html" in headers.get("accept", "") and (is_page or is_followed)


def error_page(request: Request, error: Exception) -> Response:
    status, sentence = explained(error)
    faults = error.errors() if isinstance(error, ValidationError | RequestValidationError) else ()
    blamed = {str(part) for fault in faults for part in fault["loc"]}
    is_respondent = request.scope["path"].startswith("/respond/")
    return page(
        request,
        "error",
        status,
        title=sentences.title_of(status),
        sentence=sentence,
        address=request.scope["path"] if isinstance(error, HTTPException) else None,
        ways=_to_question(request, status) if is_respondent else _ways(request, status, blamed),
    )


def explained(error: Exception) -> tuple[int, str]:
    """Its status, and a sentence for a person."""
    if isinstance(error, ValidationError | RequestValidationError):
        return 422, sentences.of_faults(error.errors())
    if isinstance(error, InputError):
        return error.status, sentences.of_message(str(error), error.code)
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return error.status_code, sentences.of_message("this could not be answered", code)
    if isinstance(error, UnavailableError):
        return 503, sentences.of_message("", "unavailable")
    return 500, sentences.of_message("", "internal_error")


def address_of(request: Request, without: Collection[str] = ()) -> str:
    kept = [pair for pair in request.query_params.multi_items() if pair[0] not in without]
    return f"{request.scope['raw_path'].decode('latin-1')}?{urlencode(kept)}".rstrip("?")


def came_from(request: Request) -> str:
    """The page of ours that led here, or an empty address."""
    _, _, rest = request.headers.get("referer", "").partition("://")
    host, _, path = rest.partition("/")
    public = urlsplit(str(request.app.state.runtime.settings.public_url or "")).netloc
    is_ours = host and host in (request.headers.get("host"), public)
    return f"/{path}" if is_ours and OWN_PATH.fullmatch(f"/{path}") else ""


def _ways(request: Request, status: int, blamed: set[str]) -> dict[str, str]:
    """The words of each link by its address, the likeliest first."""
    here, asked, ways = address_of(request), set(request.query_params), []
    if request.method == "GET" and status >= 500:
        ways.append((here, "Try again"))
    elif request.method == "GET" and status == 422:
        dropped = blamed & asked or asked - set(_SUBJECT)
        if dropped and not blamed & set(_SUBJECT):
            ways.append((address_of(request, dropped), "Reset the filter"))
    if (before := came_from(request)) != here or request.method != "GET":
        ways.append((before, "Go back"))
    if (section := request.scope["path"].removeprefix("/").partition("/")[0]) in _LISTS:
        ways.append((f"/{section}", f"All {section}"))
    found: dict[str, str] = {}
    for address, words in (*ways, ("/", "Overview")):
        if OWN_PATH.fullmatch(address):
            found.setdefault(address, words)
    return found


def _to_question(request: Request, status: int) -> dict[str, str]:
    """A respondent has no key, so the only page for them is their own, while it works."""
    may_work = status >= 500 or (request.method != "GET" and status not in (404, 409))
    return {address_of(request): "Back to the question"} if may_work else {}
