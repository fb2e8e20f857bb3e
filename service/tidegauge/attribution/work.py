"""Which steps record the request's own work, and which only carry a verdict on it."""

from tidegauge.traces.steps import Step
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Layer


def work_of(trace: Trace) -> dict[int, Step]:
    """By index in the trace. An app's bare verdict stands in for a layer with no other step."""
    steps = {i: step for i, step in enumerate(trace.steps) if step.layer is not Layer.END_TO_END}
    verdicts = {i for i, step in steps.items() if _is_bare_verdict(step)}
    recorded = {step.layer for i, step in steps.items() if i not in verdicts}
    return {
        i: step
        for i, step in steps.items()
        if i not in verdicts or (step.checked_by == "rule" and step.layer not in recorded)
    }


def _is_bare_verdict(step: Step) -> bool:
    return step.status is not None and step == type(step)(
        name=step.name, status=step.status, reason=step.reason, checked_by=step.checked_by
    )
