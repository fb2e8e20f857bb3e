"""Templates, which escape everything, and the route that turns errors into pages."""

import json
import re
from collections.abc import Callable, Coroutine, Iterable, Iterator
from datetime import datetime
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import ValidationError

from tidegauge import __version__, wording
from tidegauge.access.keys import KeyScope
from tidegauge.clock import DAY, HOUR, MINUTE
from tidegauge.errors import InputError, TooLargeError, UnavailableError, explain
from tidegauge.server.api.problems import error_reply
from tidegauge.server.web import links
from tidegauge.vocabulary import Layer, Outcome, Sign, Status

HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
FORM_LIMIT = 2**16
_TEXT_LIMIT = 20_000


def page(request: Request, template: str, status: int = 200, /, **shown: object) -> Response:
    state = request.app.state
    around = {"request": request, "now": state.runtime.clock(), "notice": state.notice}
    html = _templates.get_template(f"{template}.html").render(around | shown)
    return HTMLResponse(html.replace("\0", "\ufffd"), status, HEADERS)


def see(address: str) -> Response:
    return RedirectResponse(address, HTTPStatus.SEE_OTHER)


def given(request: Request, *keep_blank: str) -> dict[str, str]:
    """The query, less the fields that a form sent empty."""
    return {key: value for key, value in request.query_params.items() if value or key in keep_blank}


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


def _may_edit(request: Request) -> bool:
    """Whether this visitor may change a suite."""
    return request.state.key is None or bool(request.state.key.scope.allows(KeyScope.REVIEW))


def _shown(value: object) -> str:
    """Text as it is, structure as indented JSON, and neither past a length that a page can bear."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    rest = len(text) - _TEXT_LIMIT
    return text if rest <= 0 else f"{text[:_TEXT_LIMIT]}… and {rest:,} more characters"


def _marked(text: str, wanted: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is one of the wanted figures or quotes."""
    either = "|".join(map(re.escape, sorted(filter(None, wanted), key=len, reverse=True)))
    pieces = re.split(rf"(?<![\d.])({either})(?!\d)", text) if either else [text]
    return ((piece, index % 2 == 1) for index, piece in enumerate(pieces))


def _ago(time: datetime, now: datetime) -> str:
    length = now - time
    for unit, name, least in ((DAY, "d", 2), (HOUR, "h", 2), (MINUTE, "min", 1)):
        if length >= least * unit:
            return f"{length // unit} {name} ago"
    return "just now"


def _words(name: object) -> str:
    return str(name).replace("end_to_end", "end-to-end").replace("_", " ")


_templates = Environment(
    loader=PackageLoader("tidegauge.server.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    name: getattr(wording, name)
    for name in (
        "percent",
        "span",
        "counts",
        "in_full",
        "moment",
        "amount",
        "rate_title",
        "kappa",
        "period",
        "points",
        "dollars",
        "milliseconds",
    )
} | {"shown": _shown, "marked": _marked, "ago": _ago, "words": _words}
_templates.globals |= {
    "url": links.url,
    "app_url": links.app_url,
    "traces_url": links.traces_url,
    "may_edit": _may_edit,
    "Layer": list(Layer),
    "Sign": list(Sign),
    "Status": list(Status),
    "Outcome": list(Outcome),
    "DASH": wording.DASH,
    "release": __version__,
}
