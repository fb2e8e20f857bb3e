from tests.support.samples import ANSWER, QUESTION, retrieval
from tests.support.spans import export, llm, retriever, span

WRONG = {"output": "I think it is free."}


def spans_of(call, output=ANSWER):
    _, trace_id, parent, _ = call["traceparent"].split("-")
    own = {"traceId": trace_id}
    return span(1, parentSpanId=parent, kind=2, **own), retriever(**own), llm(output=output, **own)


def statuses(result):
    return {case["case"]: case["status"] for case in result["cases"]}


def live_requests(service):
    return service.get("rates", app="desk")["frame"]["requests"]


def test_the_apps_spans_are_the_cases_steps_and_never_live_traffic(suite):
    suite.store("early", "late")
    run, invented = suite.start(), "The hotel limit is 750 euros, or 999 euros."
    early, late = run["calls"]
    export(suite.service, *spans_of(early, invented))
    assert (live_requests(suite.service), run["instrumented"]) == (0, False)
    result = suite.finish(run, early={"output": invented})
    assert [case["first_failure"] for case in result["cases"]] == ["generation", None]
    assert ("999" in result["evidence"]["early"], result["traced"]) == (True, 1)
    export(suite.service, *spans_of(late))
    result = suite.finish(run, [])
    trace = suite.service.trace(result["cases"][1]["trace_id"])
    assert [step["layer"] for step in trace["steps"]] == ["retrieval", "context", "generation"]
    assert (result["traced"], result["spans"], trace["input"]) == (2, 6, QUESTION)
    assert (live_requests(suite.service), suite.start()["instrumented"]) == (0, True)


def test_a_reply_may_be_a_trace_but_cannot_choose_its_measure(lite_suite):
    lite_suite.store("steps", "cheat", "invalid", "error")
    result = lite_suite.finish(
        lite_suite.start(),
        steps={"output": ANSWER, "steps": [retrieval(error="timeout")]},
        cheat=WRONG | {"expected": {}, "suite": None, "case": "steps"},
        invalid={"output": ANSWER, "steps": [{"layer": "magic"}]},
        error={"error": "timed out"},
    )
    assert set(statuses(result).values()) == {"fail"}
    assert [case["first_failure"] for case in result["cases"]][-1] == "retrieval"
    assert "no valid trace: steps.0.layer" in result["evidence"]["invalid"]


def test_an_interrupted_run_is_inconclusive_and_keeps_what_finished(suite):
    suite.store("a", "b")
    suite.finish(suite.start())
    assert suite.gate() == "pass"
    run = suite.start(repeats=2)
    assert suite.gate() == "inconclusive"
    result = suite.finish(run, run["calls"][:3])
    assert (statuses(result), result["missing"]) == ({"a": "pass"}, ["b"])
    assert (suite.gate(), suite.service.get("ingest")["unread"]) == ("inconclusive", [])
    assert (suite.finish(run)["finished"], suite.gate()) == (4, "pass")


def test_a_retry_of_failed_cases_is_no_evidence_for_a_gate(lite_suite):
    lite_suite.store("a", "b")
    assert lite_suite.call("POST", "runs", {"version": "1", "failed": True}).status_code == 422
    lite_suite.finish(lite_suite.start(), b=WRONG)
    retry = lite_suite.start(failed=True)
    result = lite_suite.finish(retry)
    assert (statuses(result), result["missing"], result["partial"]) == ({"b": "pass"}, [], True)
    assert lite_suite.gate() == "fail"
    assert lite_suite.gate(run=retry["run"], min=0.1) == "inconclusive"


def test_a_run_says_what_was_fixed_and_broken(lite_suite):
    lite_suite.store("a", "b", "c")
    lite_suite.finish(lite_suite.start("1"), a=WRONG)
    result = lite_suite.finish(lite_suite.start("2"), b=WRONG)
    assert (result["previous"], result["fixed"], result["broken"]) == ("1", ["a"], ["b"])


def test_a_files_cases_are_run_without_being_stored(lite_suite):
    cases = [{"case": "a", "input": QUESTION, "expected": {"contains": "750"}}]
    run = lite_suite.start(cases=cases)
    assert statuses(lite_suite.finish(run, a=WRONG)) == {"a": "fail"}
    assert lite_suite.call("POST", "runs", {"version": "1"}).status_code == 404
    assert lite_suite.store("a")["revision"] == run["revision"]
