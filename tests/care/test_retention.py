import json

from tests.support.history import broken_retriever
from tests.support.revisits import PLANS, labelled
from tests.support.samples import answer, rag
from tests.support.service import cli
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


def test_a_backup_of_either_database_restores_into_the_other(start, postgres, tmp_path, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    service.watch(broken_retriever(service.clock.now))
    export(service, span(1), llm(output="a\0b"))
    labelled(service)

    def everything(of):
        return of.get("report", window="6h"), of.trace(TRACE_ID), of.get("drift", app="desk")

    source = sqlite_url
    for number, target in enumerate([postgres.new_database(migrated=False), f"{tmp_path}/new.db"]):
        file = tmp_path / f"backup-{number}"
        assert cli("backup", file, "--database", source).returncode == 0
        assert cli("restore", file, "--database", target).returncode == 0
        assert everything(start(target)) == everything(service)
        source = target
    assert "not empty" in cli("restore", file, "--database", sqlite_url).stderr
    assert "never overwrites" in cli("backup", file, "--database", sqlite_url).stderr
