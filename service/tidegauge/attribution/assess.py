"""Runs every layer's checks, and settles what each layer's findings amount to."""

import hashlib
import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from tidegauge.attribution import (
    context,
    end_to_end,
    expected_calls,
    generation,
    own_checks,
    retrieval,
    selection,
    tool,
)
from tidegauge.attribution.allowance import within_allowance
from tidegauge.attribution.crashes import Guard
from tidegauge.attribution.evidence import Evidence, Receipt, excerpt
from tidegauge.attribution.expectations import unchecked_expectations
from tidegauge.attribution.outcome import Decision, decide
from tidegauge.attribution.signs import look_for_signs
from tidegauge.config import AppSettings
from tidegauge.lockstep import Staged, alone
from tidegauge.traces.assessment import LAYERS, Assessment, Basis, Finding, pattern_of
from tidegauge.traces.reasoning import without_reasoning
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Layer, Outcome, Reason, Status

# Raise this with any change that can alter an assessment.
CHECKS_VERSION = 4

# The cheap ones first, so that a long document cannot use up what they need of the allowance.
_CHECKS = {
    Layer.SELECTION: selection.check,
    Layer.TOOL: tool.check,
    Layer.RETRIEVAL: retrieval.check,
    Layer.CONTEXT: context.check,
    Layer.GENERATION: generation.check,
}
_OVERALL = {Layer.END_TO_END}
_AT_FIRST = dict.fromkeys(LAYERS, Status.NOT_OBSERVED) | {Layer.END_TO_END: Status.PASS}
# These failures rest on something being absent, from the step itself or from any other.
_ABSENT_HERE = {
    Reason.UNPARSABLE_CHOICE,
    Reason.CHOICE_NOT_OFFERED,
    Reason.NOTHING_RETRIEVED,
    Reason.SOURCE_MISSING,
    Reason.ONLY_STALE_SOURCES,
    Reason.EMPTY_OUTPUT,
    Reason.BROKEN_STRUCTURE,
    Reason.UNAPPROVED_EFFECT,
}
_ABSENT_ANYWHERE = {
    Reason.DOCUMENTS_DROPPED,
    Reason.SOURCE_LOST,
    Reason.FIGURE_CUT,
    Reason.UNKNOWN_CITATION,
    Reason.MISQUOTE,
    Reason.UNSUPPORTED_FIGURE,
}
_UNSAID = (Reason.TEXT_MISSING, Reason.PATTERN_UNMATCHED)
_AFTER_THE_PROMPT = (Layer.GENERATION, Layer.TOOL, Layer.END_TO_END)


def assess(
    trace: Trace, settings: AppSettings, receipts: Mapping[str, Receipt] | None = None
) -> Assessment:
    """`receipts` are those that this trace's idempotency keys were first seen with."""
    return alone(assess_in_stages(trace, settings, receipts))


def assess_in_stages(
    trace: Trace, settings: AppSettings, receipts: Mapping[str, Receipt] | None = None
) -> Staged[Assessment]:
    trace = without_reasoning(trace)
    guard = Guard(trace.id)
    yield

    try:
        decision = decide(trace, settings)
    except Exception:
        guard.note("outcome")
        decision = Decision(Outcome.UNDETERMINED, Basis.NO_CONTENT)
    yield

    evidence = Evidence(trace, settings, decision.outcome, receipts or {})
    ran = {step.layer for step in evidence.work.values()}
    checked, unchecked = _check_calls(evidence, guard) if evidence.expected.of_calls else ([], [])
    for layer, check in _CHECKS.items():
        yield
        if layer in ran:
            checked += guard.run(layer, check(evidence))
    yield

    findings = _settle(evidence, checked, _CHECKS)
    idle = _idle_layers(evidence, findings)
    if idle:
        findings = [f for f in findings if f.layer not in idle or _stands_when_idle(f)]
    failures = _failures(findings)
    unreached = idle | (_cut_off(evidence, failures) - ran)
    if settings.checks:
        own, looked_at = _check_own(evidence, guard, unreached)
        findings, ran = findings + own, ran | looked_at
        failures = [f for f in _failures(findings) if f.layer is not Layer.END_TO_END]
        if trace.suite:  # Every case is expected to meet them.
            unchecked += [_as_unchecked(f) for f in own if f.reason.status is not Status.FAIL]
    yield

    overall = list(guard.run(Layer.END_TO_END, end_to_end.check(evidence, failures)))
    findings += _settle(evidence, overall, _OVERALL)
    if (trace.expected or trace.suite) and not failures:
        # Not even the app's own verdict makes up for these.
        findings += guard.run(Layer.END_TO_END, unchecked_expectations(evidence, findings))
        findings += unchecked

    statuses = _AT_FIRST | dict.fromkeys(ran, Status.PASS)
    for layer in unreached:
        statuses[layer] = Status.NOT_REACHED
    for finding in findings:
        if statuses[finding.layer] is not Status.FAIL:
            statuses[finding.layer] = finding.reason.status
    first = next(iter(failures or _failures(findings)), None)
    yield

    sightings = look_for_signs(evidence, guard)
    yield

    signs = [sign for sign, sighting in sightings.items() if sighting.is_shown]
    sole_doubts = [sign for sign in signs if statuses[sign.layer] is Status.PASS]
    for sign in signs:
        seen = sightings[sign]
        findings.append(Finding(sign.layer, sign.reason, seen.evidence, seen.step))
        if statuses[sign.layer] is not Status.FAIL:
            statuses[sign.layer] = Status.UNVERIFIED

    pattern = pattern_of(
        decision.outcome,
        tuple(statuses.values()),
        first.layer if first else None,
        retrieval.is_empty(evidence),
        frozenset(sightings),
        frozenset(signs),
        frozenset(sole_doubts),
    )
    version = checks_version(settings)
    return Assessment(
        pattern, decision.basis, decision.phrase, tuple(findings), version, tuple(guard.crashed)
    )


def checks_version(settings: AppSettings) -> str:
    """Changes with the checks, and with those of an app's settings that can change a verdict."""
    return _version(settings.for_checks)


@lru_cache(maxsize=1024)
def _version(changed_settings: str) -> str:
    digest = hashlib.blake2b(changed_settings.encode(), digest_size=3).hexdigest()
    return f"{CHECKS_VERSION}+{digest}" if changed_settings != "{}" else str(CHECKS_VERSION)


def _check_calls(evidence: Evidence, guard: Guard) -> tuple[list[Finding], list[Finding]]:
    """Failures, and what could not be checked. A request with no selection step can have both."""
    bounded = within_allowance(expected_calls.check(evidence), Layer.SELECTION, "the calls")
    found = list(guard.run(Layer.SELECTION, bounded))
    doubts = [_as_unchecked(each) for each in found if each.reason.status is not Status.FAIL]
    return _failures(found), doubts


def _check_own(
    evidence: Evidence, guard: Guard, unreached: set[Layer]
) -> tuple[list[Finding], set[Layer]]:
    """Also the layers that they looked at. Left unobserved, those could fail and never pass."""
    rules = sorted(evidence.settings.checks.items(), key=lambda each: LAYERS.index(each[1].layer))
    rules = [(name, rule) for name, rule in rules if own_checks.applies(rule, evidence)]
    findings = [
        finding
        for name, rule in rules
        for finding in guard.run(rule.layer, own_checks.check(name, rule, evidence))
        if rule.layer not in unreached or finding.reason.status is Status.FAIL
    ]
    return findings, {rule.layer for _, rule in rules}


def _as_unchecked(doubt: Finding) -> Finding:
    return Finding(Layer.END_TO_END, Reason.UNCHECKED_EXPECTATION, doubt.evidence)


def _failures(findings: Sequence[Finding]) -> list[Finding]:
    """The earliest first: a tool that failed before the answer comes before the answer."""
    if not findings:
        return []
    failed = [finding for finding in findings if finding.reason.status is Status.FAIL]
    return sorted(failed, key=_moment)


def _moment(finding: Finding) -> float:
    """An app's own check may fail a layer that has no step to place it by."""
    if finding.step is None and not finding.reason.is_known and finding.layer in _AFTER_THE_PROMPT:
        return math.inf
    return finding.step or 0


def _settle(evidence: Evidence, found: list[Finding], layers: Container[Layer]) -> list[Finding]:
    """Add the app's own verdicts, and leave out what is switched off or cannot be known."""
    if not (found or evidence.verdicts):
        return []
    stated = {index: step for index, step in evidence.verdicts.items() if step.layer in layers}
    findings = [
        Finding(step.layer, Reason.REPORTED_FAILURE, excerpt(step.reason or "no reason given"), i)
        for i, step in stated.items()
        if step.status == "fail" and evidence.checks_for(Reason.REPORTED_FAILURE)
    ]
    enabled = [finding for finding in found if evidence.checks_for(finding.reason)]
    for finding in _doubted(evidence.trace, enabled) if enabled else ():
        vouched = finding.step in stated or (finding.step is None and stated)
        if finding.reason.status is Status.FAIL or not vouched:
            findings.append(finding)
    return findings


def _doubted(trace: Trace, findings: Iterable[Finding]) -> Iterator[Finding]:
    gaps = {index for index, step in enumerate(trace.steps) if step.incomplete}
    for finding in findings:
        if gaps and (
            finding.reason in _ABSENT_ANYWHERE
            or (finding.reason in _ABSENT_HERE and finding.step in gaps)
        ):
            yield Finding(finding.layer, Reason.INCOMPLETE, finding.reason.value, finding.step)
        else:
            yield finding


def _idle_layers(evidence: Evidence, findings: Sequence[Finding]) -> set[Layer]:
    """The layers that ran only to abstain, an earlier one having left them nothing to work on."""
    if evidence.outcome is not Outcome.ABSTAINED:
        return set()
    if evidence.found_nothing:
        return {Layer.CONTEXT, Layer.GENERATION}
    answer = max(evidence.generations, default=-1)
    let_down = any(
        failure.layer is not Layer.GENERATION and (failure.step or 0) < answer
        for failure in _failures(findings)
    )
    return {Layer.GENERATION} if let_down else set()


def _stands_when_idle(finding: Finding) -> bool:
    return finding.reason.status is Status.FAIL and finding.reason not in _UNSAID


def _cut_off(evidence: Evidence, failures: Sequence[Finding]) -> set[Layer]:
    """The layers that an earlier one kept the request from reaching."""
    layers = {Layer.CONTEXT, Layer.GENERATION} if evidence.found_nothing else set()
    stopped = bool(failures) and (failures[-1].step or 0) >= max(evidence.work, default=-1)
    if stopped and evidence.outcome is not Outcome.ANSWERED:
        # Tools are last among the layers, but an answer is generated after them.
        layers |= {*LAYERS[LAYERS.index(failures[-1].layer) : -1], Layer.GENERATION}
    return layers
