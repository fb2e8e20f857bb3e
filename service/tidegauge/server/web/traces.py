"""The page of one trace."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from tidegauge.attribution.allowance import ExhaustedError
from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.signs.overlap import Texts
from tidegauge.clock import HOUR
from tidegauge.ingest.rebuild import contents
from tidegauge.ledger import search
from tidegauge.ledger.entry import Entry
from tidegauge.server.api.context import Service
from tidegauge.server.web.browsers import withheld_revisits
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.rendering import page
from tidegauge.server.web.timeline import timeline
from tidegauge.traces.assessment import Finding
from tidegauge.traces.content import Content
from tidegauge.traces.steps import Retrieval, Step
from tidegauge.views.trace_view import TraceView, look_up
from tidegauge.vocabulary import Reason, Status

STEPS_A_PAGE = 100
_SESSION_WITHIN = 3 * HOUR
_QUOTING = (Reason.UNSUPPORTED_FIGURE, Reason.MISQUOTE)

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@dataclass(frozen=True)
class ShownStep:
    """`arrived` says, for each document, whether the model was given it."""

    index: int
    step: Step
    findings: list[Finding]
    arrived: list[bool | None]

    @property
    def failed(self) -> bool:
        return any(finding.reason.status is Status.FAIL for finding in self.findings)

    @property
    def marks(self) -> list[str]:
        return [m for f in self.findings if f.reason in _QUOTING for m in f.evidence.split(", ")]


@router.get("/traces/{trace_id:path}")
def trace_page(
    request: Request, service: Service, trace_id: str, steps: int | None = None
) -> Response:
    with service.database.read() as db:
        trace = look_up(db, trace_id, service.settings)
        turns = _session(db, trace, service.clock())
        said = contents(db, [entry.id for entry in turns], service.settings)
    layer = trace.layers[trace.first_failure] if trace.first_failure else None
    failures = [f for f in layer.findings if f.reason.status is Status.FAIL] if layer else []
    at = min((failure.step for failure in failures if failure.step is not None), default=None)
    start = max(steps if steps is not None else at or 0, 0) // STEPS_A_PAGE * STEPS_A_PAGE
    findings = [finding for layer in trace.layers.values() for finding in layer.findings]
    evidence = Evidence(trace, service.settings.app(trace.app), trace.outcome, {})
    return page(
        request,
        "trace",
        trace=trace,
        withheld=withheld_revisits(request, service, trace.labels),
        failures=failures,
        failed_at=at,
        content=Content.of(trace),
        signs=[finding for finding in findings if finding.reason.is_sign],
        steps=_steps(evidence, findings, start),
        lacking=_lacking(evidence),
        timeline=[bar for bar in timeline(trace) if 0 <= bar.step_index - start < STEPS_A_PAGE],
        start=start,
        a_page=STEPS_A_PAGE,
        turns=turns,
        contents=said,
    )


def _lacking(evidence: Evidence) -> list[str]:
    is_on = evidence.checks_for(Reason.UNGROUNDED) and not evidence.trace.suite
    try:
        return Texts(evidence).lacking_sentences() if is_on else []
    except ExhaustedError:
        return []


def _arrived(evidence: Evidence, step: Step) -> list[bool | None]:
    documents = step.documents or () if isinstance(step, Retrieval) else ()
    known: list[bool | None] = []
    with suppress(ExhaustedError):
        known.extend(map(evidence.arrived, documents))
    return known + [None] * (len(documents) - len(known))


def _steps(evidence: Evidence, findings: list[Finding], start: int) -> list[ShownStep]:
    return [
        ShownStep(
            index,
            step,
            [finding for finding in findings if finding.step == index],
            _arrived(evidence, step),
        )
        for index, step in enumerate(evidence.trace.steps[start : start + STEPS_A_PAGE], start)
    ]


def _session(db: Connection, trace: TraceView, now: datetime) -> list[Entry]:
    if not trace.session:
        return []
    start, end = trace.time - _SESSION_WITHIN, trace.time + _SESSION_WITHIN
    wanted = search.TraceFilter(
        app=trace.app, environment=trace.environment, session=trace.session, start=start, end=end
    )
    return search.page(db, wanted, now, 30)[0][::-1]
