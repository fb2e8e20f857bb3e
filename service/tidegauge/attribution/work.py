"""Which steps record the request's own work, and which only carry a verdict on it."""

from tidegauge.traces.steps import EndToEnd, Generation, Step
from tidegauge.traces.trace import Trace
from tidegauge.traces.verdicts import is_verdict


def work_of(trace: Trace) -> dict[int, Step]:
    """By index in the trace. An app's bare verdict stands in for a layer with no other step."""
    steps, verdicts = {}, set()
    for index, step in enumerate(trace.steps):
        if type(step) is not EndToEnd:
            steps[index] = step
            if step.status and is_bare_verdict(step):
                verdicts.add(index)
    for index in _graders(steps, trace.output):
        del steps[index]
    if not verdicts:
        return steps
    recorded = {step.layer for i, step in steps.items() if i not in verdicts}
    return {
        i: step
        for i, step in steps.items()
        if i not in verdicts or (step.checked_by == "rule" and step.layer not in recorded)
    }


def _graders(steps: dict[int, Step], delivered: str | None) -> list[int]:
    """The last generations, where they are verdicts on an earlier one and not what the user got."""
    graders: list[int] = []
    for index, step in reversed(steps.items()):
        if not (delivered and isinstance(step, Generation)):
            break
        if step.output is None and is_bare_verdict(step):
            continue
        said = (step.output or "").strip()
        if step.status or step.error or said == delivered.strip() or not is_verdict(said):
            return graders
        graders.append(index)
    return []


def is_bare_verdict(step: Step) -> bool:
    return step == type(step)(
        name=step.name, status=step.status, reason=step.reason, checked_by=step.checked_by
    )
