"""What a case expects and no check could look at. Such a case has not failed, and cannot pass."""

from collections.abc import Iterator, Sequence

from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.outcome import final_text, is_final_text_whole
from tidegauge.traces.assessment import Finding
from tidegauge.traces.trace import IGNORED_FIELDS, Trace
from tidegauge.vocabulary import Layer, Reason

_MISSPELT = ("expect", "expects", "expectation", "expectations")
_LEFT_UNDONE = (Reason.CHECK_CRASHED, Reason.TOO_LARGE)


def unchecked_expectations(evidence: Evidence, findings: Sequence[Finding]) -> Iterator[Finding]:
    """For a case in which no layer failed."""
    for detail in (*_not_understood(evidence.trace), *_not_seen(evidence, findings)):
        yield Finding(Layer.END_TO_END, Reason.UNCHECKED_EXPECTATION, excerpt(detail))


def _not_understood(trace: Trace) -> Iterator[str]:
    for name in trace.attributes:
        if name.lower().startswith("expected.") or name.lower() in _MISSPELT:
            yield f"{name} is not something that a case can expect"
    ignored = trace.attributes.get(IGNORED_FIELDS)
    for fault in ignored if isinstance(ignored, list) else ():
        if str(fault).startswith("tidegauge.expected"):
            yield str(fault)


def _not_seen(evidence: Evidence, findings: Sequence[Finding]) -> Iterator[str]:
    expected = evidence.expected
    chosen = {choice for step in evidence.selections.values() for choice in step.choices}
    called = {step.name for step in (*evidence.tools.values(), *evidence.retrievals.values())}
    if expected.choice is not None and expected.choice not in chosen | called:
        yield f"no step shows the choice {expected.choice}"
    if unseen := [source for source in expected.sources if source not in evidence.by_id]:
        yield f"no retrieval shows the source {', '.join(unseen)}"
    is_other = expected.outcome not in (None, evidence.outcome)
    if is_other and not evidence.checks_for(Reason.UNEXPECTED_OUTCOME):
        yield "the check of the outcome is switched off"
    if expected.contains and not evidence.checks_for(Reason.TEXT_MISSING):
        yield "the check of the text is switched off"
    trace = evidence.trace
    if (expected.not_contains or expected.matches) and (
        final_text(trace) is None or not is_final_text_whole(trace)
    ):
        yield "the answer was not captured whole"
    for stated, reason in (
        (expected.not_contains, Reason.FORBIDDEN_TEXT),
        (expected.matches, Reason.PATTERN_UNMATCHED),
        (expected.tools, Reason.TOOL_NOT_CALLED),
        (any(call.arguments for call in expected.tools), Reason.UNEXPECTED_ARGUMENTS),
        (expected.not_tools, Reason.FORBIDDEN_TOOL),
        (expected.max_calls is not None, Reason.TOO_MANY_CALLS),
    ):
        if stated and not evidence.checks_for(reason):
            yield f"the check {reason} is switched off"
    for finding in findings:
        if finding.reason in _LEFT_UNDONE:
            yield f"the check of {finding.layer} did not finish"
