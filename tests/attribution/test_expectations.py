"""What a case may expect of the answer's wording and of the calls."""

import pytest
from pydantic import ValidationError

from tests.attribution.test_assess import assessed, said

UNCHECKED = "unverified unchecked_expectation"
REFUND = {"name": "refund", "arguments": {"order": "A", "to": {"card": True}}}
GIVEN = {"order": "A", "amount": 5, "to": {"card": True, "bank": False}}


def reply(text="It is done."):
    return {"layer": "generation", "output": text}


def chose(*names):
    return {"layer": "selection", "options": ["refund", "cancel"], "choice": names}


def call(name="refund", arguments=GIVEN, **fields):
    return {"layer": "tool", "name": name, "arguments": arguments, "result": "ok"} | fields


def case(expected, *steps, output="It is done.", **fields):
    return {"app": "desk", "output": output, "expected": expected, "steps": steps} | fields


@pytest.mark.parametrize(
    ("expected", "steps", "reason"),
    [
        ({"tools": "refund"}, [reply()], "tool_not_called"),
        ({"tools": "refund"}, [chose("cancel"), call("cancel"), reply()], "tool_not_called"),
        ({"tools": REFUND}, [call(arguments=GIVEN | {"order": "B"})], "unexpected_arguments"),
        ({"tools": REFUND}, [call(arguments=GIVEN | {"to": {"card": 1}})], "unexpected_arguments"),
        ({"not_tools": "cancel"}, [chose("cancel"), reply()], "forbidden_tool"),
        ({"not_tools": "cancel"}, [call("cancel", incomplete=True)], "forbidden_tool"),
        ({"max_calls": 0}, [call(), reply()], "too_many_calls"),
        ({"max_calls": 1}, [call(), call(), reply()], "too_many_calls"),
    ],
)
def test_wrong_calls_fail_selection_first(expected, steps, reason):
    trace = case(expected, *steps)
    assert said(trace, "selection").split()[:2] == ["fail", reason]
    assert assessed(trace).pattern.first_failure == "selection"
    assert said(trace, "end_to_end", disabled_checks=[reason]).startswith(UNCHECKED)


@pytest.mark.parametrize(
    "trace",
    [
        case({"tools": [REFUND], "not_tools": "cancel", "max_calls": 1}, chose("refund"), call()),
        case({"tools": REFUND}, call(arguments='{"order": "A", "to": {"card": true}}')),
        case({"tools": {"name": "refund", "arguments": '{"amount": 5.0}'}}, call()),
        case({"tools": REFUND}, call(arguments={"args": [], "kwargs": GIVEN})),
        case({"tools": "refund"}, chose("refund"), reply(), partial=True),
        case({"max_calls": 0}, reply()),
        case({"max_calls": 1}, call(error="timeout"), call()),
        case({"not_contains": "now"}, output="There is no way round it."),
        case({"not_contains": "75"}, output="It is 750."),
        case({"not_contains": "T-12"}, reply("It is done, see T-12.")),
        case({"matches": ["^It", "(?i)DONE"]}, reply()),
    ],
)
def test_a_case_that_meets_them_passes(trace):
    assert said(trace, "end_to_end") == "pass"


@pytest.mark.parametrize(
    "trace",
    [
        case({"tools": "refund"}),
        case({"not_tools": "refund"}),
        case({"max_calls": 0}),
        case({"max_calls": 0}, {"layer": "generation", "status": "pass"}),
        case({"tools": "refund"}, reply(), partial=True),
        case({"not_tools": "refund"}, {"layer": "selection", "stop_reason": "tool_calls"}, reply()),
        case({"not_tools": "refund"}, call(None), reply()),
        case({"tools": REFUND}, call(arguments=None)),
        case({"tools": REFUND}, call(arguments="__REDACTED__")),
        case({"tools": REFUND}, chose("refund"), reply()),
        case({"not_contains": "sorry"}, output=None, outcome="answered"),
        case({"matches": "sorry"}, reply(), output=None, partial=True),
    ],
)
def test_what_cannot_be_seen_neither_passes_nor_fails(trace):
    status, *reasons = said(trace, "end_to_end").split()
    assert status == "unverified"
    assert "unchecked_expectation" in reasons


@pytest.mark.parametrize(
    ("expected", "reason"),
    [
        ({"not_contains": "SEE  ticket"}, "forbidden_text"),
        ({"not_contains": 1200}, "forbidden_text"),
        ({"matches": r"^\d+$"}, "pattern_unmatched"),
    ],
)
def test_wrong_wording_fails_where_it_was_written(expected, reason):
    text = "See ticket 1,200."
    assert said(case(expected, reply(text), output=text), "generation") == f"fail {reason}"
    assert said(case(expected, output=text), "end_to_end") == f"fail {reason}"


def test_a_pattern_that_would_backtrack_is_decided():
    trace = case({"matches": "^(a+)+$"}, output="a" * 50_000 + "!")
    assert said(trace, "end_to_end") == "fail pattern_unmatched"


@pytest.mark.parametrize(
    ("expected", "cause"),
    [
        ({"matches": "(a"}, "missing \\)"),
        ({"matches": "(?=a)"}, "not an RE2 pattern"),
        ({"tools": {"name": "refund", "args": {}}}, "args"),
        ({"not_contains": " "}, "not_contains"),
        ({"max_calls": -1}, "max_calls"),
    ],
)
def test_a_bad_expectation_is_refused_with_its_cause(expected, cause):
    with pytest.raises(ValidationError, match=cause):
        assessed(case(expected))
