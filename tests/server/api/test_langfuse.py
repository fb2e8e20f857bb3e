import logging

import pytest
from langfuse import Langfuse
from langfuse.media import LangfuseMedia
from opentelemetry.sdk.trace import TracerProvider

from tests.support.command import cli
from tests.support.service import serving
from tests.support.spans import TRACE_ID, export, llm, span
from tidegauge.ledger.ledger import Ledger

SETTINGS = {
    "apps": {"desk": {"feedback_scores": ["stars"]}},
    "scores": {"stars": {"scale": [1, 5]}},
}


def score(service, **fields):
    reply = service.http.post("/api/public/scores", json={"traceId": TRACE_ID} | fields)
    assert reply.status_code == 200, reply.text
    return reply.json()["id"]


def shown(service, trace_id=TRACE_ID):
    feedback = service.trace(trace_id)["feedback"]
    return {each["name"]: (each["source"], each["sent"], each["value"]) for each in feedback}


def test_the_real_sdk_needs_only_the_address_and_a_key(sqlite_url, caplog):
    key = cli("keys", "create", "--scope", "admin", "--database", sqlite_url).stdout.strip()
    with serving("serve", "--database", sqlite_url) as service:
        sdk = Langfuse(
            public_key="any",
            secret_key=key,
            base_url=service.address,
            tracer_provider=TracerProvider(),
            flush_interval=0.05,
        )
        assert sdk.auth_check()
        picture = LangfuseMedia(content_bytes=b"picture", content_type="image/png")
        with sdk.start_as_current_observation(
            name="chat", as_type="generation", model="a-model", input=[picture], output="A fern."
        ) as call:
            call.score(name="grounded", value=True, data_type="BOOLEAN")
            call.score_trace(name="topic", value="plants")
        sdk.shutdown()
        service.http.headers["authorization"] = f"Bearer {key}"
        expected = {"grounded": ("model", True, 1), "topic": ("model", "plants", None)}
        assert shown(service, call.trace_id) == expected
        assert "topic: plants" in service.http.get(f"/traces/{call.trace_id}").text
        assert service.trace(call.trace_id)["outcome"] == "answered"
        del service.http.headers["authorization"]
        assert service.http.get("/api/public/projects", auth=("any", "wrong")).status_code == 401
        assert service.http.get("/api/v1/traces", auth=("any", key)).status_code == 401
    assert [each.message for each in caplog.records if each.levelno >= logging.WARNING] == []


@pytest.mark.parametrize("is_early", [True, False])
def test_a_score_is_a_users_only_if_its_app_says_so(start, database_url, is_early):
    service = start(database_url, **SETTINGS)
    if not is_early:
        export(service, span(1), llm())
    score(service, name="stars", value=1)
    score(service, name="toxicity", value=0.25)
    score(service, name="seconds", value=7.5)
    export(service, span(1), llm())
    assert shown(service) == {
        "stars": ("user", 1, 0),
        "toxicity": ("model", 0.25, 0.75),
        "seconds": ("model", 7.5, None),
    }
    entry = service.runtime.database.transact(lambda db: Ledger(db, [TRACE_ID]).get(TRACE_ID))
    assert (entry.satisfied, entry.scores) == (False, {"toxicity": True})


def test_a_score_replaces_the_one_with_its_id(lite):
    export(lite, span(1), llm())
    for value in ("correct", "incorrect", "incorrect"):
        assert score(lite, id="one", name="verdict", value=value) == "one"
    assert [each["value"] for each in lite.trace(TRACE_ID)["feedback"]] == [0]


def test_a_scores_text_is_masked(start, sqlite_url):
    service = start(sqlite_url, mask=["email"])
    score(service, name="note", value="ann@example.com", comment="from bob@example.com")
    assert "‹email" in service.stored()
    assert "example.com" not in service.stored()


def test_what_is_not_stored_is_told_so(lite):
    good = {"traceId": TRACE_ID, "name": "good", "value": 1}
    batch = [{"id": "a", "type": "score-create", "body": good}, {"id": "b", "type": "span-create"}]
    reply = lite.http.post("/api/public/ingestion", json={"batch": batch}, auth=("any", "any"))
    assert (reply.status_code, reply.json()["successes"]) == (207, [{"id": "a", "status": 201}])
    [error] = reply.json()["errors"]
    assert (error["id"], error["status"], "span-create" in error["message"]) == ("b", 400, True)
    reply = lite.http.post("/api/public/scores", json=[good, {"sessionId": "s"}]).json()
    assert (reply["accepted"], reply["rejected"]) == (1, 1)
    assert "session" in reply["errors"][0]["message"]
