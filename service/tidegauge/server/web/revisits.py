"""The pages of revisits and their results."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.reading import Responses
from tidegauge.revisits.results import results
from tidegauge.revisits.undelivered import undelivered
from tidegauge.server.api.context import Service
from tidegauge.server.web.browsers import may_review, progress_of
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.links import url
from tidegauge.server.web.rendering import page, see

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/revisits")
def revisits_page(request: Request, service: Service) -> Response:
    with service.database.read() as db:
        found = revisits.search(db, 50)
        readings = [Responses.load(db, each).reading() for each in found]
        failed = {each.id: undelivered(db, each, service.settings) for each in found}
        reviews = {
            r.id: progress_of(request, db, r) for r in found if may_review(request, service, r)
        }
    return page(
        request,
        "revisits",
        readings=readings,
        reviews=reviews,
        failed=failed,
        plans=service.settings.plans,
        once=secrets.token_urlsafe(16),
    )


@router.post("/revisits")
def draw(
    service: Service, plan: Annotated[str, Form()], once: Annotated[str, Form()] = ""
) -> Response:
    return see(url("/revisits", service.planner.draw_now(plan, once=once).id))


@router.get("/revisits/{revisit_id}")
def revisit_page(request: Request, service: Service, revisit_id: str) -> Response:
    with service.database.read() as db:
        revisit = revisits.find(db, revisit_id)
        found, responses = results(db, revisit, service.clock()), Responses.load(db, revisit)
        progress = progress_of(request, db, revisit)
        failed = undelivered(db, revisit, service.settings)
    is_reviewer = may_review(request, service, revisit)
    withheld = progress.withheld if is_reviewer else set()
    if withheld and progress.name:  # In a small sample, even a rate gives the verdicts away.
        return page(request, "revisit_blind", revisit=revisit, progress=progress)
    counted = [all_[0] for key, all_ in responses.verdicts.items() if all_ and key not in withheld]
    shown = {"revisit": revisit, "results": found, "counted": counted, "withheld": len(withheld)}
    review = progress if is_reviewer else None
    return page(request, "revisit", **shown, review=review, failed=failed)
