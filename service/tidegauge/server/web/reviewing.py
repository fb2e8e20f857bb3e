"""The page on which a reviewer labels one item after another."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import TypeAdapter

from tidegauge.errors import ConflictError, InputError
from tidegauge.files.records import Record
from tidegauge.ingest.rebuild import traces_by_id
from tidegauge.revisits import reviewers
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.labels import SECOND_OPINION
from tidegauge.revisits.progress import Progress
from tidegauge.revisits.reviewers import NameTakenError, person
from tidegauge.revisits.revisit import Revisit
from tidegauge.server.api.context import Service
from tidegauge.server.web.browsers import Browser
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.links import url
from tidegauge.server.web.rendering import page, see
from tidegauge.traces import fields
from tidegauge.traces.content import Content

_NAME: TypeAdapter[str] = TypeAdapter(fields.Name)

Field = Annotated[str, Form()]

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/revisits/{revisit_id}/review")
def review(
    request: Request,
    service: Service,
    revisit_id: str,
    labeller: str | None = None,
    again: str = "",
    mine: bool = False,
    second: bool = False,
) -> Response:
    """`again` is an item that the reviewer has labelled, and wants to see once more.

    `mine` confirms a name that has labels from no browser. `second` tells of a late label.
    """
    browser = Browser.of(request)
    with service.database.read() as db:
        revisit = revisits.find(db, revisit_id)
        usual = reviewers.name_of(db, revisit_id, browser.id)
        name = usual if labeller is None else labeller.strip() and _NAME.validate_python(labeller)
        is_owned = person(name) in reviewers.browsers(db, revisit_id)
        earlier = 0 if is_owned else len(Progress.load(db, revisit_id, name).own)
    if revisit.respondent != "reviewer":
        raise ConflictError("this revisit asks the requests' own users")
    asking = {"revisit": revisit, "name": usual, "taken": None, "earlier": 0, "unsaved": {}}
    if not name:
        reply = page(request, "reviewer", **asking)
    elif earlier and browser.id and not mine:
        reply = page(request, "reviewer", **asking | {"name": name, "earlier": earlier})
    else:
        try:
            service.labelling.take_name(revisit_id, name, browser.id)
            reply = _item_page(request, service, revisit, name, again, second=second)
        except NameTakenError:
            reply = page(request, "reviewer", **asking | {"taken": name})
    return browser.remembered(request, reply)


@router.post("/revisits/{revisit_id}/review")
def label(
    request: Request,
    service: Service,
    revisit_id: str,
    labeller: Field,
    trace_id: Field,
    content: Field,
    answer: Field,
    comment: Field = "",
) -> Response:
    browser, name = Browser.of(request), _NAME.validate_python(labeller)
    said = {"trace_id": trace_id, "content": content, "comment": comment}
    try:
        service.labelling.take_name(revisit_id, name, browser.id)
    except NameTakenError:
        with service.database.read() as db:
            revisit = revisits.find(db, revisit_id)
        asking = {"revisit": revisit, "name": "", "taken": name, "earlier": 0}
        return page(request, "reviewer", 409, **asking, unsaved=said | {"answer": answer})
    verdict, _, layer = answer.partition(":")
    given = said | {"verdict": verdict, "layer": layer, "labeller": name, "labeller_kind": "human"}
    intake = service.labelling.label(revisit_id, [Record(1, given, None)])
    if intake.rejected:
        raise InputError(f"your label was not saved: {intake.rejected[0].error}")
    second = 1 if SECOND_OPINION in intake.warnings else None
    reply = see(url(f"/revisits/{revisit_id}/review", labeller=name, second=second))
    return browser.remembered(request, reply) if browser.id else reply


def _item_page(
    request: Request, service: Service, revisit: Revisit, name: str, again: str, *, second: bool
) -> Response:
    with service.database.read() as db:
        progress = Progress.load(db, revisit.id, name)
        before = next((each for each in progress.own if each.trace_id == again), None)
        trace = traces_by_id(db, [again], service.settings).get(again) if before else None
    if trace is None:
        before, found = None, service.labelling.next_for(revisit.id, name)
        trace = found[1] if found else None
        with service.database.read() as db:  # Holds may have lapsed, and one was taken.
            progress = Progress.load(db, revisit.id, name)
    return page(
        request,
        "review",
        revisit=revisit,
        labeller=name,
        trace=trace,
        content=Content.of(trace) if trace else None,
        own=progress.own,
        left=progress.left if trace else 0,
        before=before,
        second=second,
    )
