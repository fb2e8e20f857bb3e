"""All that the ledger needs of a trace's content. It takes no database, so a worker can do it."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import structlog

from tidegauge.attribution.assess import assess
from tidegauge.attribution.evidence import Receipt
from tidegauge.attribution.gaps import gaps_in
from tidegauge.attribution.tool import receipts_in
from tidegauge.config import AppSettings, Settings
from tidegauge.ingest.said import said_in
from tidegauge.ledger.measures import About, Trait
from tidegauge.traces.assessment import Assessment
from tidegauge.traces.fields import as_name
from tidegauge.traces.steps import Generation, Selection
from tidegauge.traces.trace import Trace
from tidegauge.traces.usage import Use, uses_of

log = structlog.get_logger(__name__)

ASKED_BYTES = 5
_SECONDS_AHEAD = 2


class Checked(NamedTuple):
    assessment: Assessment
    traits: tuple[Trait, ...]
    uses: tuple[Use, ...]
    said: list[str]
    asked: int | None  # A digest of who asked what.
    verdicts: dict[str, bool]  # Those that models gave, by layer.


def check(
    trace: Trace, settings: Settings, receipts: Mapping[str, Receipt] | None = None
) -> Checked:
    return _checked(trace, _assessed(trace, settings, receipts), settings)


def check_ahead(traces: Sequence[Trace], settings: Settings) -> list[Checked | None]:
    """Before they reach the writer. One that was checked loses its content, to travel light.

    The writer checks the rest: those that depend on what is stored, and any that time ran out for.
    """
    deadline = time.monotonic() + _SECONDS_AHEAD
    assessments = [
        None
        if trace.suite or any(receipts_in(trace.steps)) or time.monotonic() > deadline
        else _assessed(trace, settings, None)
        for trace in traces
    ]
    pairs = list(zip(traces, assessments, strict=True))
    checked = [_checked(trace, found, settings) if found else None for trace, found in pairs]
    for trace, assessment in pairs:
        if assessment:
            trace.input = trace.output = trace.conversation = trace.messages = trace.tools = None
            trace.steps, trace.attributes = (), {}
    return checked


def _assessed(
    trace: Trace, settings: Settings, receipts: Mapping[str, Receipt] | None
) -> Assessment:
    app = settings.app(trace.app)
    try:
        return assess(trace, app, receipts)
    except Exception:  # A fault of ours must cost neither the batch, nor the count.
        log.exception("could not check a trace", trace_id=trace.id)
        return replace(assess(Trace(app=trace.app, error=trace.error), app), crashed=("all",))


def _checked(trace: Trace, assessment: Assessment, settings: Settings) -> Checked:
    return Checked(
        assessment,
        _traits(trace, assessment, settings.app(trace.app)),
        uses_of(trace, settings.prices),
        [each.text for each in said_in(trace)],
        _asked(trace),
        _model_verdicts(trace),
    )


def _asked(trace: Trace) -> int | None:
    if not (trace.user and trace.input) or trace.suite:
        return None
    said = f"{trace.app}\n{trace.environment}\n{trace.user}\n{trace.input}".encode()
    return int.from_bytes(hashlib.blake2b(said, digest_size=ASKED_BYTES).digest())


def _traits(trace: Trace, assessment: Assessment, app: AppSettings) -> tuple[Trait, ...]:
    """How the request was served and measured: what to look at when a rate moves."""
    weighted_by = (
        (trace.sampled_by or "trace") if trace.sample_rate else app.sample_rate and "settings"
    )
    models = [step.model for step in trace.steps if isinstance(step, Generation) and step.model]
    offered = [step.options for step in trace.steps if isinstance(step, Selection) and step.options]
    return _named_traits(
        assessment.checks,
        weighted_by or None,
        tuple(gaps_in(trace, assessment)),
        trace.prompt_version,
        as_name(models[-1]) if models else None,
        _abridged(", ".join(sorted(offered[0]))) if offered else None,
    )


@lru_cache(maxsize=1024)
def _named_traits(
    checks: str,
    weight: str | None,
    gaps: tuple[str, ...],
    prompt: str | None,
    model: str | None,
    tools: str | None,
) -> tuple[Trait, ...]:
    """Requests that are alike share one tuple, which then crosses from the worker only once."""
    traits = (
        Trait(About.CHECKS, (checks,)),
        weight and Trait(About.WEIGHT, (weight,)),
        gaps and Trait(About.GAPS, gaps),
        prompt and Trait(About.PROMPT, (prompt,)),
        model is not None and Trait(About.MODEL, (model,)),
        tools is not None and Trait(About.TOOLS, (tools,)),
    )
    return tuple(each for each in traits if isinstance(each, Trait))


def _abridged(text: str) -> str:
    """Short enough for a key, yet different for different texts."""
    if len(text) <= 100:
        return as_name(text)
    return as_name(f"{text[:90]}… #{hashlib.blake2b(text.encode(), digest_size=3).hexdigest()}")


def _model_verdicts(trace: Trace) -> dict[str, bool]:
    """A step's verdict that a model gave is a score, and decides nothing about its layer."""
    passed: dict[str, bool] = {}
    for step in trace.steps:
        if step.status and step.checked_by == "model":
            passed[str(step.layer)] = passed.get(step.layer, True) and step.status == "pass"
    return passed
