"""Assessing traces and entering them in the ledger, whatever wire format they came in."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import structlog
from prometheus_client import Counter

from tidegauge.attribution.assess import assess
from tidegauge.attribution.gaps import gaps_in
from tidegauge.config import AppSettings, Settings
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.named import attribute_early_scores
from tidegauge.feedback.record import Received, enter_feedback
from tidegauge.ingest import breaches, receipts
from tidegauge.ingest.indexing import said_in
from tidegauge.ingest.repeats import find_repeats
from tidegauge.ledger import text_index
from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.measures import About, Trait
from tidegauge.suites.revisions import with_expectations
from tidegauge.traces.assessment import Assessment
from tidegauge.traces.fields import as_name
from tidegauge.traces.steps import Generation, Selection
from tidegauge.traces.trace import Trace
from tidegauge.traces.usage import Use, sum_of, uses_of

log = structlog.get_logger(__name__)

# The checks run far from any one service's parts, so this counter is the whole process's.
CHECK_CRASHES = Counter(
    "tidegauge_check_crashes",
    "Checks that raised an exception, and so left their layer unverified.",
    ["check"],
    registry=None,
)


def enter(ledger: Ledger, traces: Sequence[Trace], settings: Settings, now: datetime) -> None:
    new = {t.id for t in traces if t.suite and ledger.get(t.id).state is not State.ASSESSED}
    traces = with_expectations(ledger.connection, traces, new)
    first_receipts = receipts.register(ledger.connection, traces)
    repeats = find_repeats(
        ledger.connection, [t for t in traces if ledger.get(t.id).repeat is None]
    )
    for trace in traces:
        app, before = settings.app(trace.app), ledger.get(trace.id)
        try:
            assessment = assess(trace, app, first_receipts.get(trace.id))
        except Exception:  # A fault of ours must cost neither the batch, nor the count.
            log.exception("could not check a trace", trace_id=trace.id)
            assessment = replace(
                assess(Trace(app=trace.app, error=trace.error), app), crashed=("all",)
            )
        for check in assessment.crashed:
            CHECK_CRASHES.labels(check).inc()
        entry = _entry(before, trace, assessment, app, repeats.get(trace.id, before.repeat))
        ledger.put(_with_usage(entry, _priced(trace, before, settings)))
    said = {trace.id: [each.text for each in said_in(trace)] for trace in traces}
    text_index.queue(ledger.connection, said, now)
    breaches.queue(ledger.connection, (ledger.get(trace.id) for trace in traces))
    ratings = {t.id: names for t in traces if (names := settings.app(t.app).feedback_scores)}
    attribute_early_scores(ledger, ratings)
    enter_feedback(ledger, [Received(score, now) for t in traces for score in _model_verdicts(t)])


def _entry(
    before: Entry, trace: Trace, assessment: Assessment, app: AppSettings, repeat: bool | None
) -> Entry:
    return Entry(
        id=trace.id,
        state=State.ASSESSED,
        app=trace.app,
        environment=trace.environment,
        time=trace.time,
        version=trace.version or "",
        segment=trace.segment or "",
        user=trace.user or "",
        session=trace.session or "",
        suite=trace.suite or "",
        run=trace.run or "",
        case=trace.case or (_case_from_input(trace) if trace.suite else ""),
        suite_size=trace.suite_size,
        weight=1 / (trace.sample_rate or app.sample_rate or 1),
        latency_ms=trace.latency_ms,
        input_tokens=trace.input_tokens,
        output_tokens=trace.output_tokens,
        pattern=assessment.pattern,
        basis=assessment.basis,
        phrase=assessment.phrase,
        findings=assessment.findings or None,
        traits=tuple(_traits(trace, assessment, app)),
        satisfied=before.satisfied,
        rated_at=before.rated_at,
        scores=before.scores,
        spans=before.spans,
        repeat=repeat,
    )


def _priced(trace: Trace, before: Entry, settings: Settings) -> tuple[Use, ...]:
    """A cost is fixed when it is first known, so a later change of prices rewrites no history."""
    uses = uses_of(trace, settings.prices)
    if not before.uses:
        return uses
    fixed = {use._replace(cost=None): use for use in before.uses if use.cost is not None}
    return tuple(fixed.get(use._replace(cost=None), use) for use in uses)


def _with_usage(entry: Entry, uses: tuple[Use, ...]) -> Entry:
    unpriced = sum(use.is_unpriced for use in uses)
    return entry._replace(
        uses=uses or None, cost=sum_of(use.cost for use in uses), unpriced_calls=unpriced
    )


def _case_from_input(trace: Trace) -> str:
    return "input-" + hashlib.blake2b((trace.input or "").encode(), digest_size=6).hexdigest()


def _traits(trace: Trace, assessment: Assessment, app: AppSettings) -> Iterator[Trait]:
    """How the request was served and measured: what to look at when a rate moves."""
    yield Trait(About.CHECKS, (assessment.checks,))
    if trace.sample_rate or app.sample_rate:
        source = (trace.sampled_by or "trace") if trace.sample_rate else "settings"
        yield Trait(About.WEIGHT, (source,))
    if gaps := tuple(gaps_in(trace, assessment)):
        yield Trait(About.GAPS, gaps)
    if trace.prompt_version:
        yield Trait(About.PROMPT, (trace.prompt_version,))
    if models := [s.model for s in trace.steps if isinstance(s, Generation) and s.model]:
        yield Trait(About.MODEL, (as_name(models[-1]),))
    offered = (step.options for step in trace.steps if isinstance(step, Selection) and step.options)
    if options := next(offered, None):
        yield Trait(About.TOOLS, (_abridged(", ".join(sorted(options))),))


def _abridged(text: str) -> str:
    """Short enough for a key, yet different for different texts."""
    if len(text) <= 100:
        return as_name(text)
    return as_name(f"{text[:90]}… #{hashlib.blake2b(text.encode(), digest_size=3).hexdigest()}")


def _model_verdicts(trace: Trace) -> list[Feedback]:
    """A step's verdict that a model gave is a score, and decides nothing about its layer."""
    passed: dict[str, bool] = {}
    for step in trace.steps:
        if step.status and step.checked_by == "model":
            passed[step.layer] = passed.get(step.layer, True) and step.status == "pass"
    return [
        Feedback(trace_id=trace.id, value=value, source="model", name=str(name), time=trace.time)
        for name, value in passed.items()
    ]
