"""All that the ledger needs of a trace's content. It takes no database, so a worker can do it."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

import structlog
from msgspec import Struct
from msgspec.structs import replace

from tidegauge.attribution.assess import assess, assess_in_stages
from tidegauge.attribution.evidence import Receipt
from tidegauge.attribution.gaps import gaps_in
from tidegauge.attribution.tool import receipts_in
from tidegauge.config import AppSettings, Settings
from tidegauge.ingest.said import parts_of
from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.measures import About, Trait
from tidegauge.lockstep import AT_ONCE, together
from tidegauge.traces.assessment import Assessment
from tidegauge.traces.fields import as_name
from tidegauge.traces.steps import Generation, Selection
from tidegauge.traces.trace import Trace
from tidegauge.traces.usage import uses_of

log = structlog.get_logger(__name__)

ASKED_BYTES = 5
_SECONDS_AHEAD = 2


class Checked(Struct, frozen=True):
    """`entry` is as it would be if nothing of the trace were stored yet."""

    entry: Entry
    said: list[str]
    asked: int | None  # A digest of who asked what.
    verdicts: dict[str, bool]  # Those that models gave, by layer.
    crashed: tuple[str, ...]


def check(
    trace: Trace, settings: Settings, receipts: Mapping[str, Receipt] | None = None
) -> Checked:
    return _checked([trace], [_assessed(trace, settings, receipts)], settings)[0]


class Checkable(Protocol):
    @property
    def to_check(self) -> Trace | None: ...

    def keep(self, checked: Checked) -> None:
        """In place of the trace, so as to travel light."""


PassOn = Callable[[Iterable[Checkable]], None]  # Is given items as soon as they are read.


def keep_unchecked(items: Iterable[Checkable]) -> None:
    """They are left to the writer."""


class CheckingAhead:
    """Checks traces before they reach the writer, as soon as there are enough for lockstep.

    The writer checks the rest: those that depend on what is stored, and any that time ran out for.
    It also meets any fault of ours again, and there that costs only its own trace.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._deadline = settings, time.monotonic() + _SECONDS_AHEAD
        self._waiting: list[tuple[Checkable, Trace]] = []

    def take(self, items: Iterable[Checkable]) -> None:
        for item in items:
            if (trace := item.to_check) and not _needs_store(trace):
                self._waiting.append((item, trace))
                if len(self._waiting) == AT_ONCE:
                    self.check_waiting()

    def check_waiting(self) -> None:
        waiting, self._waiting, settings = self._waiting, [], self._settings
        with suppress(Exception):
            traces = [trace for _, trace in waiting]
            runs = [assess_in_stages(trace, settings.app(trace.app)) for trace in traces]
            checked = _checked(traces, together(runs, self._deadline), settings)
            for (item, _), found in zip(waiting, checked, strict=True):
                item.keep(found)


def _needs_store(trace: Trace) -> bool:
    return bool(trace.suite) or any(receipts_in(trace.steps))


def _assessed(
    trace: Trace, settings: Settings, receipts: Mapping[str, Receipt] | None
) -> Assessment:
    app = settings.app(trace.app)
    try:
        return assess(trace, app, receipts)
    except Exception:  # A fault of ours must cost neither the batch, nor the count.
        log.exception("could not check a trace", trace_id=trace.id)
        return replace(assess(Trace(app=trace.app, error=trace.error), app), crashed=("all",))


def _checked(
    traces: Sequence[Trace], assessments: Sequence[Assessment], settings: Settings
) -> list[Checked]:
    apps = [settings.app(trace.app) for trace in traces]
    traits = list(map(_traits, traces, assessments, apps))
    uses = [uses_of(trace, settings.prices) for trace in traces]
    entries = list(map(Entry.using, map(_entry, traces, assessments, traits, apps), uses))
    said = [list(parts_of(trace)) for trace in traces]
    asked, verdicts = map(_asked, traces), map(_model_verdicts, traces)
    crashed = [each.crashed for each in assessments]
    return list(map(Checked, entries, said, asked, verdicts, crashed))


def _entry(
    trace: Trace, assessment: Assessment, traits: tuple[Trait, ...], app: AppSettings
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
        traits=traits,
    )


def _case_from_input(trace: Trace) -> str:
    return "input-" + hashlib.blake2b((trace.input or "").encode(), digest_size=6).hexdigest()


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
