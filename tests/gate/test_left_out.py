"""A gate does not pass on what was left out of a suite's run."""

import pytest

from tests.support.samples import answer, generation, rag, retrieval, tool
from tests.support.spans import TRACE_ID, export, llm, span

CASE = {"suite": "s", "version": "1", "case": "c"}


def gate(service, **criterion):
    criterion = {"frame": "suite"} | (criterion or {"rate": "success", "min": 1})
    return service.post("gate", {"app": "desk", "criteria": [criterion]})["decision"]


@pytest.mark.parametrize(
    "sent",
    [
        answer(expected={"sources": ["hotel-policy"]}),
        answer(expected={"sources": ["a"]}, steps=[retrieval(documents=["a text with no id"])]),
        answer(expected={"choice": "search"}, steps=[generation()]),
        answer(expected={"choice": "search"}, steps=[{"layer": "selection"}]),
        answer(expected={"choice": "search"}, steps=[{"layer": "end_to_end", "status": "pass"}]),
        rag(expected={"contain": ["750"]}),
        rag(expect={"contains": ["750"]}),
    ],
)
def test_a_case_cannot_pass_on_an_expectation_that_was_not_checked(lite, sent):
    passing = (rag(**CASE | {"case": name}) for name in "ab")
    lite.send(sent | CASE | {"id": "t"}, *passing)
    overall = lite.trace("t")["layers"]["end_to_end"]
    assert (overall["status"], overall["reasons"]) == ("unverified", ["unchecked_expectation"])
    assert gate(lite) == "fail"
    assert gate(lite, rate="failure.end_to_end", max=0) == "inconclusive"


def test_a_tools_step_shows_that_it_was_chosen(lite):
    lite.send(answer(expected={"choice": "search"}, steps=[tool("search")], **CASE))
    assert gate(lite) == "pass"


@pytest.mark.parametrize("key", ["contain", "outcome"])
def test_an_expectation_on_a_span_that_cannot_be_read_is_unchecked(lite, key):
    stated = {"tidegauge.suite": "s", "tidegauge.case": "c", f"tidegauge.expected.{key}": "750"}
    export(lite, span(1, attributes=stated), llm())
    assert lite.trace(TRACE_ID)["layers"]["end_to_end"]["reasons"] == ["unchecked_expectation"]


@pytest.mark.parametrize("others", [["a"], ["a", "c"], []], ids=["a case", "a repeat", "the run"])
def test_erasing_what_failed_leaves_a_missing_case(service, clock, others):
    service.send(rag(**CASE, run="earlier", time=clock.ago(hours=1)) | {"case": "a"})
    failing = rag(id="bad", expected={"contains": ["manager"]}, **CASE)
    service.send(failing, *(rag(**CASE | {"case": name}) for name in others))
    assert gate(service) == "fail"
    service.http.delete("/api/v1/traces/bad").raise_for_status()
    assert service.get("rates", app="desk", frame="suite")["frame"]["missing"] == 1
    assert gate(service) == "inconclusive"
    clock.advance(minutes=1)
    service.send(*(rag(**CASE | {"case": name, "run": "later"}) for name in "ac"))
    assert gate(service) == "pass"


def test_a_run_that_has_partly_expired_has_missing_cases(start, database_url, clock):
    service = start(database_url, retention={"traces": "1d"})
    service.send(rag(expected={"contains": ["manager"]}, time=clock.ago(hours=2), **CASE))
    service.send(rag(**CASE | {"case": "a"}))
    clock.advance(hours=23)
    service.run("expire")
    assert gate(service) == "inconclusive"
    clock.advance(hours=2)
    service.run("expire")
    assert service.get("rates", app="desk", frame="suite")["frame"]["cases"] == 0
