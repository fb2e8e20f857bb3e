"""Selection: did the model make a readable, legal and expected choice?"""

from collections.abc import Iterator
from functools import partial

from tidegauge.attribution.allowance import within_allowance
from tidegauge.attribution.calls import call_of
from tidegauge.attribution.endings import bad_ending
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.traces.assessment import Finding
from tidegauge.traces.steps import Selection
from tidegauge.vocabulary import Layer, Reason

_finding = partial(Finding, Layer.SELECTION)


def check(evidence: Evidence) -> Iterator[Finding]:
    for index, step in evidence.selections.items():
        yield from _check_step(step, index, evidence.expected.choice is not None)
    yield from within_allowance(_check_budget(evidence), Layer.SELECTION, "the calls")
    if (expected := evidence.expected.choice) is None:
        return
    chosen = [choice for step in evidence.selections.values() for choice in step.choices]
    if chosen and expected not in chosen:
        detail = f"chose {excerpt(', '.join(chosen))}; expected {excerpt(expected)}"
        yield _finding(Reason.UNEXPECTED_CHOICE, detail, min(evidence.selections))


def _check_step(step: Selection, index: int, has_expectation: bool) -> Iterator[Finding]:
    choices = step.choices
    if fault := bad_ending(step):
        yield _finding(*fault, index)
    elif step.unparsable:
        yield _finding(Reason.UNPARSABLE_CHOICE, excerpt(step.unparsable), index)
    elif not choices and (step.options or step.choice is not None):
        yield _finding(Reason.UNPARSABLE_CHOICE, "the step has no choice", index)
    elif step.options is not None:
        offered = set(step.options)
        for choice in [choice for choice in choices if choice not in offered][:5]:
            detail = f"chose {excerpt(choice)}; offered {excerpt(', '.join(step.options))}"
            yield _finding(Reason.CHOICE_NOT_OFFERED, detail, index)
    elif not (choices and has_expectation):
        yield _finding(Reason.NO_CONTENT, "the options were not captured", index)


def _check_budget(evidence: Evidence) -> Iterator[Finding]:
    """`max_calls` is the request's budget. Retrying a call does not spend it again."""
    budgets = [(s.max_calls, i) for i, s in evidence.selections.items() if s.max_calls is not None]
    if budgets:
        evidence.pay_for_calls()
        budget, index = min(budgets)
        chosen = sum(len(step.choices) for step in evidence.selections.values())
        made = len({call_of(step) for step in evidence.tools.values()})
        if (calls := max(chosen, made)) > budget:
            yield _finding(Reason.TOO_MANY_CALLS, f"{calls} calls; {budget} allowed", index)
