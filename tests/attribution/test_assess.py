"""The rules for outcomes, statuses and reasons. A case is a trace and what must be said of it."""

import pytest
from pydantic import TypeAdapter

from tests.support.samples import (
    ANSWER,
    POLICY,
    answer,
    context,
    error,
    generation,
    rag,
    retrieval,
    tool,
)
from tidegauge.attribution.assess import assess
from tidegauge.config import AppSettings
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Layer, Reason, Sign

READER = TypeAdapter(Trace)
OLD = {"id": "old-policy", "text": "Rooms were capped at 600 CNY.", "valid_to": "2025-12-31"}
NEW = {"id": "hotel-policy", "text": POLICY}
TAXI = {"id": "taxi-policy", "text": "Taxis are refunded against a printed receipt."}
EMPTY = retrieval(documents=[])
FILTERED = "Error code: 400 - content_filter"
GRANTED, DENIED = {"id": "a", "granted": True}, {"id": "a", "granted": False}

RECURSIVE = {"anyOf": [{"type": "array", "items": {"$ref": "#"}, "minItems": n} for n in (0, 1)]}


def assessed(trace, **settings):
    fields = {"id": "t", "as_of": "2026-09-14"} | trace
    return assess(READER.validate_python(fields), AppSettings(**settings))


def said(trace, layer, **settings):
    """A layer's status and then its reasons, as words."""
    found = assessed(trace, **settings)
    reasons = [finding.reason for finding in found.findings if finding.layer == layer]
    return " ".join([found.pattern.status(Layer(layer)), *reasons])


def steps(*each, **fields):
    return answer(steps=each, **fields)


def selection(choice="search", **fields):
    return {"layer": "selection", "options": ["reply", "search"], "choice": choice} | fields


def citing(source, quote=None):
    return generation(citations=[{"source": source, "quote": quote}])


def grounded(last, **fields):
    return steps(retrieval(), context(), last, **fields)


def cancel(**fields):
    return tool(side_effect=True, **fields)


def keyed(receipt):
    return cancel(approval=GRANTED, idempotency_key="k", receipt=receipt)


VERDICTS = {
    "selection": [
        ("pass", steps(selection())),
        ("fail choice_not_offered", steps(selection("delete"))),
        ("fail choice_not_offered", steps(selection(["search", "delete"]))),
        ("fail unparsable_choice", steps(selection(None))),
        ("fail truncated_output", steps(selection(stop_reason="MAX_TOKENS"))),
        ("fail too_many_calls", steps(selection(["search", "search"], max_calls=1))),
        ("pass", steps(selection(max_calls=1), tool(error="busy"), tool())),
        ("fail unexpected_choice", steps(selection("reply"), expected={"choice": "search"})),
        ("unverified no_content", steps({"layer": "selection"})),
        ("unverified refusal", steps(selection(None, stop_reason="refusal"))),
    ],
    "retrieval": [
        ("fail error", steps(retrieval(documents=None, error="index down"))),
        ("fail only_stale_sources", steps(retrieval(documents=[OLD]))),
        ("pass", steps(retrieval(documents=[OLD]), as_of="2025-12-31")),
        ("pass", steps(retrieval(documents=[OLD, NEW]))),
        ("fail source_missing", steps(retrieval(), expected={"sources": ["taxi-policy"]})),
        ("fail source_missing", steps(EMPTY, expected={"sources": ["taxi-policy"]})),
        ("unverified empty_retrieval", steps(EMPTY)),
        ("pass", steps(EMPTY, expected={"outcome": "abstained"})),
        ("pass", steps(EMPTY, retrieval())),
        ("unverified no_content", steps(retrieval(documents=None))),
        ("pass", steps(retrieval(documents=None, status="pass"))),
        ("fail reported_failure", steps(retrieval(status="fail", reason="wrong tenant"))),
        ("pass", steps(retrieval(), {"layer": "retrieval", "status": "pass"})),
    ],
    "context": [
        ("pass", steps(retrieval(documents=[NEW, TAXI, OLD]), context())),
        ("fail documents_dropped", steps(retrieval(), context("Be brief."))),
        (
            "fail source_lost",
            steps(retrieval(documents=[NEW, TAXI]), context(), expected={"sources": [TAXI["id"]]}),
        ),
        ("fail figure_cut", steps(retrieval(), context("The hotel limit is 750\n\nAnswer."))),
        ("unverified no_content", steps(retrieval(), context(None))),
        ("unverified no_documents", steps(context())),
        ("unverified incomplete", steps(retrieval(), context("Be brief.", incomplete=True))),
    ],
    "generation": [
        ("pass", grounded(citing("hotel-policy", POLICY))),
        ("fail error", steps(generation(None, error="overloaded"))),
        ("fail empty_output", steps(generation(" "))),
        ("pass", steps(generation("", stop_reason="tool_calls"), tool(), generation())),
        ("fail error", steps(generation(stop_reason="FinishReason.MALFORMED_FUNCTION_CALL"))),
        ("unverified cancelled", steps(generation("", stop_reason="abort"))),
        ("fail truncated_output", steps(generation(stop_reason="length"))),
        ("fail broken_structure", steps(generation("{", schema={"type": "object"}))),
        ("fail broken_structure", steps(generation("{}", schema={"required": ["limit"]}))),
        ("fail broken_structure", steps(generation("[" * 40 + "1" + "]" * 40, schema=RECURSIVE))),
        ("fail broken_structure", steps(generation("[" * 300 + "]" * 300, schema={"enum": [1]}))),
        ("unverified invalid_schema", steps(generation("{}", schema={"type": "nonsense"}))),
        ("fail unknown_citation", grounded(citing("taxi-policy"))),
        ("fail misquote", grounded(citing("hotel-policy", "Suites are always allowed."))),
        (
            "fail stale_citation",
            steps(
                retrieval(documents=[NEW, OLD]),
                context(f"{POLICY}\n{OLD['text']}"),
                citing("old-policy"),
            ),
        ),
        ("fail unsupported_figure", rag("Up to 900 CNY.")),
        ("unverified unshown_working", rag("The total is 2,250 CNY.")),
        ("pass", rag("1. Up to ７５０ CNY [2].")),
        ("pass", steps(context(), generation("Up to 900 CNY."))),
        ("pass", steps(retrieval(), generation("Up to 900 CNY."))),
        (
            "fail unsupported_figure",
            steps(
                retrieval(),
                context(),
                generation("Up to 900 CNY."),
                {"layer": "generation", "status": "pass"},
            ),
        ),
        ("fail text_missing", rag(expected={"contains": ["manager"]})),
        ("unverified no_content", steps(generation(None), output=None)),
        ("unverified refusal", steps(generation("", stop_reason="content_filter"), output="")),
        ("unverified refusal", error(error=FILTERED, steps=[generation(None, error=FILTERED)])),
        ("unverified refusal", error(error=FILTERED, steps=[generation(None, error="HTTP 400")])),
        ("unverified refusal", error(error=FILTERED, steps=[generation("")])),
        ("unverified refusal", steps(generation(""), outcome="refused")),
        ("fail error", steps(generation(None, error="timed out"), outcome="refused")),
    ],
    "tool": [
        ("fail error", steps(tool(error="busy"))),
        ("pass", steps(tool(error="busy"), tool())),
        ("fail error", steps(tool(), tool(error="busy"))),
        ("fail error", steps(tool(error="busy"), tool("look_up"))),
        ("pass", steps(cancel(approval=GRANTED, receipt="r"))),
        ("fail unapproved_effect", steps(cancel(receipt="r"))),
        ("fail unapproved_effect", steps(cancel(approval={"id": "a"}, receipt="r"))),
        ("pass", steps(cancel(approval={"id": "a"}))),
        ("fail unapproved_effect", steps(cancel(arguments=1, approval=GRANTED), cancel(receipt=2))),
        ("pass", steps(cancel(approval=DENIED))),
        ("fail effect_after_denial", steps(cancel(approval=DENIED, receipt="r"))),
        ("fail effect_after_denial", steps(cancel(approval=DENIED), cancel(receipt="r"))),
        ("pass", steps(cancel(approval=DENIED), cancel(approval=GRANTED, receipt="r"))),
        ("pass", steps(tool(error="busy", max_attempts=2), tool())),
        ("fail too_many_attempts", steps(tool(error="busy", max_attempts=1), tool())),
        ("pass", steps(keyed("r1"), keyed("r1"))),
        ("fail second_receipt", steps(keyed("r1"), keyed("r2"))),
    ],
    "end_to_end": [
        ("pass", answer()),
        ("fail request_failed", error()),
        ("fail layer_failed", steps(generation(), cancel(receipt="r"))),
        ("fail unexpected_outcome", answer(expected={"outcome": "abstained"})),
        ("fail text_missing", answer(expected={"contains": ["manager"]})),
        ("pass", answer(outcome="refused", expected={"outcome": "refused"})),
        ("unverified not_answered", answer(outcome="abstained")),
        ("unverified not_answered", answer(outcome="refused")),
        ("unverified no_content", answer(output=None)),
    ],
}
VERDICT_CASES = [(layer, *case) for layer, cases in VERDICTS.items() for case in cases]
SETTINGS_CASES = [
    ("retrieval", "fail nothing_retrieved", steps(EMPTY), {"empty_retrieval": "fail"}),
    ("tool", "fail unapproved_effect", steps(tool()), {"approval_tools": ["cancel_order"]}),
    ("tool", "pass", steps(tool("look_up")), {"approval_tools": ["cancel_order"]}),
]


@pytest.mark.parametrize(("layer", "verdict", "trace"), VERDICT_CASES)
def test_a_layer_gets_the_status_and_reasons_that_its_evidence_shows(layer, verdict, trace):
    assert said(trace, layer) == verdict
    assert all(finding.evidence for finding in assessed(trace).findings)


@pytest.mark.parametrize(("layer", "verdict", "trace", "settings"), SETTINGS_CASES)
def test_an_apps_settings_tighten_its_checks(layer, verdict, trace, settings):
    assert said(trace, layer, **settings) == verdict


def test_every_reason_has_a_case():
    covered = {word for case in VERDICT_CASES + SETTINGS_CASES for word in case[1].split()[1:]}
    elsewhere = {
        Reason.TOO_LARGE,
        Reason.CHECK_CRASHED,
        Reason.UNCHECKED_EXPECTATION,
        *(Reason.TOOL_NOT_CALLED, Reason.UNEXPECTED_ARGUMENTS, Reason.FORBIDDEN_TOOL),
        *(Reason.FORBIDDEN_TEXT, Reason.PATTERN_UNMATCHED),
        *(s.reason for s in Sign),
    }
    assert covered == set(Reason) - elsewhere


@pytest.mark.parametrize(
    ("outcome", "basis", "trace"),
    [
        ("abstained", "stated", error(outcome="abstained", error=FILTERED)),
        ("refused", "provider", error(error=FILTERED)),
        ("refused", "provider", error(error="Rejected as a result of our safety system")),
        ("refused", "provider", error(steps=[generation("", stop_reason="SAFETY")])),
        ("error", "error", error(error="content filter unavailable")),
        ("error", "error", error(output=ANSWER)),
        ("answered", "text", steps(tool(error="busy"))),
        ("answered", "text", steps(generation("", stop_reason="refusal"), generation())),
        ("answered", "text", steps(generation(), output=None)),
        ("error", "text", steps(generation(), output="")),
        ("undetermined", "no_content", answer(output=None)),
    ],
)
def test_the_outcome_follows_the_order_of_precedence(outcome, basis, trace):
    found = assessed(trace)
    assert (found.pattern.outcome, found.basis) == (outcome, basis)


@pytest.mark.parametrize(
    ("expected", "trace"),
    [
        ("not_observed not_observed not_observed not_observed not_observed pass", answer()),
        ("not_observed pass pass pass not_observed pass", rag()),
        (
            "fail not_reached not_reached not_reached not_reached fail",
            error(steps=[selection("delete")]),
        ),
        (
            "fail not_reached not_reached not_reached not_reached fail",
            error(steps=[selection("delete"), {"layer": "end_to_end", "status": "fail"}]),
        ),
        (
            "not_observed fail not_reached not_reached not_reached fail",
            error(steps=[retrieval(documents=None, error="index down")]),
        ),
        (
            "not_observed unverified not_reached not_reached not_observed unverified",
            steps(EMPTY, context("Be brief."), generation("No idea."), outcome="abstained"),
        ),
        (
            "not_observed pass fail not_reached not_observed fail",
            steps(retrieval(), context("Be brief."), generation("No idea."), outcome="abstained"),
        ),
        (
            "not_observed not_observed not_observed not_reached fail fail",
            error(steps=[tool(error="busy")]),
        ),
    ],
)
def test_a_layer_that_did_no_work_is_never_a_pass(expected, trace):
    assert " ".join(map(assessed(trace).pattern.status, Layer)) == expected


@pytest.mark.parametrize(
    ("first", "failed", "trace"),
    [
        (None, "", rag()),
        ("end_to_end", "end_to_end", error()),
        ("tool", "generation tool end_to_end", steps(tool(error="busy"), generation(""))),
        ("generation", "generation tool end_to_end", steps(generation(""), tool(error="busy"))),
        ("generation", "generation end_to_end", steps(tool(error="busy"), generation(""), tool())),
        ("selection", "selection tool end_to_end", steps(selection("x"), tool(error="busy"))),
    ],
)
def test_the_first_failure_is_the_earliest_in_time_and_later_ones_are_kept(first, failed, trace):
    pattern = assessed(trace).pattern
    assert pattern.first_failure == first
    assert [layer for layer in Layer if pattern.status(layer) == "fail"] == failed.split()


@pytest.mark.parametrize(
    ("disabled", "layer", "verdict", "trace"),
    [
        ("unsupported_figure", "generation", "pass", rag("Up to 900 CNY.")),
        ("unsupported_figure", "end_to_end", "pass", rag("Up to 900 CNY.")),
        ("misquote", "generation", "fail unsupported_figure", rag("Up to 900 CNY.")),
        (
            "unsupported_figure",
            "generation",
            "pass",
            grounded(generation("Up to 900 CNY.", incomplete=True)),
        ),
        (
            "truncated_output",
            "generation",
            "fail unsupported_figure",
            grounded(generation("Up to 900 CNY", stop_reason="length")),
        ),
        ("no_content", "retrieval", "unverified no_content", steps(retrieval(documents=None))),
        ("request_failed", "end_to_end", "unverified not_answered", error()),
        (
            "source_missing",
            "retrieval",
            "unverified empty_retrieval",
            steps(EMPTY, expected={"sources": ["taxi-policy"]}),
        ),
    ],
)
def test_switching_a_check_off_removes_that_failure_and_no_doubt(disabled, layer, verdict, trace):
    assert said(trace, layer, disabled_checks=[disabled]) == verdict


def test_only_settings_that_can_change_a_verdict_change_the_version_of_the_checks():
    plain = assessed(rag()).checks
    assert assessed(rag(), owners={"tool": "payments"}).checks == plain
    assert assessed(rag(), disabled_checks=["misquote"]).checks != plain


@pytest.mark.parametrize("status", ["pass", "fail"])
@pytest.mark.parametrize("layer", Layer)
def test_a_models_verdict_changes_no_assessment(layer, status):
    verdict = {"layer": layer, "name": "grader", "status": status, "checked_by": "model"}
    for _, _, trace in VERDICT_CASES:
        graded = trace | {"steps": [*trace.get("steps", ()), verdict]}
        assert assessed(graded) == assessed(trace)
