"""The page on which a user answers about their own request. It needs no key."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from tidegauge.config.section import Lowered
from tidegauge.ingest.witnessed import witnessed
from tidegauge.ledger import search
from tidegauge.revisits import labels
from tidegauge.revisits.invitations import GoneError, invited, refuse_if_dead
from tidegauge.server.api.context import Service
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.links import url
from tidegauge.server.web.rendering import page, see

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/respond/{token}")
def invitation(request: Request, service: Service, token: str) -> Response:
    with service.database.read() as db:
        revisit, item = invited(db, token)
        refuse_if_dead(revisit, item, service.clock())
        plan = service.settings.plans.get(revisit.plan)
        inferred = plan is not None and plan.respondent_sees == "inferred"
        content = witnessed(db, item.trace_id, service.settings, inferred=inferred)
        if content is None:
            raise GoneError
        if labels.users_answer(db, revisit, item):
            return page(request, "responded", is_refused=False)
        time = search.find(db, item.trace_id).time
    shown = {"question": revisit.question, "app": revisit.app, "time": time, "content": content}
    return page(request, "respond", **shown)


@router.post("/respond/{token}")
def respond(
    request: Request,
    service: Service,
    token: str,
    answer: Annotated[labels.Verdict, Lowered, Form()],
) -> Response:
    with service.database.read() as db:
        revisit, item = invited(db, token)
    if service.labelling.answer(revisit, item, answer):
        return see(url("/respond", token))
    return page(request, "responded", 409, is_refused=True)
