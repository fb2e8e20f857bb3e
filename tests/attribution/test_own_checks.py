"""An app's own named checks."""

import pytest

from tests.attribution.test_assess import assessed, said
from tests.attribution.test_expectations import call, case, reply
from tidegauge.attribution.assess import CHECKS_VERSION, checks_version
from tidegauge.config import AppSettings, load_settings
from tidegauge.errors import InputError

TICKET = "See T-12."
NO_TICKETS = {"layer": "generation", "must_not_match": r"T-\d+"}


def checked(trace, layer="generation", **rule):
    return said(trace, layer, checks={"mine": {"layer": layer} | rule})


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"must_not_match": r"T-\d+"}, "Fine.", TICKET),
        ({"must_match": ["See", r"\d"]}, TICKET, "See it."),
        ({"max_chars": 5}, "Finé.", "Finer."),
        ({"schema": {"required": ["a"]}}, '{"a": 1}', '{"b": 1}'),
        ({"schema": '{"pattern": "^(a+)+$"}'}, '"aa"', f'"{"a" * 99}!"'),
        ({"schema": {}}, "[1]", "Not JSON."),
    ],
)
@pytest.mark.parametrize("layer", ["generation", "end_to_end"])
def test_a_check_passes_or_fails_its_layer_even_without_steps(rule, good, bad, layer):
    assert checked(case(None, output=good), layer, **rule) == "pass"
    assert checked(case(None, output=bad), layer, **rule) == "fail mine"


def test_a_check_may_look_at_the_input_or_at_its_layers_content():
    trace = case(None, call(result=TICKET), reply(), input="Hello")
    assert checked(trace, "tool", must_not_match="T-") == "pass"
    assert checked(trace, "tool", on="layer", must_not_match="T-") == "fail mine"
    assert checked(trace, "selection", on="input", max_chars=4) == "fail mine"
    assert checked(trace, "retrieval", on="layer", max_chars=4) == "not_observed"


def test_an_earlier_failure_stays_the_first():
    trace = case(None, call(), call("other", error="down"), output=TICKET)
    assert assessed(trace, checks={"mine": NO_TICKETS}).pattern.first_failure == "tool"


def test_without_content_a_check_is_unverified_and_a_case_cannot_pass():
    trace = case(None, output=None, outcome="answered", suite="smoke")
    assert checked(trace, **NO_TICKETS) == "unverified no_content"
    ending = said(trace, "end_to_end", checks={"mine": NO_TICKETS})
    assert ending == "unverified unchecked_expectation"


def test_a_request_that_failed_is_not_failed_again():
    trace = case(None, output="", error="down")
    assert checked(trace, must_match="Dear") == "not_observed"
    assert checked(trace | {"steps": [reply()]}, must_match="Dear") == "unverified no_content"


def test_only_an_app_with_checks_gets_another_version():
    rules = ({}, {"a": NO_TICKETS}, {"b": NO_TICKETS}, {"a": NO_TICKETS | {"max_chars": 0}})
    versions = [checks_version(AppSettings(checks=each)) for each in rules]
    assert versions[0] == str(CHECKS_VERSION)
    assert len(set(versions)) == len(rules)


@pytest.mark.parametrize(
    ("name", "rule", "cause"),
    [
        ("misquote", "max_chars = 1", "checks.misquote: a built-in reason"),
        ("'a b'", "max_chars = 1", "a check's name"),
        ("mine", "", "give must_match"),
        ("mine", "must_match = '(a'", "missing \\)"),
        ("mine", "schema = { type = 'text' }", "mine.schema: .*text"),
        ("mine", "schema = { pattern = '(?=a)' }", "mine.schema"),
        ("mine", "schema = { '$ref' = 'other.json' }", "mine.schema"),
    ],
)
def test_a_bad_check_is_refused_with_its_cause(tmp_path, name, rule, cause):
    path = tmp_path / "settings.toml"
    path.write_text(f"[apps.desk.checks.{name}]\nlayer = 'generation'\n{rule}")
    with pytest.raises(InputError, match=cause):
        load_settings(path)
