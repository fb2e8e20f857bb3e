"""The pages of revisits, of those who label them, and of the judges that they calibrate."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from tidegauge.api.context import Service
from tidegauge.clock import DAY, HOUR, Window
from tidegauge.errors import ConflictError, InputError, NotFoundError
from tidegauge.files.records import Record
from tidegauge.ingest.rebuild import contents, traces_by_id
from tidegauge.rates.frame import RateQuery
from tidegauge.reports.judges import look_up_judge
from tidegauge.reports.readings import read_series
from tidegauge.revisits import labels
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.invitations import invited
from tidegauge.revisits.reading import Responses
from tidegauge.revisits.results import results
from tidegauge.runtime import Runtime
from tidegauge.shadow import versions
from tidegauge.shadow.reading import sampled
from tidegauge.traces.content import Content
from tidegauge.traces.totals import Scope
from tidegauge.vocabulary import FrameKind
from tidegauge.web.charts import chart
from tidegauge.web.links import url
from tidegauge.web.rendering import PageRoute, page, see

_RESPONDENT = "respondent"

Field = Annotated[str, Form()]

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/revisits")
def revisits_page(request: Request, service: Service) -> Response:
    with service.database.read() as db:
        readings = [Responses.load(db, each).reading() for each in revisits.search(db, 50)]
    return page(request, "revisits", readings=readings, plans=service.settings.plans)


@router.post("/revisits")
def draw(service: Service, plan: Field) -> Response:
    return see(url("/revisits", service.planner.draw_now(plan).id))


@router.get("/revisits/{revisit_id}")
def revisit_page(request: Request, service: Service, revisit_id: str) -> Response:
    with service.database.read() as db:
        revisit = revisits.find(db, revisit_id)
        found, responses = results(db, revisit, service.clock()), Responses.load(db, revisit)
    return page(request, "revisit", revisit=revisit, results=found, responses=responses)


@router.get("/revisits/{revisit_id}/review")
def review(
    request: Request, service: Service, revisit_id: str, labeller: str = "", again: str = ""
) -> Response:
    """`again` is an item that the reviewer has labelled, and wants to see once more."""
    labeller = labeller.strip()
    with service.database.read() as db:
        revisit = revisits.find(db, revisit_id)
        given = labels.load(db, revisit=revisit_id)
        own = [each for some in given.values() for each in labels.by_people(some)]
        own = sorted((each for each in own if each.labeller == labeller), key=lambda each: each.at)
        is_own = any(each.trace_id == again for each in own)
        trace = traces_by_id(db, [again], service.settings).get(again) if is_own else None
    if revisit.respondent != "reviewer":
        raise ConflictError("this revisit asks the requests' own users")
    if labeller and not trace and (found := service.desk.next_for(revisit_id, labeller)):
        trace = found[1]
    return page(
        request,
        "review",
        revisit=revisit,
        labeller=labeller,
        trace=trace,
        content=Content.of(trace) if trace else None,
        done=sum(bool(labels.by_people(some)) for some in given.values()),
        drawn=sum(stratum.drawn for stratum in revisit.strata),
        last=own[-1] if own else None,
    )


@router.post("/revisits/{revisit_id}/review")
def label(
    service: Service,
    revisit_id: str,
    labeller: Field,
    trace_id: Field,
    content: Field,
    answer: Field,
    comment: Field = "",
) -> Response:
    verdict, _, layer = answer.partition(":")
    said = {"verdict": verdict, "layer": layer, "comment": comment, "content": content}
    _label(service, revisit_id, trace_id, labeller, said)
    return see(url(f"/revisits/{revisit_id}/review", labeller=labeller))


@router.get("/respond/{token}")
def invitation(request: Request, service: Service, token: str) -> Response:
    with service.database.read() as db:
        revisit, item = invited(db, token)
        given = labels.load(db, revisit=revisit.id, trace_id=item.trace_id)[item.trace_id]
        content = contents(db, [item.trace_id], service.settings).get(item.trace_id)
    if content is None or service.clock() > revisit.deadline:
        raise NotFoundError("this link has expired")
    exchange = Content(content.input, content.output)  # Never what the app retrieved or was told.
    is_done = bool(labels.by_people(given))
    return page(request, "respond", question=revisit.question, content=exchange, is_done=is_done)


@router.post("/respond/{token}")
def respond(service: Service, token: str, answer: Field) -> Response:
    with service.database.read() as db:
        revisit, item = invited(db, token)
    _label(service, revisit.id, item.trace_id, _RESPONDENT, {"verdict": answer})
    return see(url("/respond", token))


@router.get("/judges")
def judges_page(request: Request, service: Service) -> Response:
    with service.database.read() as db:
        names = [each.judge for each in versions.current(db)]
        judges = [look_up_judge(db, name, None, None, service.clock()) for name in names]
    return page(request, "judges", judges=judges)


@router.get("/judges/{name:path}")
def judge_page(
    request: Request,
    service: Service,
    name: str,
    version: str | None = None,
    environment: str | None = None,
) -> Response:
    now = service.clock()
    with service.database.read() as db:
        judge = look_up_judge(db, name, version, environment, now)
        frame = judge.reading.frame
        where = {"app": frame.app, "environment": frame.environment, "window": DAY}
        query = RateQuery(
            **where, frame=FrameKind.JUDGE, judge=name, judge_version=frame.judge_version
        )
        [of] = versions.search(db, judge=name, version=frame.judge_version)
        sample = sampled(db, of, Scope(frame.app, frame.environment), Window.trailing(DAY, now))
        over_time = chart("pass", read_series(db, query, HOUR, now).points)
    doubted = [each for each in sample if each.verdict == "fail" or each.unscored]
    latest = sorted(doubted, key=lambda each: each.time, reverse=True)[:10]
    return page(request, "judge", judge=judge, chart=over_time, doubted=latest)


def _label(
    service: Runtime, revisit_id: str, trace_id: str, who: str, said: dict[str, str]
) -> None:
    given = said | {"trace_id": trace_id, "labeller": who, "labeller_kind": "human"}
    if rejected := service.desk.label(revisit_id, [Record(1, given, None)]).rejected:
        raise InputError(rejected[0].error)
