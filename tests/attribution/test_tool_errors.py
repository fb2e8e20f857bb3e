import json

import pytest

from tests.support.samples import answer, tool
from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.traces.native import read_trace

FAILURES = [
    {"success": False},
    {"ok": False, "reason": "card expired"},
    {"status": "ERROR"},
    {"status": "failed", "order_id": "A17"},
    {"isError": True, "content": [{"type": "text", "text": "no"}]},
    {"error": {"code": 402}},
]
ENVELOPES = {
    "none": lambda result: result,
    "JSON text": json.dumps,
    "a repr": repr,
    "LangGraph": lambda r: {
        "type": "tool",
        "data": {"content": json.dumps(r), "tool_call_id": "1"},
    },
    "LlamaIndex": lambda r: json.dumps({"raw_output": r, "is_error": False}),
    "MCP": lambda r: {"content": [{"type": "text", "text": json.dumps(r)}], "isError": False},
    "Vercel": lambda r: {"type": "json", "value": r},
    "Gemini": lambda r: {"name": "refund", "response": {"result": json.dumps(r)}},
}


def fails(*steps):
    trace, _ = read_trace(answer(output="Done.", steps=list(steps)), "t", EPOCH, Settings())
    return assess(trace, AppSettings()).pattern.first_failure == "tool"


def refund(order="A17", amount=10, **fields):
    return tool("refund", arguments={"order_id": order, "amount": amount}, **fields)


@pytest.mark.parametrize("wrap", ENVELOPES.values(), ids=ENVELOPES)
def test_a_result_that_says_it_failed_is_an_error_in_any_envelope(wrap):
    assert all(fails(refund(result=wrap(result))) for result in FAILURES)
    assert not fails(refund(result=wrap({"success": True, "error": None})))


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("payments", {"payment": {"status": "failed"}}),
        ("payments", {"data": {"success": False}}),
        ("payments", [{"id": "P1", "status": "failed"}]),
        ("get_payment", {"id": "P1", "status": "failed", "error": "card declined"}),
        ("paymentStatus", '{"amount": 49.9, "status": "FAILED"}'),
        ("poll_job", {"id": "J1", "status": "failed"}),
        ("run_tests", "The word error appears 3 times"),
    ],
)
def test_a_failure_that_is_returned_as_data_is_no_error(name, result):
    assert not fails(tool(name, result=result))


def test_a_look_up_can_itself_fail():
    assert fails(tool("get_payment", result={"status": "failed", "message": "database is down"}))


@pytest.mark.parametrize(
    ("error", "later", "is_cured"),
    [
        ("timed out", refund(), True),
        ("timed out", refund() | {"arguments": '{"amount": 10, "order_id": "A17"}'}, True),
        ("timed out", refund("B42"), False),
        ("timed out", refund(amount=10.0), True),
        (
            "timed out",
            tool("refund", arguments={"order_id": "A17", "amount": 10, "nonce": 2}),
            True,
        ),
        ("Invalid response from the provider", refund("B42"), False),
        ("Host not found", refund("B42"), False),
        ("insufficient funds", refund("B42"), False),
        ("card expired", refund("B42"), False),
        ("503: invalid response, the connection was reset", refund("B42"), False),
        ("order A17 not found", refund("A71"), True),
        ("ValidationError: amount must be under 10", refund(amount=5), True),
        ("ValidationError: amount must be under 10", refund("B42", amount=5), False),
        ("参数无效", refund(amount=5), True),
        ("order A17 not found", tool("apologise"), False),
    ],
)
def test_an_error_is_cured_by_the_same_call_or_by_a_correction(error, later, is_cured):
    assert fails(refund(error=error), later) is not is_cured


def test_a_call_made_at_the_same_time_is_no_correction():
    def choose(*names):
        return {"layer": "selection", "options": ["refund"], "choice": list(names)}

    missing = refund(error="order not found")
    assert fails(choose("refund", "refund"), missing, refund("B42"))
    assert not fails(choose("refund"), missing, choose("refund"), refund("B42"))
