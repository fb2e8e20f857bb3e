"""The page of a session."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, PositiveInt

from tidegauge.attribution.evidence import Evidence
from tidegauge.config import Settings
from tidegauge.ledger.sessions import Session
from tidegauge.server.api.context import Service
from tidegauge.server.web.addresses import filters_in
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.links import url
from tidegauge.server.web.reading import Reading
from tidegauge.server.web.rendering import page
from tidegauge.views import sessions
from tidegauge.views.sessions import Exchange

router = APIRouter(route_class=PageRoute, include_in_schema=False)


class _Paging(BaseModel):
    page: PositiveInt = 1


def session_url(session: Session, number: int = 1) -> str:
    """The page that has the session's request of this number."""
    at = sessions.page_of(number)
    query = {"app": session.app, "environment": session.environment, "page": at if at > 1 else None}
    return url("/sessions", session.id, **query)


@router.get("/sessions/{session_id:path}")
def session_page(request: Request, service: Service, session_id: str) -> Response:
    asked = filters_in(request, ("app", "environment", "page"))
    app = asked.get("app")
    with service.database.read() as db:
        found = sessions.candidates(db, session_id)
        session = sessions.choose(list(found), session_id, app, asked.get("environment"))
        if session is None:
            choices = {each: totals for each, totals in found.items() if app in (None, each.app)}
            return page(
                request, "sessions", id=session_id, choices=choices, session_url=session_url
            )
        pages = sessions.page_of(found[session].requests)
        at = min(_Paging.model_validate(asked).page, pages)
        exchanges = sessions.exchanges(db, session, at, service.settings)
    return page(
        request,
        "session",
        session=session,
        totals=found.pop(session),
        others=found,
        exchanges=[(each, _reading(each, service.settings)) for each in exchanges],
        users=list(dict.fromkeys(each.entry.user for each in exchanges if each.entry.user)),
        session_url=session_url,
    )


def _reading(exchange: Exchange, settings: Settings) -> Reading | None:
    entry, trace = exchange.entry, exchange.trace
    if trace is None or exchange.transcript is None:
        return None
    evidence = Evidence(trace, settings.app(entry.app), entry.pattern.outcome, {})
    return Reading(exchange.transcript, entry.findings or (), evidence)
