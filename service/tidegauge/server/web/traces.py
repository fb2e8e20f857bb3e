"""The page of one trace."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from tidegauge.attribution.allowance import ExhaustedError
from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.signs.overlap import Texts
from tidegauge.config import Settings
from tidegauge.errors import NotFoundError
from tidegauge.ledger.tombstones import Erased
from tidegauge.server.api.context import Service
from tidegauge.server.web.browsers import withheld_revisits
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.reading import LINES_A_PAGE, Reading
from tidegauge.server.web.rendering import page
from tidegauge.server.web.sessions import session_url
from tidegauge.server.web.timeline import timeline
from tidegauge.traces.wanted import Wanted
from tidegauge.views.lines import Line
from tidegauge.views.prompts import load_prompts
from tidegauge.views.sessions import place_of
from tidegauge.views.trace_view import TraceView, look_up
from tidegauge.views.transcript import transcribe
from tidegauge.vocabulary import Reason, Status

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/traces/{trace_id:path}")
def trace_page(
    request: Request,
    service: Service,
    trace_id: str,
    steps: int | None = None,
    line: int | None = None,
    q: Annotated[str, Query(max_length=1000)] = "",
) -> Response:
    """It opens at the line or step asked for, else at the search's match, else at the failure."""
    with service.database.read() as db:
        trace = _look_up(db, trace_id, service.settings)
        prompts, place = load_prompts(db, [trace])[trace.id], place_of(db, trace)
    layer = trace.layers[trace.first_failure] if trace.first_failure else None
    failures = [f for f in layer.findings if f.reason.status is Status.FAIL] if layer else []
    failed_at = min((each.step for each in failures if each.step is not None), default=None)
    findings = [finding for layer in trace.layers.values() for finding in layer.findings]
    evidence = Evidence(trace, service.settings.app(trace.app), trace.outcome, {})
    # A search for an id has nothing to mark.
    is_id = not {trace.id, trace.session, trace.user}.isdisjoint(Wanted.parse(q).names)
    q = "" if is_id else q.strip()
    transcript = transcribe(trace, prompts, findings)
    reading = Reading(transcript, findings, evidence, q)
    matching = reading.matching()
    step = failed_at if steps is None and not matching else steps
    if line is None:
        line = next(iter(matching), 0) if step is None else reading.place_of(max(step, 0))
    start = reading.start_for(line)
    shown = {at for each in reading.excerpt(start) if isinstance(each, Line) for at in each.indexes}
    return page(
        request,
        "trace",
        trace=trace,
        withheld=withheld_revisits(request, service, trace.labels),
        failures=failures,
        failed_at=failed_at,
        signs=[finding for finding in findings if finding.reason.is_sign],
        reading=reading,
        lacking=_lacking(evidence),
        timeline=[bar for bar in timeline(trace) if bar.step_index in shown],
        shown_steps=shown,
        start=start,
        a_page=LINES_A_PAGE,
        q=q or None,
        matching=matching,
        place=place,
        session_url=session_url,
    )


def _look_up(db: Connection, trace_id: str, settings: Settings) -> TraceView:
    try:
        return look_up(db, trace_id, settings)
    except NotFoundError:
        if Erased(db).among("trace", [trace_id]):
            raise NotFoundError(f"the trace {trace_id!r} was erased", "trace_erased") from None
        raise


def _lacking(evidence: Evidence) -> list[str]:
    is_on = evidence.checks_for(Reason.UNGROUNDED) and not evidence.trace.suite
    try:
        return Texts(evidence).lacking_sentences() if is_on else []
    except ExhaustedError:
        return []
