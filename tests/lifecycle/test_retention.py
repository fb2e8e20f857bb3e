import json

from tests.support.command import cli
from tests.support.revisits import PLANS, draw, label, labelled
from tests.support.samples import answer, rag
from tests.support.spans import TRACE_ID, export, llm, span


def test_content_expires_and_then_traces_but_rates_stay(start, database_url, model, clock):
    judge = model.judge | {"app": "desk", "sample_rate": 1}
    retention = {"content": "7d", "traces": "30d"}
    service = start(database_url, retention=retention, plans=PLANS, judges={"j": judge})
    old = rag("PRIVATE 987654 CNY", id="old", time=clock.ago(minutes=1))
    service.send(old, *[answer() for _ in range(8)])
    export(service, span(1), llm(output="PRIVATE"))
    service.post("feedback", {"trace_id": "old", "value": 0, "comment": "PRIVATE"})
    labelled(service)
    service.run("judge:j", "expire")
    assert service.trace("old")["output"] == old["output"]

    def rates():
        return [service.rates(frame=f, window="60d") for f in ("traffic", "feedback", "revisit")]

    before = rates()
    clock.advance(days=8)
    service.run("expire")
    export(service, llm(4, output="PRIVATE"))
    assert service.send(old)["duplicates"] == 1
    assert ("PRIVATE" in service.stored(), "987654" in service.stored()) == (False, False)
    kept = service.trace("old")
    assert (kept["content_expired"], kept["first_failure"]) == (True, "generation")
    assert service.http.get(f"/traces/{TRACE_ID}").is_success
    reassessed = json.loads(cli("reassess", "--database", database_url, "--json").stdout)
    assert (reassessed["skipped"], rates()) == (10, before)

    clock.advance(days=30)
    service.run("expire")
    assert service.get("traces")["traces"] == []
    assert "retention" in service.http.post("/api/v1/traces", json=old).json()["detail"]
    assert rates() == before


def test_nothing_expires_unless_asked(lite, clock):
    lite.send(answer(id="old", time=clock.ago(days=3000)))
    lite.run(*lite.jobs)
    assert lite.trace("old")["output"] == answer()["output"]


def test_comments_expire_though_they_came_late_or_found_no_trace(start, database_url, clock):
    service = start(database_url, retention={"content": "1d"}, plans=PLANS)
    service.send(*[answer() for _ in range(3)])
    revisit, [drawn, rated, _] = draw(service)
    service.post("feedback", {"trace_id": "never", "value": 0, "comment": "PRIVATE"})
    clock.advance(days=2)
    service.run("expire")
    service.post("feedback", {"trace_id": rated, "value": 0, "comment": "PRIVATE"})
    service.post("feedback", {"trace_id": rated, "value": 1, "source": "model", "name": "comment"})
    service.post(f"revisits/{revisit['id']}/labels", [label(drawn, comment="PRIVATE")])
    service.run("expire")
    assert "PRIVATE" not in service.stored()
    assert service.rates(frame="feedback", window="7d")["satisfaction"]["denominator"] == 1
    assert service.send(answer(id="never"))["accepted"] == 1
