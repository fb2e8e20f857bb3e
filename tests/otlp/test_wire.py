import gzip
import json
import pickle
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.support.samples import counts
from tests.support.service import NOW, serving
from tests.support.spans import TRACE_ID, export, llm, pairs, request, span
from tidegauge.config import Settings
from tidegauge.ingest.arrivals import Ready, read_export
from tidegauge.ingest.preparing import prepare
from tidegauge.otlp.encodings import JSON
from tidegauge.traces.packing import Encoding

PROTOBUF = {"content-type": "application/x-protobuf"}


@pytest.mark.parametrize(("name", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_json_may_be_compressed_with_a_charset_and_upper_case_ids(lite, name, pack):
    body = request(llm(1, None, traceId=TRACE_ID.upper(), unknownField=1))
    body = json.dumps(body).replace('"intValue": 25', '"intValue": "25"')
    headers = {"content-type": "application/json; charset=utf-8", "content-encoding": name}
    reply = lite.http.post("/v1/traces", content=pack(body.encode()), headers=headers)
    assert (reply.headers["content-type"], reply.json()) == ("application/json", {})
    assert lite.trace(TRACE_ID)["input_tokens"] == 25


@pytest.mark.parametrize(
    "fault",
    [{"spanId": "zz"}, {"traceId": "0" * 32}, {"endTimeUnixNano": str(4 * 10**18)}],
)
def test_one_bad_span_is_a_partial_success_and_is_listed(service, fault):
    reply = service.http.post("/v1/traces", json=request(span(1), llm(), span(9, 1, **fault)))
    assert (reply.status_code, reply.json()["partialSuccess"]["rejectedSpans"]) == (200, "1")
    assert service.trace(TRACE_ID)["outcome"] == "answered"
    [rejected] = service.get("ingest", app="desk")["rejections"]
    assert rejected["detail"] == reply.json()["partialSuccess"]["errorMessage"]


@pytest.mark.parametrize("path", ["/v1/traces", "/v1/logs"])
def test_an_empty_request_succeeds_and_undecodable_bytes_get_a_status(lite, path):
    assert lite.http.post(path, headers=PROTOBUF).status_code == 200
    reply = lite.http.post(path, content=b"\xff\xff\xff", headers=PROTOBUF)
    assert reply.status_code == 400
    assert "not an Export" in Status.FromString(reply.content).message
    assert lite.http.post(path, json=[1]).json()["code"] == 3
    assert lite.http.post(path, content="{}").status_code == 415


def test_a_body_that_inflates_past_the_limit_gets_413(lite):
    bomb = gzip.compress(bytes(2**20)) * 1000
    reply = lite.http.post(
        "/v1/traces", content=bomb, headers=PROTOBUF | {"content-encoding": "gzip"}
    )
    assert reply.status_code == 413


def test_a_store_that_is_unavailable_gets_503_with_retry_after(lite):
    lite.runtime.writer.close()
    reply = lite.http.post("/v1/traces", json=request(span(1)))
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")


def test_awkward_values_in_spans_are_stored_on_both_databases(service):
    more = {
        "user.id": "a\0b",
        "gen_ai.request.model": "\ud83e",
        "tidegauge.latency_ms": float("nan"),
    }
    body = json.dumps(request(llm(1, None, "a\0b", more=more, name="\0"), service="de\0sk"))
    body = body.replace("NaN", '"NaN"')
    reply = service.http.post(
        "/v1/traces", content=body, headers={"content-type": "application/json"}
    )
    assert reply.json() == {}
    assert service.trace(TRACE_ID)["output"] == "a\0b"
    assert service.gauge("requests", app="de sk", window="1h") == [1]


def test_spans_sent_to_two_replicas_at_once_count_once(start, database_url):
    replicas = [start(database_url), start(database_url)]
    ids = [f"{number:032x}" for number in range(1, 61)]
    roots, calls = (
        [make(traceId=each) for each in ids] for make in (lambda **k: span(1, **k), llm)
    )
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda to, spans: export(to, *spans), replicas * 2, [roots, calls, calls, roots]
            )
        )
    reading = replicas[0].get("rates", app="desk")
    assert counts(reading["rates"]["answer"]) == (60, 60)
    assert reading["tokens"]["input"]["total"] == 60 * 25


def test_the_real_sdk_and_exporter_reach_a_running_service(tmp_path):
    with serving("serve", cwd=tmp_path) as service:
        provider = TracerProvider(
            resource=Resource({"service.name": "desk", "service.version": "2"})
        )
        exporter = OTLPSpanExporter(f"{service.address}/v1/traces", compression=Compression.Gzip)
        provider.add_span_processor(BatchSpanProcessor(exporter))
        tracer = provider.get_tracer("test")
        tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_order"}
        with (
            pytest.raises(TimeoutError),
            tracer.start_as_current_span("ask") as root,
            tracer.start_as_current_span("execute_tool get_order", attributes=tool),
        ):
            raise TimeoutError("no answer")
        provider.shutdown()
        trace = service.trace(f"{root.context.trace_id:032x}")
    assert (trace["version"], trace["outcome"], trace["first_failure"]) == ("2", "error", "tool")
    assert trace["steps"][0]["error"] == "TimeoutError: no answer"


@pytest.mark.parametrize(
    "fault", [{"attributes": 5}, {"startTimeUnixNano": "-1"}, {"attributes": pairs({"a": 2**63})}]
)
def test_an_ill_typed_span_in_json_costs_only_itself(lite, fault):
    reply = lite.http.post("/v1/traces", json=request(span(1), llm(), span(9, 1) | fault))
    assert reply.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert lite.trace(TRACE_ID)["outcome"] == "answered"


def test_a_bare_nan_is_read(lite):
    body = json.dumps(request(span(1), llm(more={"temperature": float("nan")})))
    reply = lite.http.post("/v1/traces", content=body, headers={"content-type": "application/json"})
    assert reply.json() == {}


@pytest.mark.parametrize("depth", [300, 1020])
def test_json_nested_too_deeply_within_a_text_stays_text(lite, depth):
    deep = '{"output":' * depth + "1" + "}" * depth
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": deep}
    export(lite, span(1), span(2, 1, tool), llm())
    assert lite.trace(TRACE_ID)["steps"][0]["arguments"] == deep


@pytest.mark.parametrize("spans", [[llm(1, 1)], [span(1), llm(2, 3), span(3, 2)]])
def test_spans_that_are_their_own_ancestors_still_count(lite, spans):
    export(lite, *spans)
    assert lite.trace(TRACE_ID)["outcome"] == "answered"


def test_a_large_resource_is_not_copied_without_end(lite):
    spans = [llm(1, None, traceId=f"{number:032x}") for number in range(1, 100)]
    reply = lite.http.post("/v1/traces", json=request(*spans, note="x" * 2**20))
    assert (reply.status_code, "resource" in reply.json()["message"]) == (413, True)


def test_spans_that_are_rejected_copy_no_resource(lite):
    spans = [llm(1, None, traceId=f"{number:016x}") for number in range(1, 100)]
    reply = lite.http.post("/v1/traces", json=request(llm(1, None), *spans, note="x" * 2**20))
    assert reply.json()["partialSuccess"]["rejectedSpans"] == "99"
    assert lite.trace(TRACE_ID)["outcome"] == "answered"


@pytest.mark.parametrize("part", ["otlp.request.Work", "attribution.assess.decide"])
def test_a_trace_that_trips_a_reader_or_a_check_is_counted_as_undetermined(lite, monkeypatch, part):
    monkeypatch.setattr(f"tidegauge.{part}", None)
    export(lite, span(1), llm())
    assert lite.trace(TRACE_ID)["outcome"] == "undetermined"


@pytest.mark.parametrize("read_ahead", [0, 40, 1_000])
def test_a_trace_is_whole_however_far_apart_its_spans_are_in_a_request(
    lite, monkeypatch, read_ahead
):
    monkeypatch.setattr("tidegauge.ingest.arrivals._READ_AHEAD", read_ahead)
    ids = [f"{number:032x}" for number in range(1, 101)]
    calls = request(*(llm(traceId=key, error="502" if key in ids[::4] else None) for key in ids))
    roots = request(*(span(1, traceId=key) for key in reversed(ids)), service="front")
    body = json.dumps({"resourceSpans": calls["resourceSpans"] + roots["resourceSpans"]})
    job = partial(read_export, body.encode(), JSON, Encoding.SPANS, NOW)
    [(arrivals, rejected)] = prepare([job], pickle.dumps(Settings()))
    assert ([(each.trace_id, each.size) for each in arrivals], rejected) == (
        [(key, 2) for key in ids],
        {},
    )
    assert sum(isinstance(each.alone, Ready) for each in arrivals) >= min(read_ahead, 100)
    assert (arrivals[-1].alone is None) == (read_ahead < 100)
    lite.runtime.writer.submit(lite.runtime.assembler.record, arrivals).result()
    assert counts(lite.rates("desk")["failure.generation"]) == (25, 100)
