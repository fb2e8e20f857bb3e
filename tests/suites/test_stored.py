import pytest

from tests.support.samples import ANSWER, QUESTION, answer

TURNS = [
    {"role": "user", "content": "I go to Bern."},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": QUESTION},
]


def talk(**fields):
    messages = [{"role": "system", "content": "Be brief."}, *TURNS]
    return {
        "app": "desk",
        "messages": [*messages, {"role": "assistant", "content": "No."}],
    } | fields


def sent(case, output=ANSWER, **fields):
    return answer(suite="hotels", case=case, version="1", run="a", output=output) | fields


def test_cases_are_added_changed_and_removed(suite):
    first = suite.store("b", "a")
    assert [case["case"] for case in first["cases"]] == ["a", "b"]
    assert suite.store("a", contains="90")["revision"] != first["revision"]
    assert suite.store("a") == first == suite.ok("GET", "cases")
    assert suite.ok("DELETE", "cases/a") == {"removed": 1}
    assert suite.call("DELETE", "cases/a").status_code == 404
    assert [case["case"] for case in suite.store("c", replace=True)["cases"]] == ["c"]
    assert suite.ok("DELETE", "cases") == {"removed": 1}


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"case": "b"}, "give its `input`"),
        ({"input": "?"}, "case 2: case"),
        ({"case": "a", "input": "other"}, "an earlier one is named 'a'"),
        ({"case": "b", "input": "?", "expect": {}}, "expect: a case has only"),
        ({"case": "b", "input": "?", "expected": {"contain": "x"}}, "expected.contain"),
        ({"case": "b", "input": "?", "as_of": "soon"}, "as_of"),
        ({"from_trace": "nowhere"}, "nowhere"),
    ],
)
def test_one_bad_case_stores_none(lite_suite, case, cause):
    reply = lite_suite.call("POST", "cases", [{"case": "a", "input": "?"}, case])
    assert (reply.is_client_error, cause in reply.json()["detail"]) == (True, True)
    assert lite_suite.ok("GET", "cases")["cases"] == []


def test_a_case_from_a_trace_keeps_its_conversation(lite_suite):
    lite_suite.service.send(talk(id="bad", environment="eu", as_of="2026-03-01"))
    [case] = lite_suite.ok("POST", "cases", [{"from_trace": "bad"}])["cases"]
    assert (case["input"], case["messages"], case["as_of"]) == (QUESTION, TURNS, "2026-03-01")
    exported = lite_suite.service.get("cases/bad")
    assert (exported["messages"], exported["environment"]) == (TURNS, "eu")
    [again] = lite_suite.ok("POST", "cases", [exported])["cases"]
    assert (again["messages"], again["from_trace"]) == (TURNS, "bad")


def test_stored_cases_size_a_run_and_supply_its_expectations(suite):
    revision = suite.store("a", "b", "c")["revision"]
    weaker = {"contains": "No"}
    suite.service.send(sent("a"), sent("b", "No idea.", id="wrong", expected=weaker), sent("stray"))
    reading = suite.reading()
    frame, success = reading["frame"], reading["rates"]["success"]
    assert (frame["revision"], frame["missing_cases"]) == (revision, ["c"])
    assert (success["numerator"], success["denominator"]) == (2, 4)
    assert suite.service.trace("wrong")["expected"]["contains"] == ["750"]


def test_a_run_keeps_its_revision_and_a_later_case_reopens_the_gate(suite):
    revision = suite.store("a", "b")["revision"]
    suite.service.send(sent("a"))
    suite.store("b", contains="never said")
    suite.service.send(sent("b"))
    reading = suite.reading()
    assert (reading["frame"]["revision"], reading["rates"]["success"]["value"]) == (revision, 1)
    assert (reading["frame"]["unmet"], suite.gate()) == (["b"], "inconclusive")
    suite.ok("DELETE", "cases/b")
    assert suite.gate() == "pass"


@pytest.mark.parametrize("path", ["traces/bad", "users/ann"])
def test_erasure_reaches_the_cases_made_from_a_trace(suite, path):
    suite.service.send(talk(id="bad", user="ann"))
    suite.store("other")
    suite.ok("POST", "cases", [{"from_trace": "bad", "expected": {"contains": "Bern"}}])
    results = suite.finish(suite.start())["cases"]
    assert suite.service.http.delete(f"/api/v1/{path}").json() == {"traces": 1, "cases": 1}
    assert [case["case"] for case in suite.ok("GET", "cases")["cases"]] == ["other"]
    assert suite.service.http.get(f"/api/v1/traces/{results[0]['trace_id']}").status_code == 404
    assert ("bad" in str(suite.reading()), suite.gate()) == (False, "inconclusive")


def test_erasure_reaches_the_runs_of_a_case_that_was_removed(lite_suite):
    lite_suite.service.send(talk(id="bad"))
    lite_suite.ok("POST", "cases", [{"case": "bern", "from_trace": "bad"}])
    [result] = lite_suite.finish(lite_suite.start())["cases"]
    lite_suite.ok("DELETE", "cases")
    assert lite_suite.service.http.delete("/api/v1/traces/bad").json()["cases"] == 1
    assert lite_suite.service.http.get(f"/api/v1/traces/{result['trace_id']}").status_code == 404
