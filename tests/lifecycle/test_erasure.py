from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.receiver import receiving
from tests.support.revisits import draw, label, labelled
from tests.support.samples import answer, counts, rag, tool
from tests.support.spans import TRACE_ID, export, llm, request, span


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


@pytest.mark.parametrize("kind", ["webhook", "alertmanager", "slack"])
def test_no_alert_message_or_other_trace_names_an_erased_trace(start, database_url, kind):
    def booking(trace_id):
        effect = tool(side_effect=True, idempotency_key="k", receipt=len(trace_id))
        return answer(id=trace_id, steps=[effect])

    with receiving() as receiver:
        service = start(database_url, notify=[{"kind": kind, "url": receiver.url}])
        service.send(booking('<PRIVATE, "1">'))
        service.watch([booking("another")])
        assert service.stored().count("PRIVATE") >= 6
        service.http.delete('/api/v1/traces/<PRIVATE, "1">')
        assert "PRIVATE" not in service.stored()
        assert "second_receipt" in service.trace("another")["layers"]["tool"]["reasons"]
        service.run("deliver")
    [message] = receiver.requests
    assert b"another" in message.raw


def test_a_users_spans_are_erased_before_they_make_a_request_or_if_they_never_do(service, clock):
    theirs = {"user.id": "PRIVATE"}
    waiting, no_request = llm(more=theirs), span(1, None, theirs, traceId="ab" * 16)
    mention = span(1, None, {"user.id": "other", "note": "not PRIVATE"}, traceId="cd" * 16)
    export(service, waiting, no_request, mention)
    service.post("feedback", {"trace_id": TRACE_ID, "value": 0, "comment": "PRIVATE"})
    assert service.http.delete("/api/v1/users/PRIVATE").json() == {"traces": 2}
    export(service, waiting, no_request)
    assert service.stored().count("PRIVATE") == service.stored().count("not PRIVATE") > 0


def test_a_rejection_that_names_an_erased_trace_goes_with_it(service):
    service.send(answer(id=TRACE_ID))
    service.http.post("/v1/traces", json=request(span(1)))
    service.http.post("/api/v1/traces", json={"app": "desk", "outcome": "unrelated"})
    assert "id_conflict" in service.stored()
    service.http.delete(f"/api/v1/traces/{TRACE_ID}")
    assert (TRACE_ID in service.stored(), "outcome" in service.stored()) == (False, True)


def test_an_invitation_is_neither_sent_nor_answered_after_erasure(start, database_url):
    plan = {"app": "desk", "respondent": "user", "webhook": {"url": "http://127.0.0.1:9/"}}
    service = start(database_url, plans={"weekly": plan})
    service.send(answer(id="one", user="PRIVATE"), answer(), answer())
    revisit, _ = draw(service)
    invited = service.get(f"revisits/{revisit['id']}/invitations")["invitations"]
    [link] = [urlsplit(each["link"]).path for each in invited if each["user"]]
    service.http.delete("/api/v1/users/PRIVATE")
    assert "PRIVATE" not in service.stored()
    assert service.http.get(link).status_code == 404


def test_a_rating_with_no_time_stays_erased_and_takes_no_other_with_it(service, clock):
    theirs = {"trace_id": "one", "value": 0, "user": "PRIVATE"}
    service.send(answer(id="one"))
    service.post("feedback", theirs)
    service.http.delete("/api/v1/users/PRIVATE")
    timed = theirs | {"time": clock.ago(seconds=1)}
    clock.advance(minutes=1)
    assert service.post("feedback", [theirs, timed, theirs | {"user": "other"}])["accepted"] == 1
    assert "PRIVATE" not in service.stored()


def test_feedback_that_came_before_an_erased_users_late_trace_goes_with_it(service, clock):
    early = [{"trace_id": each, "value": 0, "comment": "PRIVATE"} for each in ("late", TRACE_ID)]
    service.post("feedback", early)
    service.http.delete("/api/v1/users/jo")
    service.send(answer(id="late", user="jo", time=clock.ago(seconds=1)))
    export(service, span(1, None, {"user.id": "jo"}), llm())
    service.post("feedback", early)
    assert "PRIVATE" not in service.stored()


@pytest.mark.parametrize("what", ["traces/x", "users/ann"])
def test_erasure_outlasts_a_write_that_had_let_the_trace_in(start, postgres, monkeypatch, what):
    url = postgres.new_database()
    erasing, storing = start(url), start(url)
    recorder = storing.runtime.native
    posted = recorder.read(rag(id="x", user="ann"), print)
    with ThreadPoolExecutor(1) as pool:
        with storing.runtime.database.write() as under_way:
            recorder.record(under_way, [posted])
            with monkeypatch.context() as patched:
                patched.setattr("tidegauge.ledger.tombstones._PATIENCE_SECONDS", 0)
                assert erasing.http.delete(f"/api/v1/{what}").status_code == 503
            again = pool.submit(erasing.http.delete, f"/api/v1/{what}")
            erasing.send(rag(id="other", app="shop"))  # Ingest does not wait with it.
            assert not again.done()
        assert again.result().json() == {"traces": 1}
    assert storing.http.get("/api/v1/traces/x").status_code == 404
