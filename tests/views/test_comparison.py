from datetime import timedelta
from random import Random

import pytest

from tests.support.command import cli
from tests.support.history import invented, traffic, usual
from tests.support.samples import answer, cases, generation, rag
from tidegauge.stats.comparing import beyond_chance, p_value
from tidegauge.stats.rate import Tally


def release(clock, version, make=usual, *, ago=0, **fields):
    end = clock.now - timedelta(minutes=ago)
    return traffic(end, 60, make, seed=version, version=version, **fields)


def inventing(share):
    return lambda rng: invented() if rng.random() < share else usual(rng)


def compared(service, **query):
    return service.get("compare", app="desk", **query)


def test_a_release_that_invents_leads_the_comparison_and_fails_its_canary(service, clock):
    service.send(
        *release(clock, "1", inventing(0.08), ago=1), *release(clock, "2", inventing(0.25))
    )
    found = compared(service)
    [change] = found["changes"]
    assert (found["version"], found["against"], found["warnings"]) == ("2", "1", [])
    assert (change["rate"], change["worse"]) == ("sign.ungrounded", True)
    assert {service.trace(each)["version"] for each in change["examples"]} == {"2"}
    both = found["rates"]["sign.ungrounded"]
    assert both["difference"] == pytest.approx(both["version"]["value"] - both["against"]["value"])
    assert 0.1 < both["low"] < both["difference"] < both["high"]
    assert found["rates"].keys() == service.rates().keys()
    assert not compared(service, version="1", against="2")["changes"][0]["worse"]

    canary = {"frame": "traffic", "rate": "sign.ungrounded", "against": "1", "max_increase": 0.05}
    policy = {"app": "desk", "version": "2", "criteria": [canary]}
    assert service.post("gate", policy)["decision"] == "fail"
    assert "/compare?app=desk" in service.http.get("/apps/desk").text
    assert "Ungrounded sign rose" in service.http.get("/compare?app=desk").text


def test_time_and_cost_are_compared(lite, clock):
    def using(times):
        def make(rng):
            size = times * rng.lognormvariate(0, 0.3)
            return answer(latency_ms=1000 * size, steps=[generation(cost=0.01 * size)])

        return make

    lite.send(*release(clock, "1", using(1), ago=1), *release(clock, "2", using(2)))
    found = compared(lite)
    assert {(each["rate"], each["worse"]) for each in found["changes"]} == {
        ("slow", True),
        ("costly", True),
    }
    assert all(each["examples"] for each in found["changes"])
    after, before = (found["usage"][side]["cost_per_request"] for side in ("version", "against"))
    assert after / before == pytest.approx(2, rel=0.1)


def test_other_hours_and_other_segments_are_warned_of(lite, clock):
    lite.send(*release(clock, "1", ago=300, segment="a"), *release(clock, "2", segment="b"))
    found = compared(lite)
    assert found["changes"] == []
    assert ["hours" in found["warnings"][0], "segments" in found["warnings"][1]] == [True, True]


def test_suite_cases_that_changed_are_listed_and_opinions_set_apart(lite):
    lite.send(*cases("travel_suite.jsonl"))
    lite.send(rag(app="travel-desk", version="G", id="rated"))
    lite.post("feedback", {"trace_id": "rated", "value": "up"})
    found = lite.get("compare", app="travel-desk", version="G", against="R")
    [suite] = found["suites"]
    assert (suite["fixed"], len(suite["broken"])) == (["current"], 1)
    assert found["not_gate_evidence"]["feedback"]["satisfaction"]["version"]["value"] == 1
    assert lite.http.get("/compare?app=travel-desk&version=G&against=R").is_success


@pytest.mark.parametrize(("query", "status"), [({}, 422), ({"version": "1", "against": "9"}, 404)])
def test_a_missing_version_is_named(lite, query, status):
    lite.send(rag(version="1"))
    reply = lite.http.get("/api/v1/compare", params={"app": "desk"} | query)
    assert (reply.status_code, ": 1" in reply.json()["detail"]) == (status, True)


def test_the_command_prints_the_changes_first(lite, clock):
    lite.send(*release(clock, "1", ago=1), *release(clock, "2", inventing(0.3)))
    printed = cli("compare", "--app", "desk", "--database", lite.url).stdout
    assert printed.splitlines()[2].startswith("WORSE: Ungrounded sign rose")


def test_identical_releases_rarely_show_a_change():
    rng = Random(0)

    def sides(rate):
        events = sum(rng.random() < rate for _ in range(200))
        return Tally.of(events), Tally.of(200 - events)

    rates = [0.02, 0.1, 0.3, 0.5] * 3
    runs = ({n: p_value(sides(r), sides(r)) for n, r in enumerate(rates)} for _ in range(400))
    assert 0 < sum(bool(beyond_chance(each)) for each in runs) <= 400 * 0.05
