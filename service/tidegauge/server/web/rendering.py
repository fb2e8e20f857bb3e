"""Templates, which escape everything."""

import json
from datetime import datetime
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from tidegauge import __version__, wording
from tidegauge.clock import DAY, HOUR, MINUTE
from tidegauge.server.web import judge_links, links
from tidegauge.server.web.addresses import mistyped
from tidegauge.server.web.scopes import may
from tidegauge.vocabulary import Layer, Outcome, Sign, Status

HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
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


def _shown(value: object) -> str:
    """Text as it is, structure as indented JSON, and neither past a length that a page can bear."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    rest = len(text) - _TEXT_LIMIT
    return text if rest <= 0 else f"{text[:_TEXT_LIMIT]}… and {rest:,} more characters"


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
        "is_weighted",
        "moment",
        "amount",
        "rate_title",
        "kappa",
        "period",
        "points",
        "dollars",
        "milliseconds",
    )
} | {"shown": _shown, "ago": _ago, "words": _words}
_templates.globals |= {
    "url": links.url,
    "fixed_period": links.fixed_period,
    "mistyped": mistyped,
    "app_url": links.app_url,
    "traces_url": links.traces_url,
    "sample_url": judge_links.sample_url,
    "record_url": judge_links.record_url,
    "may": may,
    "Layer": list(Layer),
    "Sign": list(Sign),
    "Status": list(Status),
    "Outcome": list(Outcome),
    "DASH": wording.DASH,
    "WEIGHTS": wording.WEIGHTS,
    "release": __version__,
}
