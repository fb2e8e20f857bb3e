"""The suite frame counts cases, not traces, and keeps them out of every other frame."""

import pytest

from tests.support.samples import cases, counts, statuses

APP = "travel-desk"
TRAVEL = cases("travel_suite.jsonl")


def suite(service, version, **query):
    return service.get("rates", app=APP, frame="suite", suite="travel", version=version, **query)


def sent(version, case):
    return next(each for each in TRAVEL if (each["version"], each["case"]) == (version, case))


def without(version, case):
    return [each for each in TRAVEL if each != sent(version, case)]


def matrix(service):
    return service.get("report", app=APP)["apps"][0]["suites"][0]


@pytest.mark.parametrize("name", ["travel_suite.jsonl", "travel_suite_zh.jsonl"])
def test_two_versions_with_one_score_fail_in_different_layers(service, name):
    service.send(*cases(name))
    for version in "RG":
        rates = suite(service, version)["rates"]
        assert (counts(rates["success"]), rates["success"]["value"]) == ((3, 4), 0.75)
        assert (counts(rates["answer_accuracy"]), rates["answer_accuracy"]["value"]) == ((2, 2), 1)
        assert {(rate["low"], rate["high"]) for rate in rates.values()} == {(None, None)}
        assert statuses(service.trace(f"travel-{version}-unsupported"))["end_to_end"] == "pass"
    middle = ("retrieval", "context", "generation")
    for trace_id, first, expected in [
        ("travel-R-current", "retrieval", ["fail", "not_reached", "not_reached"]),
        ("travel-G-historical", "generation", ["pass", "pass", "fail"]),
    ]:
        trace = service.trace(trace_id)
        assert trace["first_failure"] == first
        assert [statuses(trace)[layer] for layer in middle] == expected
    traffic = service.rates(APP).values()
    assert {(rate["denominator"], rate["value"]) for rate in traffic} == {(0, None)}


@pytest.mark.parametrize("case", ["approval", "current"])
def test_running_one_case_ten_times_leaves_four_cases(service, case):
    service.send(*TRAVEL, *[sent("R", case) | {"id": f"again-{n}"} for n in range(9)])
    reading = suite(service, "R")
    assert (reading["frame"]["cases"], reading["frame"]["traces"]) == (4, 13)
    assert counts(reading["rates"]["success"]) == (3, 4)
    assert counts(reading["rates"]["first_failure.retrieval"]) == (1, 4)


def test_a_case_succeeds_only_if_every_repeat_does(service):
    service.send(*TRAVEL, sent("R", "approval") | {"id": "wrong", "output": "Nobody has to."})
    reading = suite(service, "R")
    assert counts(reading["rates"]["success"]) == (2, 4)
    assert counts(reading["rates"]["answer_accuracy"]) == (1, 2)
    result = next(each for each in reading["cases"] if each["case"] == "approval")
    assert (result["trace_id"], result["passed"], result["repeats"]) == ("wrong", 1, 2)


def test_a_case_that_sent_nothing_stays_in_the_denominator_and_is_listed(service):
    service.send(*without("G", "approval"))
    reading = suite(service, "G")
    assert counts(reading["rates"]["success"]) == (2, 4)
    assert reading["rates"]["success"]["worst_case"] == [0.5, 0.75]
    assert (reading["frame"]["cases"], reading["frame"]["missing_cases"]) == (4, ["approval"])


def test_a_stated_size_counts_a_case_that_no_run_has_sent(service):
    service.send(*[each | {"suite_size": 4} for each in TRAVEL[:3]])
    reading = suite(service, "R")
    assert (counts(reading["rates"]["success"]), reading["frame"]["missing"]) == ((2, 4), 1)


def test_missing_cases_are_named_from_any_other_run(service):
    traces = [each for each in without("G", "approval") if each != sent("R", "current")]
    service.send(*[each | {"suite_size": 4} for each in traces])
    names = [suite(service, version)["frame"]["missing_cases"] for version in "RG"]
    assert names == [["current"], ["approval"]]


def test_the_latest_run_is_read_unless_one_is_named(service, clock):
    service.send(*[each | {"run": "before"} for each in TRAVEL])
    clock.advance(days=3)
    repaired = [sent("G", "current"), *TRAVEL[1:4]]
    service.send(*[e | {"id": e["case"], "version": "R", "run": "after"} for e in repaired])
    assert counts(suite(service, "R")["rates"]["success"]) == (4, 4)
    assert counts(suite(service, "R", run="before")["rates"]["success"]) == (3, 4)


def test_the_report_sets_cases_against_versions_and_says_what_to_rerun(service, clock):
    service.send(*TRAVEL[:4])
    clock.advance(hours=1)
    service.send(*without("G", "approval")[4:])
    found = matrix(service)
    assert [each["frame"]["version"] for each in found["versions"]] == ["R", "G"]
    assert {case: [r and r["status"] for r in row] for case, row in found["cases"].items()} == {
        "approval": ["pass", None],
        "current": ["fail", "pass"],
        "historical": ["pass", "fail"],
        "unsupported": ["pass", "pass"],
    }
    assert [
        (r["version"], r["layer"], r["failed"], r["also_affected"]) for r in found["rerun"]
    ] == [
        ("R", "retrieval", ["current"], ["approval", "historical", "unsupported"]),
        ("G", "generation", ["historical"], ["current", "unsupported"]),
    ]
