import pytest

from tests.support.samples import answer, counts, generation


def gate(service, version=None, **criterion):
    policy = {"app": "desk", "version": version, "criteria": [criterion]}
    return service.post("gate", policy)["criteria"][0]


def paid(cost, **fields):
    return answer(steps=[generation(cost=cost)], **fields)


def test_slow_counts_exactly_what_is_beyond_its_limit(service):
    service.send(*[answer(latency_ms=2000)] * 190, *[answer(latency_ms=2001)] * 10)
    ruling = gate(service, frame="traffic", rate="slow", over="2s", max=0.1)
    assert (ruling["decision"], counts(ruling["observed"])) == ("pass", (10, 200))
    assert gate(service, rate="slow", over="1999ms", max=0.1)["decision"] == "fail"


def test_costly_compares_two_versions(lite):
    lite.send(
        *[paid(0.01, version="1")] * 100, *[paid(0.01, version="2"), paid(0.06, version="2")] * 50
    )
    canary = {"rate": "costly", "against": "1", "max_increase": 0.1}
    assert gate(lite, "2", over=0.05, **canary)["decision"] == "fail"
    assert gate(lite, "2", over=0.06, **canary)["decision"] == "pass"


@pytest.mark.parametrize("unpriced", [30, 300])
def test_an_unpriced_request_is_not_taken_for_a_cheap_one(lite, unpriced):
    lite.send(*[paid(0.01)] * 100, *[paid(None)] * unpriced)
    assert gate(lite, rate="costly", over=0.05, max=0.1)["decision"] == "inconclusive"


@pytest.mark.parametrize(
    ("rate", "over"),
    [("slow", None), ("slow", 2), ("slow", "soon"), ("costly", "2s"), ("error", 1)],
)
def test_a_limit_that_does_not_fit_its_rate_is_refused(lite, rate, over):
    criterion = {"frame": "traffic", "rate": rate, "over": over, "max": 0.1}
    reply = lite.http.post("/api/v1/gate", json={"app": "desk", "criteria": [criterion]})
    assert (reply.status_code, "over" in reply.json()["detail"]) == (422, True)
