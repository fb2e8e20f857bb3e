from datetime import datetime, timedelta

import pytest

from tests.support.history import sometimes, traffic, with_fault, wrong_amount
from tests.support.samples import answer, error, rag, tool


def states(alerts):
    return [(each["kind"], each["state"]) for each in alerts]


def unapproved(**fields):
    return answer(steps=[tool(side_effect=True, receipt="r1")], **fields)


def test_one_unapproved_side_effect_fires_at_once_and_for_an_hour(service, clock):
    [alert] = service.watch([unapproved(id="first")])
    assert (alert["kind"], alert["layer"], alert["examples"]) == ("invariant", "tool", ["first"])
    clock.advance(minutes=50)
    [alert] = service.watch([unapproved(id="second")])
    assert (alert["examples"], alert["reasons"][0]["requests"]) == (["second", "first"], 2)
    clock.advance(minutes=59)
    assert states(service.watch()) == [("invariant", "firing")]
    clock.advance(minutes=1)
    assert states(service.watch()) == [("invariant", "resolved")]


def test_a_second_receipt_for_one_key_is_an_invariant(lite):
    def paid(receipt):
        return answer(steps=[tool(idempotency_key="k", receipt=receipt)])

    assert lite.watch([paid("r1")]) == []
    assert lite.watch([paid("r2")])[0]["reasons"][0]["reason"] == "second_receipt"


def test_a_breach_in_a_suite_or_in_old_history_pages_nobody(lite, clock):
    assert lite.watch([unapproved(suite="s", case="c"), unapproved(time=clock.ago(days=3))]) == []


def test_an_outage_needs_no_baseline_but_must_be_sure(service, clock):
    assert service.watch([error() for _ in range(7)] + [answer() for _ in range(5)]) == []
    [alert] = service.watch([error() for _ in range(20)])
    assert (alert["kind"], alert["rate"], alert["current"]["numerator"]) == ("outage", "error", 27)
    clock.advance(minutes=6)
    assert states(service.watch([answer() for _ in range(20)])) == [("outage", "resolved")]


def test_keeping_every_error_and_few_successes_is_no_outage(lite):
    sampled = [answer(sample_rate=0.01) for _ in range(10)]
    assert lite.watch(sampled + [error() for _ in range(60)]) == []


def test_one_users_failing_retries_are_no_outage(lite):
    assert lite.watch([error(user="one", input="again") for _ in range(50)]) == []


def test_a_steady_app_that_stops_is_silent_until_it_sends_again(service, clock):
    service.watch(traffic(clock.now, 60))
    clock.advance(minutes=9)
    assert service.watch() == []
    clock.advance(minutes=3)
    assert states(service.watch()) == [("silence", "firing")]
    assert states(service.watch([answer()])) == [("silence", "resolved")]


def test_a_single_batch_or_a_trickle_is_never_silent(lite, clock):
    trickle = traffic(clock.now, 120, lambda rng: rag(app="rare"), each_minute=0.1)
    lite.send(*trickle, *[answer() for _ in range(200)])
    clock.advance(hours=5)
    assert lite.watch() == []


def test_a_quiet_night_or_weekend_is_no_silence_but_a_quiet_monday_is(lite, clock):
    friday = datetime.fromisoformat("2026-09-11T17:00Z")
    clock.now = friday
    for day in (friday - timedelta(days=days) for days in range(12)):
        if day.weekday() < 5:
            lite.send(*traffic(day, 8 * 60, lambda rng: answer(), each_minute=0.5))
    for hours in range(1, 65):
        clock.now = friday + timedelta(hours=hours)
        assert lite.watch() == [], clock.now
    clock.advance(hours=2)
    assert states(lite.watch()) == [("silence", "firing")]


def test_too_little_data_is_no_recovery_from_an_outage(service, clock):
    service.watch([error() for _ in range(30)])
    for _ in range(4):
        clock.advance(minutes=40)
        [alert] = service.watch([error(), error()])
        assert (alert["kind"], alert["state"]) == ("outage", "firing")
    assert (alert["current"]["numerator"], alert["current"]["denominator"]) == (38, 38)
    for _ in range(3):
        clock.advance(hours=2)
        assert states(service.watch([answer()] * 3)) == [("outage", "firing")]
    assert states(service.watch([answer()])) == [("outage", "resolved")]


def test_an_outage_of_an_app_that_never_sends_again_ends_after_a_week(lite, clock):
    lite.watch([error() for _ in range(30)])
    clock.advance(days=6)
    assert states(lite.watch()) == [("outage", "firing")]
    clock.advance(days=2)
    assert states(lite.watch()) == [("outage", "resolved")]


def test_an_outages_counts_are_since_its_onset(lite, clock):
    lite.send(*traffic(clock.now - timedelta(seconds=30, minutes=90), 20, lambda rng: answer()))
    [alert] = lite.watch(traffic(clock.now - timedelta(seconds=30), 90, lambda rng: error()))
    assert clock.now - datetime.fromisoformat(alert["onset"]) == timedelta(minutes=90, seconds=30)
    assert alert["current"]["denominator"] == alert["reasons"][0]["requests"] == 900


@pytest.mark.parametrize("failure", [wrong_amount, error])
def test_an_accepted_level_is_no_outage_until_it_worsens_or_lapses(
    start, sqlite_url, clock, failure
):
    def after(minutes, share):
        clock.advance(minutes=minutes)
        alerts = start(sqlite_url).watch(traffic(clock.now, minutes, sometimes(share, failure)))
        return [each["kind"] for each in alerts if each["state"] == "firing"]

    first = start(sqlite_url)
    alerts = first.watch(with_fault(clock.now, sometimes(0.8, failure)))
    [drift] = [each for each in alerts if each["kind"] == "drift"]
    first.post(f"alerts/{drift['id']}/accept")
    assert {each["state"] for each in first.watch()} == {"rebaselined"}
    assert after(1, 0.8) == after(70, 0.8) == after(70, 0.8) == []
    assert "outage" in after(6, 1)
    assert "outage" not in after(70, 0)
    clock.advance(minutes=5)
    assert ("outage", "firing") in states(first.watch([error()] * 70 + [answer()] * 30))
