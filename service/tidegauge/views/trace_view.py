"""A trace as people look it up: what was sent, with its assessment beside it."""

from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.feedback.model import Feedback, Score
from tidegauge.feedback.record import load_feedback
from tidegauge.ingest.rebuild import rebuild
from tidegauge.judges.shadow.judgements import ShadowScore, of_trace
from tidegauge.ledger import search
from tidegauge.ledger.entry import Entry
from tidegauge.revisits import labels
from tidegauge.revisits.labels import Label
from tidegauge.suites.revisions import with_expectations
from tidegauge.traces.assessment import AnyReason, Basis, Finding
from tidegauge.traces.trace import Expected, Trace
from tidegauge.views.matches import Match
from tidegauge.views.suites import earlier_turns
from tidegauge.vocabulary import Layer, Outcome, Status


@dataclass(frozen=True)
class LayerView:
    status: Status
    reasons: list[AnyReason]
    findings: list[Finding]
    owner: str | None


@dataclass(frozen=True, kw_only=True)
class TraceSummary:
    id: str
    app: str
    environment: str
    time: datetime | None
    version: str | None
    segment: str | None
    user: str | None
    session: str | None
    suite: str | None
    run: str | None
    case: str | None
    latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    outcome: Outcome
    first_failure: Layer | None
    layers: dict[Layer, LayerView]
    satisfied: bool | None
    match: Match | None = None  # Why a search found it.


@dataclass(kw_only=True)
class TraceView(Trace):
    """The native fields, and beside them what the checks made of them."""

    outcome: Outcome
    content_expired: bool
    outcome_basis: Basis
    outcome_phrase: str | None
    first_failure: Layer | None
    layers: dict[Layer, LayerView]
    checks: str | None
    weight: float
    cost: float | None
    unpriced_calls: int | None
    feedback: list[Score | Feedback]
    labels: list[Label]
    shadow_scores: list[ShadowScore]


def summarise(entry: Entry, settings: Settings, match: Match | None = None) -> TraceSummary:
    return TraceSummary(
        **_names(entry),
        time=entry.time,
        latency_ms=entry.latency_ms,
        input_tokens=entry.input_tokens,
        output_tokens=entry.output_tokens,
        outcome=entry.pattern.outcome,
        first_failure=entry.pattern.first_failure,
        layers=_layers(entry, settings),
        satisfied=entry.satisfied,
        match=match,
    )


def look_up(connection: Connection, trace_id: str, settings: Settings) -> TraceView:
    entry = search.find(connection, trace_id)
    kept = rebuild(connection, [entry], settings).get(entry.id)
    counts = {
        name: getattr(entry, name)
        for name in ("time", "latency_ms", "input_tokens", "output_tokens")
    }
    [trace] = with_expectations(connection, [kept or Trace(**_names(entry), **counts)])
    sent = {field.name: getattr(trace, field.name) for field in fields(Trace)}
    costs = {use.step: use.cost for use in entry.uses or () if use.cost is not None}
    sent["steps"] = tuple(replace(s, cost=costs.get(i, s.cost)) for i, s in enumerate(trace.steps))
    sent["outcome"] = entry.pattern.outcome
    received = load_feedback(connection, [entry.id])[entry.id]
    return TraceView(
        **sent,
        content_expired=kept is None,
        outcome_basis=entry.basis,
        outcome_phrase=entry.phrase,
        first_failure=entry.pattern.first_failure,
        layers=_layers(entry, settings),
        checks=entry.checks,
        weight=entry.weight,
        cost=entry.cost,
        unpriced_calls=entry.unpriced_calls,
        feedback=[each.feedback.model_copy(update={"time": each.time}) for each in received],
        labels=[
            each for each in labels.load(connection, trace_id=trace_id)[trace_id] if each.verdict
        ],
        shadow_scores=of_trace(connection, trace_id),
    )


def as_case(trace: TraceView, suite: str) -> dict[str, Any]:
    """What was asked, and no more of what happened than a note: a run supplies the rest."""
    expected = trace.expected or Expected(Outcome.ANSWERED)
    reasons = trace.layers[trace.first_failure].reasons if trace.first_failure else []
    seen = {"trace": trace.id, "first_failure": trace.first_failure, "reasons": reasons}
    return {
        "app": trace.app,
        "environment": trace.environment,
        "suite": suite,
        "case": trace.case or trace.id,
        "segment": trace.segment,
        "as_of": trace.day,
        "input": trace.input,
        **({"messages": turns} if (turns := earlier_turns(trace)) else {}),
        "expected": asdict(expected),
        "attributes": {"exported_from": seen | {"output": trace.output}},
    }


def _names(entry: Entry) -> dict[str, Any]:
    optional = ("version", "segment", "user", "session", "suite", "run", "case")
    return {name: getattr(entry, name) or None for name in ("id", "app", "environment", *optional)}


def _layers(entry: Entry, settings: Settings) -> dict[Layer, LayerView]:
    owners = settings.app(entry.app).owners
    return {
        layer: LayerView(
            entry.pattern.status(layer),
            entry.reasons(layer),
            [finding for finding in entry.findings or () if finding.layer is layer],
            owners.get(layer),
        )
        for layer in Layer
    }
