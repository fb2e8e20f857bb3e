"""What is shown of a judge follows the labels, its server and the settings."""

import pytest

from tests.support.models import by_wording, verdict
from tests.support.receiver import receiving
from tests.support.revisits import draw, label
from tests.support.samples import answer, counts
from tidegauge.server.jobs.runner import Runner


@pytest.fixture
def judged(start, sqlite_url, model):
    def judged(url=sqlite_url, name="j", **own):
        judge = model.judge | {"app": "desk", "sample_rate": 1} | own
        service = start(url, judges={name: judge}, plans={"weekly": {"app": "desk"}})
        Runner(service.runtime.database, list(service.jobs.values()), service.clock)
        return service

    return judged


def frame(service, name="j", **query):
    return service.get(f"judges/{name}", **query)["reading"]["frame"]


def page(service, path):
    reply = service.http.get(path)
    assert reply.status_code == 200, reply.text
    return reply.text


def test_the_record_follows_the_labels_with_no_round_of_the_judge(judged, database_url):
    service = judged(database_url)
    service.send(answer(id="a"), answer(id="b"))
    labels = f"revisits/{draw(service)[0]['id']}/labels"
    service.run("judge:j")

    def accuracy(*given):
        service.post(labels, given)
        return [counts(each["calibration"]["accuracy"]) for each in frame(service)["calibration"]]

    assert accuracy(label("a"), label("b")) == [(2, 2)]
    assert accuracy(label("b", "fail")) == [(1, 2)]
    assert service.gauge("shadow_judge_accuracy_ratio") == [0.5]
    service.http.delete("/api/v1/traces/a")
    assert accuracy(label("b")) == [(1, 1)]
    assert accuracy(label("b", "unsure")) == []
    assert service.gauge("shadow_judge_calibrated") == [0]


def test_a_server_that_refuses_every_call_shows_until_it_answers(judged, database_url, model):
    service = judged(database_url)
    service.send(*(answer() for _ in range(8)))
    for status in (400, 401, 503):
        model.script = lambda shown, status=status: status
        service.run("judge:j")
        outage = frame(service)["outage"]
        assert str(status) in outage["cause"]
        assert service.gauge("shadow_judge_failed_calls") == [outage["calls"]]
        service.clock.advance(minutes=10)
    for path in ("/judges", "/judges/j", "/apps/desk"):
        assert "not scoring" in page(service, path)
    model.script = by_wording
    service.run("judge:j")
    assert frame(service)["outage"] is None
    assert service.gauge("shadow_judge_failed_calls") == [0]
    assert "not scoring" not in page(service, "/judges")


def test_one_rejected_request_is_no_outage_but_three_in_a_row_are(judged, model):
    model.script = lambda shown: 400 if shown["output"] == "too long" else verdict(True)
    service = judged()
    for is_out in (False, False, True):
        service.send(answer(output="too long"))
        service.clock.advance(seconds=1)
        service.run("judge:j")
        assert bool(frame(service)["outage"]) == is_out


def test_the_servers_reason_is_text_and_keeps_no_key_or_request(judged, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-0123456789abcdefghij")
    said = "<b>No credit</b> for sk-0123456789abc*** to read 'my passport is lost'"
    with receiving(lambda request: (402, {"error": said})) as server:
        service = judged(base_url=server.url, api_key_env="JUDGE_KEY")
        service.send(answer(input="Help, my passport is lost."))
        service.run("judge:j")
    assert frame(service)["outage"]["cause"].endswith("<b>No credit</b> for …*** to read '…'")
    assert "&lt;b&gt;No credit" in page(service, "/judges")


def test_a_slow_model_ends_its_round_before_the_job_is_overdue(judged, model, clock):
    model.script = lambda shown: clock.advance(minutes=2) or verdict(True)
    service = judged(concurrency=1)
    service.send(*(answer() for _ in range(3)))
    for waiting in (1, 0):
        service.run("judge:j")
        assert frame(service)["pending"] == waiting


def test_a_judge_is_read_where_it_judges_or_says_that_it_cannot_tell(judged, clock):
    service = judged()
    service.send(answer(environment="staging"), answer(environment="test"))
    assert "several environments" in service.get("judges/j")["fault"]
    assert "not scoring" in page(service, "/judges")

    service = judged(environment="staging")
    service.send(answer())
    assert frame(service)["environment"] == "staging"
    service.run("judge:j")
    assert "Judge j" not in page(service, "/apps/desk?environment=production")
    assert "judged nothing in production" in page(service, "/judges/j?environment=production")

    earlier = frame(service)["judge_version"]
    clock.advance(minutes=1)
    service = judged(model="another")
    assert frame(service)["environment"] == "production"
    assert frame(service, version=earlier)["environment"] == "staging"


def test_a_removed_judge_says_so_and_gives_way(judged, model, clock):
    service = judged(name="a-former")
    service.send(answer())
    service.run("judge:a-former")
    service.send(answer())
    model.script = lambda shown: 401
    clock.advance(seconds=1)
    service.run("judge:a-former")

    service = judged()
    frames = [each["reading"]["frame"] for each in service.get("judges")["judges"]]
    listed = [(each["judge"], each["removed"], each["outage"]) for each in frames]
    assert listed == [("j", False, None), ("a-former", True, None)]
    for path in ("/judges", "/judges/a-former", "/apps/desk"):
        assert ">removed<" in page(service, path)
    assert service.gauge("shadow_judge_pass_ratio", judge="a-former") == []
    assert service.get("rates", app="desk", frame="judge")["frame"]["judge"] == "j"
    clock.advance(hours=2)
    assert "a-former" not in page(service, "/apps/desk")
    assert not frame(judged(name="a-former"), "a-former")["removed"]


def test_external_judges_are_listed_in_each_place(service):
    places = {"a": ("desk", "production"), "b": ("desk", "staging"), "c": ("shop", "staging")}
    service.send(*(answer(id=k, app=app, environment=env) for k, (app, env) in places.items()))
    score = {"source": "model", "name": "tone/2", "value": True}
    service.post("feedback", [score | {"trace_id": each} for each in places])
    frames = [each["reading"]["frame"] for each in service.get("judges")["judges"]]
    assert [(each["app"], each["environment"]) for each in frames] == list(places.values())
    assert frame(service, "external:tone/2", app="shop")["environment"] == "staging"
    assert "/judges/external%3Atone%2F2?app=shop" in page(service, "/apps/shop")
    refused = {
        "external:tone/2": (422, "desk, shop"),
        "external:tone/2?app=desk&window=soon": (422, "not a duration"),
        "nobody": (404, "nobody"),
    }
    for path, (status, cause) in refused.items():
        reply = service.http.get(f"/judges/{path}")
        assert (reply.status_code, cause in reply.text) == (status, True)
