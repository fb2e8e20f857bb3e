import json

import pytest

from tests.support.samples import POLICY, statuses


def talk(result, reply="Done.", arguments='{"id": "A17"}', **fields):
    call = {
        "id": "c1",
        "type": "function",
        "function": {"name": "get_order", "arguments": arguments},
    }
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Where is A17?"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
        {"role": "assistant", "content": reply},
    ]
    return {"id": "a", "app": "desk", "messages": messages} | fields


def read(service, trace):
    service.send(trace)
    return service.trace("a")


def test_a_conversation_becomes_input_output_and_steps(lite):
    trace = read(lite, talk("shipped", tools=[{"function": {"name": "get_order"}}]))
    assert (trace["input"], trace["output"]) == ("Where is A17?", "Done.")
    assert [step["layer"] for step in trace["steps"]] == ["selection", "tool", "generation"]
    assert trace["steps"][1]["arguments"] == {"id": "A17"}
    assert statuses(trace)["selection"] == "pass"


@pytest.mark.parametrize(
    ("result", "failure"),
    [
        ("Error: no such order", "tool"),
        ("TimeoutError('slow')", "tool"),
        ('{"error": "no such order"}', "tool"),
        ('{"error": null, "status": "shipped"}', None),
        ("Error codes are listed on page 4", None),
    ],
)
def test_a_result_that_reports_an_error_fails_the_tool(lite, result, failure):
    assert read(lite, talk(result))["first_failure"] == failure


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"tools": ["refund"]}, "choice_not_offered"),
        ({"arguments": '{"id": '}, "unparsable_choice"),
    ],
)
def test_a_bad_call_fails_selection(lite, change, reason):
    assert read(lite, talk("shipped", **change))["layers"]["selection"]["reasons"] == [reason]


def test_a_tool_that_is_a_retriever_gets_the_figure_check(start, sqlite_url):
    service = start(sqlite_url, apps={"desk": {"retriever_tools": ["get_order"]}})
    trace = read(service, talk(json.dumps({"results": [POLICY]}), "The limit is 600 CNY."))
    assert (statuses(trace)["context"], trace["first_failure"]) == ("pass", "generation")


def test_an_apps_stock_phrase_decides_the_outcome_and_is_shown(start, sqlite_url):
    service = start(sqlite_url, apps={"desk": {"abstention_phrases": ["ask the travel office"]}})
    trace = read(service, talk("shipped", "Please ASK the travel office."))
    assert (trace["outcome"], trace["outcome_phrase"]) == ("abstained", "ask the travel office")
