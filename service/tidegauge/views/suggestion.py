"""What a case made from a trace might expect: only what a right answer would also meet.

The checks of live traffic run on a case too, so a failure that suggests nothing still fails it.
"""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from tidegauge.attribution.calls import call_of
from tidegauge.traces.assessment import Finding
from tidegauge.traces.steps import Retrieval, Selection, Tool
from tidegauge.views.trace_view import TraceView
from tidegauge.vocabulary import Layer, Outcome, Reason

_SPARE_CALLS = 2  # For a retry, and for the step that the loop never reached.
_DECLINED = (Outcome.ABSTAINED, Outcome.REFUSED)
# After any of these, declining may be the right thing to do.
_MAY_DECLINE = {
    Reason.EMPTY_RETRIEVAL,
    Reason.OFF_TOPIC,
    Reason.ONLY_STALE_SOURCES,
    Reason.UNSUPPORTED_FIGURE,
    Reason.UNKNOWN_CITATION,
    Reason.CHOICE_NOT_OFFERED,
    Reason.UNAPPROVED_EFFECT,
    Reason.EFFECT_AFTER_DENIAL,
}


class Suggestion(NamedTuple):
    value: Any
    why: str


def suggest(trace: TraceView, *, judged_wrong: bool = False) -> dict[str, Suggestion]:
    """By the name of the expectation. `judged_wrong` says that a person failed the answer."""
    stated = asdict(trace.expected) if trace.expected else {}
    if kept := {name: value for name, value in stated.items() if value not in (None, ())}:
        return {name: Suggestion(value, "The trace expected this.") for name, value in kept.items()}
    found = {f.reason: f for layer in trace.layers.values() for f in layer.findings}
    return dict(
        [*_outcome(trace, found, judged_wrong), *_figures(trace, found), *_calls(trace, found)]
    )


_Found = dict[Reason, Finding]
_Suggested = Iterator[tuple[str, Suggestion]]


def _outcome(trace: TraceView, found: _Found, judged_wrong: bool) -> _Suggested:
    if trace.outcome in _DECLINED and not (trace.first_failure or judged_wrong):
        why = "No check failed it. If it should have answered, choose that."
        yield "outcome", Suggestion(trace.outcome, why)
    elif trace.outcome in _DECLINED and judged_wrong:
        yield "outcome", Suggestion(Outcome.ANSWERED, "It did not answer, and a person failed it.")
    elif not _MAY_DECLINE & found.keys() and trace.outcome is not Outcome.REFUSED:
        yield "outcome", Suggestion(Outcome.ANSWERED, "Change it if the app ought to decline.")


def _figures(trace: TraceView, found: _Found) -> _Suggested:
    # After an earlier failure the figure may be true, and only its source lost.
    finding = found.get(Reason.UNSUPPORTED_FIGURE)
    if finding and trace.first_failure is Layer.GENERATION:
        spelled = (_as_said(each, trace.output or "") for each in finding.evidence.split(", "))
        if figures := list(filter(None, spelled)):
            why = "The answer said this, and its evidence did not. Remove it if it is true."
            yield "not_contains", Suggestion(figures, why)


def _as_said(figure: str, output: str) -> str | None:
    """A lone digit is taken with its next word, as a right answer may number a list with it."""
    unit = r" ?[^\W\d]{1,12}\b" if len(figure) == 1 else ""
    said = re.search(rf"(?<![\d.]){re.escape(figure)}(?!\d){unit}", output)
    return said[0] if said else None


def _calls(trace: TraceView, found: _Found) -> _Suggested:
    selections = [step for step in trace.steps if isinstance(step, Selection)]
    calls = [step for step in trace.steps if isinstance(step, Tool)]
    if Reason.CHOICE_NOT_OFFERED in found:
        offered = {option for step in selections for option in step.options or ()}
        chosen = {c for step in selections if step.options is not None for c in step.choices}
        if wrong := sorted(chosen - offered):
            yield "not_tools", Suggestion(wrong, "It was chosen, and had not been offered.")
    budgets = [step.max_calls for step in selections if step.max_calls is not None]
    if Reason.TOO_MANY_CALLS in found and budgets:
        yield "max_calls", Suggestion(min(budgets), "The app's own budget, which it overran.")
    elif Reason.LOOPING in found and calls:
        most = min(len(set(map(call_of, calls))) + _SPARE_CALLS, len(calls) - 1)
        most += sum(isinstance(step, Retrieval) for step in trace.steps)  # Some count as calls.
        yield "max_calls", Suggestion(most, f"It made {len(calls)} calls, in a loop.")
