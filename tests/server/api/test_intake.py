import gzip
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.samples import answer, counts, error, rag, tool
from tidegauge.clock import rfc3339
from tidegauge.server.api.openapi import FEEDBACK_BODY, TRACE_BODY


def post(service, content, **headers):
    return service.http.post("/api/v1/traces", content=content, headers=headers)


@pytest.mark.parametrize(
    "spell",
    [
        json.dumps,
        lambda items: json.dumps(items, indent=2),
        lambda items: "\n".join(map(json.dumps, items)),
        lambda items: "\ufeff" + "\r\n\r\n".join(map(json.dumps, items)) + "\r\n",
    ],
)
def test_an_array_and_lines_read_alike(lite, spell):
    reply = post(lite, spell([answer(id="a"), answer(id="b")]).encode())
    assert reply.json() == {
        "accepted": 2,
        "duplicates": 0,
        "ids": ["a", "b"],
        "rejected": [],
        "warnings": [],
    }


def test_curls_default_content_type_makes_no_difference(lite):
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert post(lite, '{"app": "desk"}', **form).json()["accepted"] == 1


@pytest.mark.parametrize(("name", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_body_may_be_compressed(lite, name, pack):
    reply = post(lite, pack(b'{"app": "desk"}'), **{"content-encoding": name})
    assert reply.json()["accepted"] == 1


def test_one_bad_item_never_costs_the_rest(service):
    lines = [json.dumps(answer(id="a")), "{broken", "7", '{"id": "x"}', json.dumps(error(id="b"))]
    result = post(service, "\n".join(lines)).json()
    assert result["ids"] == ["a", "b"]
    assert [each["index"] for each in result["rejected"]] == [1, 2, 3]
    assert "app" in result["rejected"][2]["error"]
    assert counts(service.rates()["error"]) == (1, 2)
    assert service.gauge("ingest_rejected_total", kind="trace", cause="invalid_field") == [1]


def test_if_every_item_is_rejected_the_reply_is_a_problem(lite):
    reply = post(lite, json.dumps(answer(sample_rate=0)))
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert "sample_rate" in reply.json()["detail"]


def test_the_same_trace_again_is_a_duplicate_and_another_is_refused(service):
    service.send(rag(id="a"))
    service.clock.advance(minutes=3)
    reordered = dict(reversed(rag(id="a").items()))
    result = service.post("traces", [reordered, rag(id="a", app="other")])
    assert (result["accepted"], result["duplicates"]) == (0, 1)
    assert "different content" in result["rejected"][0]["error"]
    assert counts(service.rates()["answer"]) == (1, 1)


def test_two_replicas_sent_the_same_traces_at_once_count_each_once(start, database_url):
    replicas = [start(database_url), start(database_url)]
    batch = [rag(id=f"t{number}") for number in range(200)]
    orders = [batch, batch[::-1]] * 3
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda to, each: to.send(*each), replicas * 3, orders))
    assert sum(result["accepted"] for result in results) == 200
    assert counts(replicas[0].rates()["answer"]) == (200, 200)


def test_unknown_fields_are_kept_and_named(lite):
    result = lite.send(answer(id="a", tenant="north", version=None))
    assert "tenant" in result["warnings"][0]
    assert lite.trace("a")["attributes"] == {"tenant": "north"}


AWKWARD = ['"a\\u0000b"', '"\\ud83e"', "NaN", str(2**63), "1e999"]
FIELDS = ["id", "app", "version", "segment", "user", "input", "output", "error", "latency_ms"]
FIELDS += ["input_tokens", "sample_rate", "time", "suite_size", "extra"]


def test_awkward_values_are_stored_or_refused_and_later_reads_still_work(service):
    lines = [f'{{"app": "desk", "{field}": {value}}}' for field in FIELDS for value in AWKWARD]
    lines += [
        f'{{"app": "desk", "attributes": {{"k": {value}}}, "steps": [{{"layer": "tool",'
        f' "name": {value}, "error": {value}, "receipt": {value}, "idempotency_key": {value}}},'
        f' {{"layer": "generation", "model": {value}, "stop_reason": {value}}}]}}'
        for value in AWKWARD
    ]
    result = post(service, "\n".join(lines)).json()
    assert len(result["ids"]) + len(result["rejected"]) == len(lines)
    assert all(each["error"].partition(":")[0] in FIELDS for each in result["rejected"])
    assert all(service.trace(each)["id"] == each for each in result["ids"])
    assert len(service.get("traces")["traces"]) == result["accepted"] > 30
    assert service.get("report")["apps"]
    assert service.gauge("database_up") == [1]


def test_large_traces_are_accepted(service):
    steps = [tool(arguments={"n": number}) for number in range(5000)]
    service.send(answer(id="wide", attributes={"image": "QUJD" * 1_300_000}))
    service.send(answer(id="long", steps=steps))
    assert len(service.trace("wide")["attributes"]["image"]) == 5_200_000
    assert len(service.trace("long")["steps"]) == 5000


def test_every_spelling_of_an_instant_is_the_same_instant(service):
    times = ["2026-09-16T20:30:00+09:00", "2026-09-16 11:30:00", 1789558200, 1789558200000]
    ids = service.send(*[answer(time=time) for time in times])["ids"]
    assert {service.trace(each)["time"] for each in ids} == {"2026-09-16T11:30:00Z"}


def test_a_time_far_in_the_future_is_refused(lite):
    reply = post(lite, json.dumps(answer(time="2031-01-01T00:00:00Z")))
    assert "future" in reply.json()["detail"]


def test_letter_case_and_numeric_ids_read_as_the_clean_form(service):
    service.send(answer(id=17, outcome="Refused"))
    assert service.trace("17")["outcome"] == "refused"


@pytest.mark.parametrize("trace_id", ["a/b c", "<b>=SUM(1)</b>", "订单?#%"])
def test_any_printable_id_can_be_looked_up(service, trace_id):
    service.send(answer(id=trace_id))
    assert service.trace(trace_id)["id"] == trace_id


@pytest.mark.parametrize(("path", "body"), [("traces", TRACE_BODY), ("feedback", FEEDBACK_BODY)])
def test_the_documented_examples_are_accepted(lite, path, body):
    documented = lite.http.get("/openapi.json").json()["paths"][f"/api/v1/{path}"]["post"]
    examples = documented["requestBody"]["content"]["application/json"]["examples"]
    assert examples == body["requestBody"]["content"]["application/json"]["examples"]
    result = lite.post(path, [each["value"] for each in examples.values()])
    assert (result["accepted"], result["warnings"]) == (len(examples), [])


def test_a_large_request_is_written_in_slices_and_answered_whole(lite, monkeypatch):
    sizes, record = [], lite.runtime.native.record
    monkeypatch.setattr(
        lite.runtime.native,
        "record",
        lambda db, items: sizes.append(len(items)) or record(db, items),
    )
    sent = [{"app": "desk", "id": f"t{n % 1100}"} for n in range(1200)]
    sent[700] = {"id": "no app"}
    reply = lite.post("traces", sent)
    assert (reply["accepted"], reply["duplicates"], len(reply["ids"])) == (1099, 100, 1199)
    assert ([each["index"] for each in reply["rejected"]], sizes) == ([700], [500, 499, 200])


def test_a_trace_with_no_time_is_dated_after_its_upload(lite, clock):
    def slowly():
        clock.advance(minutes=2)
        yield b'{"app": "desk", "id": "t"}'

    lite.http.post("/api/v1/traces", content=slowly())
    assert lite.trace("t")["time"] == rfc3339(clock.now)
