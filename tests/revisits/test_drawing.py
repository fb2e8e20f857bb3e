import hashlib
from datetime import datetime

import pytest

from tests.support.revisits import PLANS, draw, population
from tests.support.samples import answer, error

MONDAYS = {"app": "desk", "schedule": "0 9 * * 1", "timezone": "Asia/Tokyo", "size": 10}


def planned(**fields):
    return {"weekly": PLANS["weekly"] | fields}


def test_a_draw_is_proportional_and_can_be_repeated_from_its_seed(start, database_url):
    service, traces = start(database_url, plans=PLANS), population()
    service.send(*traces, answer(suite="s", case="c"), answer(app="other"))
    revisit, ids = draw(service)
    assert revisit["strata"] == [
        {"name": "flights", "size": 100, "drawn": 10},
        {"name": "hotels", "size": 300, "drawn": 30},
    ]
    assert {item["probability"] for item in revisit["items"]} == {0.1}

    def ticket(trace_id):
        return hashlib.blake2b(f"{revisit['seed']}:{trace_id}".encode(), digest_size=8).digest()

    flights = sorted((each["id"] for each in traces if each["segment"] == "flights"), key=ticket)
    assert set(flights[:10]) < set(ids)
    service.send(answer())
    assert service.get(f"revisits/{revisit['id']}") == revisit
    assert draw(service)[1] != ids


def test_strata_are_weighed_by_the_requests_that_they_stand_for(start, sqlite_url):
    service = start(sqlite_url, plans=planned(stratify_by=["outcome"]))
    service.send(*population(90, sample_rate=0.1), *[error() for _ in range(100)])
    assert [each["drawn"] for each in draw(service)[0]["strata"]] == [36, 4]


def test_an_empty_window_and_an_unknown_plan_are_named(start, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    assert service.http.post("/api/v1/plans/weekly/revisits").json()["code"] == "empty_window"
    assert "weekly" in service.http.post("/api/v1/plans/daily/revisits").json()["detail"]


def test_a_population_smaller_than_the_sample_is_drawn_whole(start, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    service.send(*population(7))
    revisit, ids = draw(service)
    assert len(ids) == 7
    assert "all 7" in revisit["notes"][0]


def test_more_strata_than_the_sample_can_hold_are_merged(start, sqlite_url):
    service = start(sqlite_url, plans=planned(size=10))
    service.send(*[answer(segment=f"s{number % 30}") for number in range(300)])
    revisit, ids = draw(service)
    assert len(set(ids)) == 10
    assert sum(each["size"] for each in revisit["strata"]) == 300
    assert min(each["drawn"] for each in revisit["strata"]) >= 2
    assert "merged" in revisit["notes"][0]


def test_a_plan_for_monday_runs_on_monday_once_even_if_the_service_was_down(
    start, database_url, clock
):
    def drawn_at(time):
        clock.now = datetime.fromisoformat(time)
        for replica in replicas:
            replica.run("draw")
        return [each["end"] for each in replicas[0].get("revisits")["revisits"]]

    replicas = [start(database_url, plans={"weekly": MONDAYS}) for _ in range(2)]
    replicas[0].send(*population(20), *[answer(time=clock.ago(days=5)) for _ in range(5)])
    assert drawn_at("2026-09-16T12:01Z") == []
    assert drawn_at("2026-09-21T08:59+09:00") == []
    assert drawn_at("2026-09-21T15:00+09:00") == ["2026-09-21T00:00:00Z"]
    assert drawn_at("2026-09-22T09:00+09:00") == ["2026-09-21T00:00:00Z"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"schedule": "weekly"}, "0 9 * * 1"), ({"stratify_by": ["mood"]}, "first_failure")],
)
def test_a_bad_plan_says_how_to_write_it(start, sqlite_url, fields, cause):
    with pytest.raises(ValueError, match=cause.replace("*", r"\*")):
        start(sqlite_url, plans=planned(**fields))
