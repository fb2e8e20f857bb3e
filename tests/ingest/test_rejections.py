GOOD = {"app": "desk", "input": "Hello?", "output": "Hello."}


def reject(service, *faults):
    reply = service.http.post("/api/v1/traces", json=[GOOD | each for each in faults])
    assert len(reply.json()["rejected"]) == len(faults)


def test_each_cause_has_one_row_whatever_its_code_or_hour(service):
    reject(service, {"latency_ms": "slow"}, {"sample_rate": 7}, {"latency_ms": "fast"})
    service.clock.advance(hours=2)
    reject(service, {"latency_ms": "slow"})
    assert [
        (each["code"], each["detail"].partition(":")[0], each["items"])
        for each in service.get("ingest")["rejections"]
    ] == [("invalid_field", "latency_ms", 3), ("invalid_field", "sample_rate", 1)]


def test_causes_come_in_pages(service):
    reject(service, {"latency_ms": "slow"}, {"sample_rate": 7}, {"outcome": "fine"})
    first = service.get("ingest", limit=2)
    rest = service.get("ingest", limit=2, cursor=first["next"])
    assert first["rejections"] + rest["rejections"] == service.get("ingest")["rejections"]
    assert (len(rest["rejections"]), rest["next"]) == (1, None)
    assert "cursor=2" in service.http.get("/ingest?limit=2").text
    assert rest["rejections"][0]["detail"][:8] in service.http.get("/ingest?cursor=2").text
    assert service.http.get("/api/v1/ingest?cursor=x").status_code == 422


def test_causes_past_the_limit_share_a_row_and_are_still_counted(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.ingest.rejections.CAUSE_LIMIT", 1)
    reject(lite, {"latency_ms": "slow"}, {"sample_rate": 7}, {"outcome": "fine"})
    assert sorted(each["items"] for each in lite.get("ingest")["rejections"]) == [1, 2]
