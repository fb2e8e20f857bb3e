"""The figure check reads tool results, wherever the model's whole input can be seen."""

import pytest

from tests.support.samples import answer, generation, tool
from tests.support.spans import TRACE_ID, export, llm, span
from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.traces.native import read_trace
from tidegauge.vocabulary import Reason

ABOUT_FIGURES = (Reason.UNSUPPORTED_FIGURE, Reason.UNSHOWN_WORKING)
WRONG = "The total was 94.90 EUR."
LOOKUP = tool("get_order", arguments={"order": 4417}, result={"total": 49.9, "eta_days": 3})


def reasons(sent):
    trace, _ = read_trace(sent, "t", EPOCH, Settings())
    findings = assess(trace, AppSettings()).findings
    return [finding.reason for finding in findings if finding.reason in ABOUT_FIGURES]


def with_steps(output, call=LOOKUP, **fields):
    return answer(output=output, steps=[call, generation(output)]) | fields


def with_messages(output, *opening):
    call = {"id": "1", "type": "function", "function": {"name": "get_order", "arguments": "{}"}}
    messages = [
        *({"role": role, "content": text} for role, text in opening),
        {"role": "user", "content": "Where is my order?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": '{"total": 49.90}'},
        {"role": "assistant", "content": output},
    ]
    return {"app": "desk", "messages": messages}


@pytest.mark.parametrize(
    "sent",
    [
        with_steps(WRONG),
        with_messages(WRONG),
        with_steps("It arrives in 5 days."),
        with_messages("Refunds take 5 to 7 business days.", ("system", "Be brief.")),
    ],
)
def test_a_figure_that_no_tool_gave_fails(sent):
    assert reasons(sent) == ["unsupported_figure"]


@pytest.mark.parametrize(
    "sent",
    [
        with_steps("Order 4417 came to 49.90 EUR."),
        with_messages("Returns cost 6.50 EUR.", ("system", "Returns cost 6.50 EUR.")),
        with_messages("It is within your 80 EUR.", ("user", "I have 80 EUR."), ("assistant", "OK")),
    ],
)
def test_results_arguments_and_earlier_turns_are_evidence(sent):
    assert reasons(sent) == []


@pytest.mark.parametrize(
    "sent",
    [
        with_steps(WRONG, tool("get_order")),
        with_steps(WRONG, input=None),
        with_messages("Refunds take 5 to 7 business days."),
    ],
)
def test_a_figure_that_may_come_from_unseen_input_does_not_fail(sent):
    assert reasons(sent) == []


def test_a_graders_score_is_no_claim():
    said = "The total was 49.90 EUR."
    steps = [LOOKUP, generation(said), generation('{"score": 0.85}')]
    assert reasons(answer(output=said, steps=steps)) == []


@pytest.mark.parametrize(("prompt", "blamed"), [("Where is my order?", "generation"), ("", None)])
def test_spans_are_checked_only_if_they_show_the_models_messages(lite, prompt, blamed):
    root = span(1, attributes={"input.value": "Where is my order?"})
    result = {"openinference.span.kind": "TOOL", "output.value": '{"total": 49.90}'}
    export(lite, root, span(2, 1, result, name="get_order"), llm(output=WRONG, prompt=prompt))
    assert lite.trace(TRACE_ID)["first_failure"] == blamed
