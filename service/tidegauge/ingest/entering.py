"""Entering traces in the ledger, whatever wire format they came in."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime

from prometheus_client import Counter

from tidegauge.config import AppSettings, Settings
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.named import attribute_early_scores
from tidegauge.feedback.record import Received, enter_feedback
from tidegauge.ingest import breaches, receipts
from tidegauge.ingest.checking import Checked, check
from tidegauge.ingest.repeats import find_repeats
from tidegauge.ledger import text_index
from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.ledger import Ledger
from tidegauge.suites.revisions import with_expectations
from tidegauge.traces.trace import Trace
from tidegauge.traces.usage import Use, sum_of

# The checks run far from any one service's parts, so this counter is the whole process's.
CHECK_CRASHES = Counter(
    "tidegauge_check_crashes",
    "Checks that raised an exception, and so left their layer unverified.",
    ["check"],
    registry=None,
)


def enter(
    ledger: Ledger,
    traces: Sequence[Trace],
    settings: Settings,
    now: datetime,
    ahead: Mapping[str, Checked | None] = {},
) -> None:
    """Those that were not checked `ahead` are checked here."""
    connection, before = ledger.connection, {trace.id: ledger.get(trace.id) for trace in traces}
    new = {t.id for t in traces if t.suite and before[t.id].state is not State.ASSESSED}
    traces = with_expectations(connection, traces, new)
    first_receipts = receipts.register(connection, traces)
    pairs = [(t, ahead.get(t.id) or check(t, settings, first_receipts.get(t.id))) for t in traces]
    repeats = find_repeats(
        connection, [(t, c.asked) for t, c in pairs if before[t.id].repeat is None]
    )
    for trace, checked in pairs:
        for name in checked.assessment.crashed:
            CHECK_CRASHES.labels(name).inc()
        old = before[trace.id]
        repeat = repeats.get(trace.id, old.repeat)
        ledger.put(_entry(old, trace, checked, settings.app(trace.app), repeat))
    text_index.queue(connection, {trace.id: checked.said for trace, checked in pairs}, now)
    breaches.queue(connection, map(ledger.get, before))
    ratings = {t.id: names for t in traces if (names := settings.app(t.app).feedback_scores)}
    attribute_early_scores(ledger, ratings)
    scores = [
        Feedback(trace_id=trace.id, value=passed, source="model", name=name, time=trace.time)
        for trace, checked in pairs
        for name, passed in checked.verdicts.items()
    ]
    enter_feedback(ledger, [Received(score, now) for score in scores])


def _entry(
    before: Entry, trace: Trace, checked: Checked, app: AppSettings, repeat: bool | None
) -> Entry:
    assessment, uses = checked.assessment, _at_first_prices(checked.uses, before)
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
        traits=checked.traits,
        satisfied=before.satisfied,
        rated_at=before.rated_at,
        scores=before.scores,
        spans=before.spans,
        repeat=repeat,
        cost=sum_of([use.cost for use in uses]),
        unpriced_calls=sum([use.is_unpriced for use in uses]),
        uses=uses or None,
    )


def _at_first_prices(uses: tuple[Use, ...], before: Entry) -> tuple[Use, ...]:
    """A cost is fixed when it is first known, so a later change of prices rewrites no history."""
    if not before.uses:
        return uses
    fixed = {use._replace(cost=None): use for use in before.uses if use.cost is not None}
    return tuple(fixed.get(use._replace(cost=None), use) for use in uses)


def _case_from_input(trace: Trace) -> str:
    return "input-" + hashlib.blake2b((trace.input or "").encode(), digest_size=6).hexdigest()
