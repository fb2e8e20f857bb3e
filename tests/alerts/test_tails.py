import re
from datetime import timedelta

import pytest

from tests.support.history import traffic
from tests.support.samples import POLICY, context, generation, rag, retrieval, tool


def request(rng, search_ms=80, tool_ms=50, tokens=1000, model="gpt-4o", idle_ms=20, spread=0.3):
    def about(amount):
        return round(amount * rng.lognormvariate(0, spread))

    steps = [
        tool("look_up", result=POLICY, latency_ms=about(tool_ms)),
        retrieval(latency_ms=about(search_ms)),
        context(),
        generation(
            model=model, latency_ms=about(700), input_tokens=about(tokens), output_tokens=50
        ),
    ]
    return rag(steps=steps, latency_ms=idle_ms + sum(s.get("latency_ms", 0) for s in steps))


def history(clock, before, after):
    healthy = traffic(clock.now - timedelta(minutes=30), 200, lambda rng: request(rng, **before))
    return healthy + traffic(clock.now, 30, lambda rng: request(rng, **before | after))


@pytest.mark.parametrize(
    ("before", "after", "blamed", "said"),
    [
        ({}, {"search_ms": 1500}, ("slow", "retrieval", None), "1.4 s more in retrieval"),
        ({}, {"tool_ms": 2000}, ("slow", "tool", "look_up"), "s more in tool, by look_up"),
        ({}, {"idle_ms": 2000}, ("slow", "end_to_end", None), "no step accounts for"),
        ({}, {"tokens": 4000}, ("costly", "generation", "gpt-4o"), "costs $0.00"),
        ({"spread": 0}, {"tokens": 4000}, ("costly", "generation", "gpt-4o"), "$0.007"),
        ({"model": "own"}, {"tokens": 4000}, ("costly", "generation", "own"), "tokens more"),
    ],
)
def test_an_alert_says_where_the_added_time_or_money_goes(lite, clock, before, after, blamed, said):
    [alert] = lite.watch(history(clock, before, after))
    assert (alert["rate"], alert["layer"], alert["excess"]["name"]) == blamed
    assert said in alert["summary"]
    assert alert["baseline"]["value"] <= 0.1 < 0.8 < alert["current"]["value"]
    assert len(alert["examples"]) == 5
    assert lite.gauge("alert_firing", kind="drift", layer=blamed[1]) == [1]
    head, _, examples = lite.http.get(f"/alerts/{alert['id']}").text.partition('id="examples"')
    assert f"<h1>{alert['rate'].title()} " in head
    assert len(re.findall(r'<td data-label="Time"[^>]*>[\d.]+\sm?s</td>', examples)) == 5


@pytest.mark.parametrize(("before", "after"), [({}, {}), ({"spread": 0}, {"tokens": 1080})])
def test_a_steady_app_raises_none(lite, clock, before, after):
    assert lite.watch(history(clock, before, after)) == []
    states = {each["rate"]: each["state"] for each in lite.get("drift", app="desk")["series"]}
    assert (states["slow"], states["costly"]) == ("watching", "watching")


def test_a_slowness_resolves_or_is_accepted_with_a_new_limit(service, clock):
    def after(minutes, **fields):
        clock.advance(minutes=minutes)
        alerts = service.watch(traffic(clock.now, minutes, lambda rng: request(rng, **fields)))
        return [each["state"] for each in alerts]

    service.watch(history(clock, {}, {"search_ms": 1500}))
    assert after(30) == ["resolved"]
    assert after(20, search_ms=1500) == ["firing", "resolved"]
    service.post(f"alerts/{service.alerts()[0]['id']}/accept")
    assert after(40, search_ms=1500) == ["rebaselined", "resolved"]
    assert after(20, search_ms=9000) == ["firing", "rebaselined", "resolved"]
