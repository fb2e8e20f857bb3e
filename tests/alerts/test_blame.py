from datetime import timedelta

import pytest

from tests.support.history import INVENTED, exchange, invented, off_topic, traffic, with_fault
from tests.support.samples import answer, rag, tool

LOOK_UP = tool("get_order", arguments="A17", result="pending")


def mix(*shares, rest=rag):
    """Each of `shares` is a share of the requests, and what makes one."""

    def make(rng):
        luck = rng.random()
        for share, kind in shares:
            if (luck := luck - share) < 0:
                return kind()
        return rest()

    return make


def invented_follow_up():
    return exchange(said=INVENTED, question="And for children?")


@pytest.mark.parametrize(
    ("fault", "rate", "consequence"),
    [
        (mix((0.35, off_topic)), "sign.off_topic", "failure.generation"),
        (mix((0.35, lambda: off_topic("I don't know."))), "sign.off_topic", "abstention"),
        (mix((0.2, invented_follow_up), (0.4, invented)), "sign.ungrounded", "sign.off_topic"),
    ],
    ids=["wrong passages", "wrong passages and abstentions", "invented answers"],
)
def test_an_incident_that_raises_nothing_is_one_alert_for_its_layer(
    lite, clock, fault, rate, consequence
):
    [alert] = lite.watch(with_fault(clock.now, fault))
    sign = rate.removeprefix("sign.")
    layer = {"off_topic": "retrieval", "ungrounded": "generation"}[sign]
    assert (alert["kind"], alert["rate"], alert["layer"]) == ("drift", rate, layer)
    assert consequence in alert["consequences"]
    assert alert["reasons"][0]["reason"] == sign
    assert all(sign in lite.trace(each)["layers"][layer]["reasons"] for each in alert["examples"])
    assert "a sign, not a failure" in lite.http.get(f"/alerts/{alert['id']}").text


@pytest.mark.parametrize(
    ("call", "layer"),
    [(LOOK_UP, "selection"), (LOOK_UP | {"result": None, "error": "502"}, "tool")],
)
def test_a_loop_is_blamed_on_selection_unless_its_tool_is_failing(lite, clock, call, layer):
    def once():
        return answer(output="Pending.", steps=[LOOK_UP])

    lite.send(*traffic(clock.now - timedelta(minutes=30), 200, mix(rest=once)))
    fault = mix((0.35, lambda: answer(output="Pending.", steps=[call] * 4)), rest=once)
    assert [each["layer"] for each in lite.watch(traffic(clock.now, 30, fault))] == [layer]


@pytest.mark.parametrize(("drift", "alerts"), [({}, 0), ({"sign_floor": 0}, 1)])
def test_a_few_points_of_a_sign_are_left_to_the_topics(start, sqlite_url, clock, drift, alerts):
    service = start(sqlite_url, apps={"desk": {"drift": drift}})
    service.send(*traffic(clock.now - timedelta(minutes=60), 200, mix((0.005, invented))))
    after = traffic(clock.now, 60, mix((0.06, invented)), each_minute=30)
    assert len(service.watch(after)) == alerts
