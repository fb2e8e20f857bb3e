"""Tools: were errors cured, and did every side effect happen with approval, and only once?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from tidegauge.attribution.allowance import within_allowance
from tidegauge.attribution.calls import Call, call_of, digest
from tidegauge.attribution.cures import uncured_errors
from tidegauge.attribution.evidence import Evidence, Receipt, excerpt
from tidegauge.traces.assessment import Finding
from tidegauge.traces.steps import Step, Tool
from tidegauge.vocabulary import Layer, Reason

_finding = partial(Finding, Layer.TOOL)


def check(evidence: Evidence) -> Iterator[Finding]:
    if evidence.settings.approval_tools or any(map(_has_more_to_check, evidence.tools.values())):
        yield from within_allowance(_check_calls(evidence), Layer.TOOL, "the calls")
        yield from _check_receipts(evidence)


def _has_more_to_check(step: Tool) -> bool:
    """Most calls just succeed."""
    is_special = step.error or step.approval or step.side_effect or step.idempotency_key
    return bool(is_special) or step.max_attempts is not None


def _check_calls(evidence: Evidence) -> Iterator[Finding]:
    evidence.pay_for_calls()
    tools = evidence.tools.values()
    if any(step.error for step in tools):
        yield from within_allowance(_check_errors(evidence), Layer.TOOL, "the errors")
    if evidence.settings.approval_tools or any(s.approval or s.side_effect for s in tools):
        yield from _check_approvals(evidence)
    if budgets := {s.name: s.max_attempts for s in tools if s.max_attempts is not None}:
        yield from _check_attempts(evidence, budgets)


def receipts_in(steps: Iterable[Step]) -> Iterator[tuple[int, str, str]]:
    """The index, idempotency key and receipt's digest of each step that has both."""
    for index, step in enumerate(steps):
        if isinstance(step, Tool) and step.idempotency_key and step.receipt not in (None, ""):
            yield index, step.idempotency_key, digest(step.receipt)


def _name(step: Tool) -> str:
    return excerpt(step.name or "the tool")


def _check_errors(evidence: Evidence) -> Iterator[Finding]:
    for index, step in uncured_errors(evidence):
        yield _finding(Reason.ERROR, f"{_name(step)}: {excerpt(step.error)}", index)


def _check_approvals(evidence: Evidence) -> Iterator[Finding]:
    """A grant covers the retries of its own call. A denial covers the tool until a new grant."""
    granted: set[Call] = set()
    denied: set[str | None] = set()
    for index, step in evidence.tools.items():
        decision = step.approval.granted if step.approval else None
        if decision:
            granted.add(call_of(step))
        elif decision is False:
            granted.discard(call_of(step))
            denied.add(step.name)
        needs_approval = step.side_effect or step.name in evidence.settings.approval_tools
        # Few senders have receipts, so a call that was neither held back nor failed took effect.
        held = step.approval is not None and not decision
        happened = step.receipt is not None or not (step.error or held)
        if not happened or not (needs_approval or denied) or call_of(step) in granted:
            continue
        if step.name in denied:
            yield _finding(Reason.EFFECT_AFTER_DENIAL, f"{_name(step)} ran though denied", index)
        elif needs_approval:
            yield _finding(Reason.UNAPPROVED_EFFECT, f"{_name(step)} ran without approval", index)


def _check_attempts(evidence: Evidence, budgets: Mapping[str | None, int]) -> Iterator[Finding]:
    attempts: defaultdict[Call, int] = defaultdict(int)
    for index, step in evidence.tools.items():
        if step.name in budgets:
            attempts[call := call_of(step)] += 1
            if attempts[call] == budgets[step.name] + 1:
                detail = f"{_name(step)}: attempt {attempts[call]} of {budgets[step.name]} allowed"
                yield _finding(Reason.TOO_MANY_ATTEMPTS, detail, index)


def _check_receipts(evidence: Evidence) -> Iterator[Finding]:
    first = dict(evidence.receipts)
    for index, key, own in receipts_in(evidence.trace.steps):
        earlier = first.setdefault(key, Receipt(own, evidence.trace.id))
        if earlier.digest != own:
            receipt = excerpt(evidence.tools[index].receipt, 80)
            detail = f"key {excerpt(key, 80)} got {receipt}, and another in {earlier.trace_id}"
            yield _finding(Reason.SECOND_RECEIPT, detail, index)
