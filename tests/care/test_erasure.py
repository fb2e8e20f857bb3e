from pathlib import Path

from tests.support.revisits import label, labelled
from tests.support.samples import answer, counts, rag, tool
from tests.support.spans import TRACE_ID, export, llm, span


def test_a_user_is_erased_from_every_table_and_no_retry_undoes_it(
    start, database_url, model, clock
):
    judge = model.judge | {"app": "desk", "sample_rate": 1}
    service = start(database_url, plans={"weekly": {"app": "desk"}}, judges={"j": judge})
    effect = tool(side_effect=True, idempotency_key="k", receipt="PRIVATE")
    theirs = answer(id="PRIVATE/1", user="PRIVATE", input="PRIVATE", steps=[effect])
    spans = span(1, None, {"user.id": "PRIVATE"}), llm(output="PRIVATE")
    ratings = [
        {"trace_id": "PRIVATE/1", "value": 0, "comment": "PRIVATE"},
        {"trace_id": "other", "value": 0, "user": "PRIVATE", "time": clock.ago(seconds=1)},
    ]
    service.send(theirs, answer(id="other"))
    export(service, *spans)
    service.post("feedback", ratings)
    service.http.post("/api/v1/traces", json=theirs | {"output": "a conflict"})
    revisit = labelled(service)["id"]
    service.run("judge:j", "watch")
    assert service.stored().count("PRIVATE") > 15

    assert service.http.delete("/api/v1/users/PRIVATE").json() == {"traces": 2}
    assert (
        service.send(theirs, theirs | {"id": "unseen", "time": clock.ago(minutes=1)})["accepted"]
        == 0
    )
    export(service, *spans)
    for each in reversed(spans):
        export(service, each | {"traceId": "ab" * 16})
    service.post("feedback", ratings)
    service.http.post(f"/api/v1/revisits/{revisit}/labels", json=label("PRIVATE/1"))
    service.run("judge:j", "watch")
    assert "PRIVATE" not in service.stored()
    assert TRACE_ID not in service.stored()
    assert counts(service.rates(frame="revisit")["response"]) == (1, 3)
    assert service.trace("other")["feedback"] == []
    assert service.rates()["answer"]["denominator"] == 3
    assert service.http.get(f"/revisits/{revisit}").is_success

    clock.advance(minutes=1)
    assert service.send(answer(user="PRIVATE"))["accepted"] == 1


def test_an_erased_trace_leaves_the_files_too(lite, tmp_path):
    lite.send(rag("It is 987654 CNY.", id="one", session="PRIVATE"), answer(id="two"))
    assert lite.http.delete("/api/v1/traces/one").json() == {"traces": 1}
    assert lite.http.delete("/api/v1/traces/one").json() == {"traces": 0}
    assert [each["id"] for each in lite.get("traces")["traces"]] == ["two"]
    files = b"".join(map(Path.read_bytes, tmp_path.glob("test.db*")))
    assert (b"two" in files, b"PRIVATE" in files, b"987654" in files) == (True, False, False)
