"""History that arrives beside a running monitor gives the alerts that it would have given first."""

from datetime import timedelta
from random import Random

import pytest

from tests.support.history import broken_retriever, no_documents, sometimes, traffic
from tests.support.samples import rag

ORDERS = {
    "oldest first": lambda traces: traces,
    "newest first": lambda traces: traces[::-1],
    "shuffled": lambda traces: Random(0).sample(traces, len(traces)),
}


def told(alerts):
    return [(each["kind"], each["layer"], each["state"], each["onset"]) for each in alerts]


def in_batches(service, traces, rounds):
    for at in range(0, len(traces), 400):
        service.send(*traces[at : at + 400])
        for _ in range(rounds):
            service.clock.advance(seconds=3)
            service.watch()
    service.watch()
    return service.watch()


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_history_beside_live_traffic(lite, clock, order):
    history = broken_retriever(clock.now)
    lite.send(*(each | {"app": "first", "id": f"f{each['id']}"} for each in history))
    lite.watch(history[-30:])
    alerts = in_batches(lite, order(history[:-30]), rounds=2)
    expected = told(each for each in alerts if each["app"] == "first")
    assert told(each for each in alerts if each["app"] == "desk") == expected
    assert [each[:3] for each in expected] == [("drift", "retrieval", "firing")]


def test_an_import_under_way_is_no_silence_and_its_past_incident_never_fires(lite, clock):
    history = broken_retriever(clock.now - timedelta(hours=3)) + traffic(clock.now, 180)
    for at in range(0, len(history), 200):
        clock.advance(seconds=3)
        assert "firing" not in [each["state"] for each in lite.watch(history[at : at + 200])]
    assert [each[:3] for each in told(lite.watch())] == [("drift", "retrieval", "resolved")]


def test_history_that_ends_in_a_silence_says_so_once_it_is_all_there(lite, clock):
    assert lite.watch(traffic(clock.now - timedelta(minutes=30), 60)) == []
    clock.advance(seconds=15)
    assert [each["kind"] for each in lite.watch()] == ["silence"]


def test_older_history_neither_repeats_an_alert_nor_undoes_its_acceptance(service, clock):
    [alert] = service.watch(broken_retriever(clock.now))
    [same] = in_batches(service, traffic(clock.now - timedelta(hours=5), 40), rounds=1)
    assert (same["id"], same["state"]) == (alert["id"], "firing")

    service.post(f"alerts/{alert['id']}/accept")
    in_batches(service, traffic(clock.now - timedelta(hours=6), 40, lambda rng: rag()), rounds=1)
    clock.advance(minutes=30)
    alerts = service.watch(traffic(clock.now, 30, sometimes(0.45, no_documents)))
    assert [each["state"] for each in alerts] == ["rebaselined"]
