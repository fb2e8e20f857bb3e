"""Drawing revisits, labelling their items, and what they found."""

import io
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict
from starlette.concurrency import run_in_threadpool

from tidegauge.revisits import revisit as revisits
from tidegauge.revisits import spreadsheets
from tidegauge.revisits.invitations import Invitation, invitations
from tidegauge.revisits.results import Results, results
from tidegauge.revisits.revisit import Revisit
from tidegauge.server.api.bodies import JsonRoute, read_body
from tidegauge.server.api.context import Service
from tidegauge.server.api.intake import intake_reply, records_in
from tidegauge.server.api.openapi import LABEL_BODY, SHEET_BODY, SHEET_REPLY
from tidegauge.traces.content import Content
from tidegauge.traces.fields import Name, Time
from tidegauge.traces.intake import Intake

router = APIRouter(prefix="/api/v1", tags=["revisits"], route_class=JsonRoute)


class Period(BaseModel):
    model_config = ConfigDict(extra="forbid")

    start: Time | None = None
    end: Time | None = None


class Reviewer(BaseModel):
    labeller: Name


@dataclass(frozen=True)
class DrawnItem:
    trace_id: str
    stratum: str
    probability: float
    sample_rate: float


@dataclass(frozen=True, kw_only=True)
class Drawn(Revisit):
    items: list[DrawnItem]


@dataclass(frozen=True)
class Revisits:
    revisits: list[Revisit]


@dataclass(frozen=True)
class Invitations:
    invitations: list[Invitation]


@dataclass(frozen=True)
class Assignment:
    """Both are null when no item is left for this reviewer."""

    trace_id: str | None
    content: Content | None


@router.post("/plans/{plan}/revisits", status_code=201)
def draw_revisit(service: Service, plan: str, period: Period | None = None) -> Drawn:
    """Draw with a fresh seed, over the plan's window or the one given."""
    period = period or Period()
    return get_revisit(service, service.planner.draw_now(plan, period.start, period.end).id)


@router.get("/revisits")
def list_revisits(
    service: Service,
    app: str | None = None,
    plan: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Revisits:
    """The latest first."""
    with service.database.read() as connection:
        return Revisits(revisits.search(connection, limit, app=app, plan=plan))


@router.get("/revisits/{revisit_id}")
def get_revisit(service: Service, revisit_id: str) -> Drawn:
    """The frozen frame, and the items in the queue's random order."""
    with service.database.read() as connection:
        revisit, items = (
            revisits.find(connection, revisit_id),
            revisits.items_of(connection, revisit_id),
        )
    drawn = [DrawnItem(i.trace_id, i.stratum, i.probability, i.sample_rate) for i in items]
    return Drawn(**vars(revisit), items=drawn)


@router.get("/revisits/{revisit_id}/results")
def get_results(service: Service, revisit_id: str) -> Results:
    """The estimates, beside what the checks and the feedback say of the same window."""
    with service.database.read() as connection:
        return results(connection, revisits.find(connection, revisit_id), service.clock())


@router.get("/revisits/{revisit_id}/invitations")
def get_invitations(service: Service, revisit_id: str) -> Invitations:
    """For a revisit of users, the link of each."""
    with service.database.read() as connection:
        revisit = revisits.find(connection, revisit_id)
        return Invitations(invitations(connection, revisit, service.settings))


@router.post("/revisits/{revisit_id}/next")
def next_item(service: Service, revisit_id: str, reviewer: Reviewer) -> Assignment:
    """The item that this reviewer has open, or else the next in the queue."""
    found = service.labelling.next_for(revisit_id, reviewer.labeller)
    return Assignment(found[0].trace_id, Content.of(found[1])) if found else Assignment(None, None)


@router.post("/revisits/{revisit_id}/labels", response_model=Intake, openapi_extra=LABEL_BODY)
async def post_labels(service: Service, revisit_id: str, request: Request) -> Response:
    """Only people's labels count, and only on drawn items. 422 if every label was rejected."""
    body = await read_body(request)
    return intake_reply(
        await run_in_threadpool(lambda: service.labelling.label(revisit_id, records_in(body)))
    )


@router.get("/revisits/{revisit_id}/sheet", response_class=Response, responses=SHEET_REPLY)
def get_sheet(service: Service, revisit_id: str) -> Response:
    """The items as CSV, with empty columns for a reviewer to fill in."""
    with service.database.read() as connection:
        revisit = revisits.find(connection, revisit_id)
        sheet = spreadsheets.export_sheet(connection, revisit, service.settings)
    saved_as = {"content-disposition": f'attachment; filename="revisit-{revisit.id}.csv"'}
    return Response(sheet, headers=saved_as, media_type="text/csv")


@router.post("/revisits/{revisit_id}/sheet", response_model=Intake, openapi_extra=SHEET_BODY)
async def post_sheet(
    service: Service,
    revisit_id: str,
    request: Request,
    labeller: str | None = None,
    labeller_kind: Literal["human", "model"] | None = None,
) -> Response:
    """The filled-in CSV. The parameters stand for cells that are empty."""
    stream = io.BytesIO(await read_body(request))
    label = service.labelling.label_from_sheet
    return intake_reply(await run_in_threadpool(label, revisit_id, stream, labeller, labeller_kind))
