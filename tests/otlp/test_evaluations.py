import pytest

from tests.support.spans import TRACE_ID, export, llm, pairs, span

RESPONSE = {"gen_ai.response.id": "chatcmpl-7"}


def result(score, name="relevance"):
    return pairs(
        {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": score} | RESPONSE
    )


def log(service, *results):
    records = [{"eventName": "gen_ai.evaluation.result", "attributes": each} for each in results]
    body = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    assert service.http.post("/v1/logs", json=body).json() == {}


def scores(service):
    return [each["value"] for each in service.trace(TRACE_ID)["feedback"]]


def test_an_evaluation_finds_its_request_by_the_response_id(service):
    export(service, span(1), llm(more=RESPONSE))
    log(service, result(0.25))
    event = {"name": "gen_ai.evaluation.result", "attributes": result(0.75, "tone")}
    export(service, span(1, traceId="e" * 32, events=[event]))
    assert scores(service) == [0.25, 0.75]
    assert "unknown_response" not in str(service.get("ingest"))


def test_an_evaluation_waits_for_its_response_and_says_so(service):
    log(service, result(0.25))
    assert "unknown_response" in str(service.get("ingest"))
    export(service, span(1), llm(more=RESPONSE))
    assert scores(service) == [0.25]


@pytest.mark.parametrize(("stated", "kept"), [({}, []), ({"scale": [1, 5]}, [0, 0.75])])
def test_scores_from_1_to_5_count_or_name_their_setting(start, sqlite_url, stated, kept):
    service = start(sqlite_url, scores={"relevance": stated})
    export(service, span(1), llm(more=RESPONSE))
    log(service, result(1), result(4))
    assert scores(service) == kept
    assert ("[scores.relevance]" in str(service.get("ingest"))) is not bool(kept)
