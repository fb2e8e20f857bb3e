"""The page on which a reviewer labels one item after another."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy import Connection

from tidegauge.errors import ConflictError, InputError
from tidegauge.files.records import Record
from tidegauge.ingest.rebuild import contents, traces_by_id
from tidegauge.revisits import reviewers
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.labels import SECOND_OPINION, refuse_if_closed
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
from tidegauge.traces.intake import Rejection
from tidegauge.traces.trace import Trace
from tidegauge.views.lines import Line, Speaker
from tidegauge.views.prompts import load_prompts
from tidegauge.views.transcript import transcribe

_LISTED = 50

Field = Annotated[str, Form()]

router = APIRouter(route_class=PageRoute, include_in_schema=False)


class _Reviewer(BaseModel):
    labeller: fields.Name


@dataclass(frozen=True)
class _Place:
    """Where a reviewer is: the item to see again, and how many of their labels not to list."""

    again: str = ""
    skip: int = 0
    told: str | None = None  # What became of their last label, if it was not simply saved.
    typed: dict[str, str] | None = None  # That label, if it was not saved at all.


@router.get("/revisits/{revisit_id}/review")
def review(
    request: Request,
    service: Service,
    revisit_id: str,
    labeller: str | None = None,
    again: str = "",
    mine: bool = False,
    second: bool = False,
    skip: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """`again` is an item that the reviewer has labelled, and wants to see once more.

    `mine` confirms a name that has labels from no browser. `second` tells of a late label.
    """
    browser = Browser.of(request)
    with service.database.read() as db:
        revisit = revisits.find(db, revisit_id)
        usual = reviewers.name_of(db, revisit_id, browser.id)
        name = usual if labeller is None else labeller.strip() and _name(labeller)
        is_owned = person(name) in reviewers.browsers(db, revisit_id)
        earlier = 0 if is_owned else len(Progress.load(db, revisit_id, name).own)
    if revisit.respondent != "reviewer":
        raise ConflictError("this revisit asks the requests' own users, so staff do not review it")
    refuse_if_closed(revisit, service.clock())
    asking = {"revisit": revisit, "name": usual, "taken": None, "earlier": 0, "unsaved": {}}
    if not name:
        reply = page(request, "reviewer", **asking)
    elif earlier and browser.id and not mine:
        reply = page(request, "reviewer", **asking | {"name": name, "earlier": earlier})
    else:
        try:
            service.labelling.take_name(revisit_id, name, browser.id)
            place = _Place(again, skip, "second" if second else None)
            reply = _item_page(request, service, revisit, name, place)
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
    browser, name = Browser.of(request), _name(labeller)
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
        return _not_saved(request, service, revisit_id, given, intake.rejected[0])
    second = 1 if SECOND_OPINION in intake.warnings else None
    reply = see(url(f"/revisits/{revisit_id}/review", labeller=name, second=second))
    return browser.remembered(request, reply) if browser.id else reply


def _name(typed: str) -> str:
    return _Reviewer(labeller=typed).labeller


def _not_saved(
    request: Request, service: Service, revisit_id: str, given: dict[str, str], why: Rejection
) -> Response:
    """The same item again if it has only changed, and else the next."""
    with service.database.read() as db:
        revisit = revisits.find(db, revisit_id)
        is_gone = not traces_by_id(db, [given["trace_id"]], service.settings)
    if why.code not in ("not_drawn", "changed_content"):
        raise InputError(why.error)
    told = "gone" if is_gone or why.code == "not_drawn" else "changed"
    place = _Place(again=given["trace_id"], told=told, typed=given)
    return _item_page(request, service, revisit, given["labeller"], place)


def _item_page(
    request: Request, service: Service, revisit: Revisit, name: str, place: _Place
) -> Response:
    with service.database.read() as db:
        progress = Progress.load(db, revisit.id, name)
        before = next((each for each in progress.own if each.trace_id == place.again), None)
        trace = (
            traces_by_id(db, [place.again], service.settings).get(place.again) if before else None
        )
    if trace is None:
        found = service.labelling.next_for(revisit.id, name)
        trace = found[1] if found else None
    with service.database.read() as db:  # Holds may have lapsed, and one was taken.
        progress = Progress.load(db, revisit.id, name)
        listed = list(enumerate(progress.own, 1))[::-1][place.skip : place.skip + _LISTED]
        asked = contents(db, [each.trace_id for _, each in listed], service.settings)
        turns = _earlier_turns(db, trace) if trace else []
    comment = before.comment if before else None
    if place.typed and trace and trace.id == place.again:
        comment = place.typed["comment"]
    return page(
        request,
        "review",
        409 if place.typed else 200,
        revisit=revisit,
        labeller=name,
        trace=trace,
        content=Content.of(trace) if trace else None,
        turns=turns,
        progress=progress,
        before=before,
        comment=comment,
        told=place.told or ("lost" if place.again and not before else None),
        listed=listed,
        asked=asked,
        skip=place.skip,
        step=_LISTED,
    )


def _earlier_turns(db: Connection, trace: Trace) -> list[Line]:
    """Without them, nobody can judge the answer to "Yes, go ahead"."""
    transcript = transcribe(trace, load_prompts(db, [trace])[trace.id], ())
    before = transcript.lines[: transcript.lines.index(transcript.question)]
    return [e for e in before if e.text and e.speaker in (Speaker.USER, Speaker.ASSISTANT)]
