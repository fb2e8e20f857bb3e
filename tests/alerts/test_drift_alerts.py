from datetime import datetime, timedelta

import pytest

from tests.support.history import (
    broken_retriever,
    from_model,
    no_documents,
    sometimes,
    traffic,
    usual,
    with_fault,
    wrong_amount,
)
from tests.support.samples import POLICY, generation, rag, tool


def minutes_ago(clock, time):
    return (clock.now - datetime.fromisoformat(time)) / timedelta(minutes=1)


def live(service, minutes, make=usual, **fields):
    """Traffic that the monitor sees minute by minute."""
    for _ in range(minutes):
        service.clock.advance(minutes=1)
        alerts = service.watch(traffic(service.clock.now, 1, make, **fields))
    return alerts


def series(service, rate, direction="rise"):
    found = service.get("drift", app="desk")["series"]
    return next(each for each in found if (each["rate"], each["direction"]) == (rate, direction))


def test_a_broken_retriever_is_one_alert_that_resolves_after_the_repair(service, clock):
    [alert] = service.watch(broken_retriever(clock.now))
    assert (alert["kind"], alert["state"], alert["layer"]) == ("drift", "firing", "retrieval")
    assert (alert["rate"], alert["consequences"]) == ("empty_retrieval", ["abstention"])
    assert 25 <= minutes_ago(clock, alert["onset"]) <= 35
    assert alert["baseline"]["value"] < 0.05 < 0.35 < alert["current"]["low"]
    assert {service.trace(each)["outcome"] for each in alert["examples"]} == {"abstained"}
    assert service.gauge("alert_firing", kind="drift", layer="retrieval") == [1]
    assert sum(service.gauge("alert_firing")) == 1
    assert service.gauge("drift_firing", rate="abstention", direction="rise") == [1]

    clock.advance(minutes=60)
    [ended] = service.watch(traffic(clock.now, 60))
    assert (ended["id"], ended["state"]) == (alert["id"], "resolved")
    assert 0 < minutes_ago(clock, ended["resolved_at"]) < 60
    assert sum(service.gauge("alert_firing")) == 0


def test_broken_amounts_blame_generation_and_name_the_model_that_changed(lite, clock):
    fault = sometimes(0.7, wrong_amount)
    [alert] = lite.watch(with_fault(clock.now, lambda rng: from_model("newer", fault(rng))))
    assert (alert["rate"], alert["consequences"]) == ("failure.generation", ["failure.end_to_end"])
    assert alert["reasons"][0]["reason"] == "unsupported_figure"
    assert alert["changes"] == [{"what": "model", "before": "a-model", "after": "newer"}]


def test_a_tool_that_fails_before_the_answer_is_blamed_before_generation(lite, clock):
    def working(rng):
        return rag(steps=[tool("look_up", result=POLICY), generation()])

    def broken(rng):
        failed = rag(steps=[tool("look_up", error="502"), generation(stop_reason="length")])
        return failed if rng.random() < 0.4 else working(rng)

    lite.send(*traffic(clock.now - timedelta(minutes=30), 200, working))
    [alert] = lite.watch(traffic(clock.now, 30, broken))
    assert alert["layer"] == "tool"
    assert "failure.generation" in alert["consequences"]


def test_the_alert_names_the_segment_and_version_where_it_concentrates(lite, clock):
    def place(rng):
        return {"segment": rng.choice(["hotels", "flights"]), "version": "1"}

    def fault(rng):
        where = place(rng)
        is_hit = where["segment"] == "hotels" and rng.random() < 0.6
        return wrong_amount(**where) | {"version": "2"} if is_hit else usual(rng) | where

    lite.send(*traffic(clock.now - timedelta(minutes=30), 270, lambda r: usual(r) | place(r)))
    [alert] = lite.watch(traffic(clock.now, 30, fault))
    assert (alert["segment"]["name"], alert["version"]["name"]) == ("hotels", "2")
    assert {lite.trace(each)["segment"] for each in alert["examples"]} == {"hotels"}


def test_an_app_that_stops_abstaining_is_told_so(lite, clock):
    def cautious(rng):
        return rag(outcome="abstained" if rng.random() < 0.4 else "answered")

    lite.send(*traffic(clock.now - timedelta(minutes=30), 200, cautious))
    [alert] = lite.watch(traffic(clock.now, 30, lambda rng: rag()))
    assert (alert["rate"], alert["direction"]) == ("abstention", "fall")


def test_a_rise_is_not_learned_from_by_the_watch_for_a_fall(lite, clock):
    lite.watch(broken_retriever(clock.now))
    clock.advance(hours=3)
    lite.watch(traffic(clock.now, 180, sometimes(0.45, no_documents)))
    assert series(lite, "abstention", "fall")["baseline"] < 0.05


def test_a_shift_in_segment_mix_fires_nothing(lite, clock):
    def mix(hard):
        def make(rng):
            if rng.random() < hard:
                return sometimes(0.4, no_documents)(rng) | {"segment": "hard"}
            return usual(rng) | {"segment": "easy"}

        return make

    lite.send(*traffic(clock.now - timedelta(minutes=60), 240, mix(0.1), each_minute=20))
    assert lite.watch(traffic(clock.now, 60, mix(0.9), each_minute=20)) == []


@pytest.mark.parametrize(("before", "after"), [(1, 0.05), (0.05, 1), (1, "tail"), ("tail", 0.1)])
def test_a_change_of_sample_rate_fires_nothing(lite, clock, before, after):
    def sampled(traces, policy):
        kept = []
        for number, trace in enumerate(traces):
            is_good = trace["output"] == rag()["output"]
            rate = (0.1 if is_good else 1) if policy == "tail" else policy
            if number % round(1 / rate) == 0:
                kept.append(trace | {"sample_rate": rate})
        return kept

    lite.send(*sampled(traffic(clock.now - timedelta(minutes=60), 150, each_minute=40), before))
    assert lite.watch(sampled(traffic(clock.now, 60, each_minute=40), after)) == []


def test_one_users_retries_fire_nothing_but_many_users_failures_do(lite, clock):
    lite.send(*traffic(clock.now, 200))
    retries = traffic(clock.now, 30, lambda rng: wrong_amount(user="one"), seed=1, each_minute=30)
    assert lite.watch(retries) == []
    assert lite.rates(window="30m")["failure.generation"]["value"] > 0.7
    alerts = live(lite, 8, lambda rng: wrong_amount(user=f"u{rng.random()}"))
    assert [each["layer"] for each in alerts if each["kind"] == "drift"] == ["generation"]


def test_late_arrivals_change_rates_but_are_not_evaluated_again(lite, clock):
    assert lite.watch(traffic(clock.now, 200)) == []
    late = traffic(clock.now - timedelta(minutes=20), 30, lambda rng: no_documents(), seed=1)
    lite.send(*late)
    assert live(lite, 2) == []


def test_a_backlog_that_arrives_after_a_gap_is_evaluated(lite, clock):
    lite.watch(traffic(clock.now, 200))
    clock.advance(minutes=30)
    lite.watch()
    alerts = lite.watch(traffic(clock.now, 30, sometimes(0.45, no_documents)))
    assert [each["layer"] for each in alerts if each["state"] == "firing"] == ["retrieval"]


def test_history_that_is_imported_after_the_first_live_trace_is_learned_from(lite, clock):
    history = broken_retriever(clock.now)
    lite.watch(history[-30:])
    assert series(lite, "empty_retrieval")["state"] == "learning"
    lite.watch(history[:-30])
    assert [each["layer"] for each in lite.watch()] == ["retrieval"]


def test_evidence_survives_a_restart_and_replicas_raise_one_alert(start, database_url, clock):
    first = start(database_url)
    first.watch(traffic(clock.now, 200))
    assert live(first, 4, sometimes(0.45, no_documents), each_minute=30) == []
    second = start(database_url)
    [alert] = live(second, 4, sometimes(0.45, no_documents), each_minute=30)
    assert 7 <= minutes_ago(clock, alert["onset"]) <= 10
    assert first.watch() == [alert]


def test_an_accepted_level_is_rebaselined_and_stays_quiet(service, clock):
    [alert] = service.watch(broken_retriever(clock.now))
    assert service.post(f"alerts/{alert['id']}/accept")["state"] == "rebaselined"
    assert service.http.post(f"/api/v1/alerts/{alert['id']}/accept").status_code == 409
    clock.advance(minutes=90)
    alerts = service.watch(traffic(clock.now, 90, sometimes(0.45, no_documents)))
    assert [each["state"] for each in alerts] == ["rebaselined"]
    assert series(service, "empty_retrieval")["baseline"] > 0.35


def test_a_later_fault_in_another_layer_is_an_alert_of_its_own(lite, clock):
    lite.watch(broken_retriever(clock.now))
    clock.advance(minutes=60)
    lite.watch(traffic(clock.now, 60, sometimes(0.45, no_documents)))
    clock.advance(minutes=30)

    def both(rng):
        return no_documents() if rng.random() < 0.45 else sometimes(0.6, wrong_amount)(rng)

    alerts = lite.watch(traffic(clock.now, 30, both))
    assert [each["layer"] for each in alerts] == ["generation", "retrieval"]


def test_changed_checks_make_the_series_learn_again(start, sqlite_url, clock):
    before = start(sqlite_url)
    before.watch(traffic(clock.now, 200))
    watching = series(before, "failure.retrieval")
    assert watching["state"] == "watching"
    assert watching["detectable_odds"] >= 2
    after = start(sqlite_url, apps={"desk": {"empty_retrieval": "fail"}})
    assert live(after, 12, sometimes(0.3, no_documents)) == []
    assert series(after, "failure.retrieval")["state"] == "learning"


def test_a_pinned_baseline_is_not_refitted(lite, clock):
    lite.watch(traffic(clock.now, 200))
    lite.post("drift/pin", {"app": "desk", "rate": "abstention"})
    before = [series(lite, rate)["baseline"] for rate in ("abstention", "empty_retrieval")]
    clock.advance(minutes=130)
    lite.watch(traffic(clock.now, 130, lambda rng: rag()))
    assert series(lite, "abstention")["baseline"] == before[0]
    assert series(lite, "empty_retrieval")["baseline"] < before[1]
