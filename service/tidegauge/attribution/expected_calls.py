"""Whether a request called the tools that its case expects, and no others."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from tidegauge.attribution import stop_reasons
from tidegauge.attribution.calls import Call, call_of
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.work import is_bare_verdict
from tidegauge.traces.assessment import Finding
from tidegauge.traces.fields import as_text
from tidegauge.traces.shapes import mapping, parsed
from tidegauge.traces.steps import Generation, Selection, Step
from tidegauge.traces.trace import ExpectedCall
from tidegauge.vocabulary import Layer, Outcome, Reason

_finding = partial(Finding, Layer.SELECTION)
_unchecked = partial(Finding, Layer.END_TO_END, Reason.UNCHECKED_EXPECTATION)
_WRAPPERS = ("kwargs", "inputs")  # Some tracers record a function's arguments under these.
_COMPARING = 1_000  # The price of holding one call against one expectation.


class _Made(NamedTuple):
    """`is_whole` says that these are all of its arguments."""

    name: str | None
    step: int
    arguments: Any = None
    is_whole: bool = False


def check(evidence: Evidence) -> Iterator[Finding]:
    """Failures of selection, and an `unchecked_expectation` for what the trace does not show."""
    expected = evidence.expected
    evidence.pay_for_calls()
    made, blind = list(_calls(evidence)), _blind_spot(evidence)
    evidence.allowance.spend(_COMPARING * len(made) * len((*expected.tools, *expected.not_tools)))
    start = min(evidence.selections, default=None)
    for wanted in expected.tools:
        yield from _check_called(wanted, made, blind, evidence)
    for name in expected.not_tools:
        if steps := [call.step for call in made if call.name == name]:
            yield _finding(Reason.FORBIDDEN_TOOL, excerpt(name), _chosen_at(min(steps), evidence))
        elif blind:
            yield _unchecked(excerpt(f"{blind}, so {name} may have been called"))
    if expected.max_calls is not None:
        if (count := _count(evidence)) > expected.max_calls:
            yield _finding(
                Reason.TOO_MANY_CALLS, f"{count} calls; {expected.max_calls} allowed", start
            )
        elif blind:
            yield _unchecked(f"{blind}, so the calls cannot be counted")


def _check_called(
    wanted: ExpectedCall, made: list[_Made], blind: str | None, evidence: Evidence
) -> Iterator[Finding]:
    named = [call for call in made if call.name == wanted.name]
    evidence.allowance.read((as_text(call.arguments) for call in named), 50)
    if any(not wanted.arguments or _has(call.arguments, wanted.arguments) for call in named):
        return
    if blind:
        yield _unchecked(excerpt(f"{blind}, so a call to {wanted.name} cannot be seen"))
    elif not all(call.is_whole for call in named):
        yield _unchecked(excerpt(f"the arguments of {wanted.name} were not captured"))
    elif named:
        got, step = excerpt(named[0].arguments), _chosen_at(named[0].step, evidence)
        detail = f"{excerpt(wanted.name)} got {got}; expected {excerpt(wanted.arguments)}"
        yield _finding(Reason.UNEXPECTED_ARGUMENTS, detail, step)
    elif evidence.outcome is Outcome.ERROR and not made:
        yield _unchecked(excerpt(f"the request failed before it could call {wanted.name}"))
    else:
        others = ", ".join(dict.fromkeys(call.name for call in made if call.name)) or "nothing"
        detail = f"called {excerpt(others)}; expected {excerpt(wanted.name)}"
        yield _finding(Reason.TOOL_NOT_CALLED, detail, min(evidence.selections, default=None))


def _calls(evidence: Evidence) -> Iterator[_Made]:
    """Those that have a step, and those that only the model's choice shows."""
    for index, tool in evidence.tools.items():
        given = parsed(tool.arguments)
        is_whole = isinstance(given, dict) and not ("kwargs" in given and given.get("args"))
        yield _Made(tool.name, index, given, is_whole)
    for index, search in evidence.retrievals.items():
        if search.name:  # It may be a tool, of whose arguments only the query is kept.
            yield _Made(search.name, index, mapping(search.query) or {"query": search.query})
    ran = Counter(step.name for step in (*evidence.tools.values(), *evidence.retrievals.values()))
    for index, step in evidence.selections.items():
        for choice in step.choices:
            # A single choice may be a route to a tool, and no further call of it.
            if isinstance(step.choice, str) and choice in ran:
                continue
            ran[choice] -= 1
            if ran[choice] < 0:
                yield _Made(choice, index)


def _count(evidence: Evidence) -> int:
    """Trying a call again after its error is no new call. Nor is choosing a route."""
    retrievers = evidence.settings.retriever_tools
    made = sum(step.name in retrievers for step in evidence.retrievals.values())
    failed: dict[Call, bool] = {}
    for step in evidence.tools.values():
        call = call_of(step)
        made += not failed.get(call)
        failed[call] = bool(step.error)
    lists = (step.choices for step in evidence.selections.values() if type(step.choice) is tuple)
    return max(made, sum(map(len, lists)))


def _chosen_at(index: int, evidence: Evidence) -> int:
    return max((each for each in evidence.selections if each <= index), default=index)


def _blind_spot(evidence: Evidence) -> str | None:
    """Why there may have been calls that the trace does not show."""
    trace, work = evidence.trace, evidence.work
    if all(step.status and is_bare_verdict(step) for step in work.values()):
        return "the trace has no steps"
    if trace.partial or any(step.incomplete for step in trace.steps):
        return "the trace is incomplete"
    if not all(step.name for step in evidence.tools.values()):
        return "a tool's name was not captured"
    last_call, last = max(evidence.tools, default=-1), max(work)
    answer = last if trace.output else None
    if any(i > last_call and _hides_calls(step, i == answer) for i, step in work.items()):
        return "the model's reply was not captured"
    return None


def _hides_calls(step: Step, is_answer: bool) -> bool:
    if isinstance(step, Selection):
        return step.choice is None
    if not isinstance(step, Generation):
        return False
    is_unknown = step.output is None and not (step.stop_reason or is_answer)
    return is_unknown or stop_reasons.called_tools(step)


def _has(arguments: Any, wanted: dict[str, Any]) -> bool:
    inner = (mapping(arguments).get(name) for name in _WRAPPERS)
    return any(_covers(each, wanted) for each in (arguments, *inner))


def _covers(given: Any, wanted: Any) -> bool:
    """An object may have more keys than are wanted, at any depth. A list must be as long."""
    if isinstance(wanted, dict):
        given = parsed(given)
        return isinstance(given, dict) and all(
            key in given and _covers(given[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        given = parsed(given)
        is_as_long = isinstance(given, list) and len(given) == len(wanted)
        return is_as_long and all(map(_covers, given, wanted))
    return bool(given == wanted) and isinstance(given, bool) == isinstance(wanted, bool)
