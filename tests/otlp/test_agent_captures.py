import json
import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tidegauge.attribution.assess import assess
from tidegauge.attribution.gaps import Gap, gaps_in
from tidegauge.attribution.outcome import final_text
from tidegauge.config import AppSettings, Settings
from tidegauge.otlp import wire
from tidegauge.otlp.encodings import PROTOBUF, decode
from tidegauge.otlp.request import read_request
from tidegauge.traces.packing import Encoding

FOLDER = Path(__file__).parent / "agent_captures"
CAPTURES = [json.loads(line) for line in (FOLDER / "expected.jsonl").read_text().splitlines()]
NOW = datetime(2027, 1, 1, tzinfo=UTC)


def media_type(capture):
    return PROTOBUF if capture["file"].endswith(".pb") else "application/json"


def export(capture):
    body = (FOLDER / capture["file"]).read_bytes()
    return decode(body, media_type(capture), ExportTraceServiceRequest)[0]


def singly(request):
    for resource in request.resource_spans:
        for scope in resource.scope_spans:
            for span in scope.spans:
                spans = [{"scope": scope.scope, "spans": [span]}]
                part = {"resource": resource.resource, "scope_spans": spans}
                yield ExportTraceServiceRequest(resource_spans=[part])


def read(capture, requests):
    _, split = wire.SIGNALS[Encoding.SPANS]
    pieces = [p for each in requests for p in split(each, NOW, Counter())]
    own = [piece for piece in pieces if piece.trace_id == capture["trace_id"]]
    return read_request(capture["trace_id"], own, Settings()).trace


def captures(keep):
    kept = [each for each in CAPTURES if keep(each)]
    return pytest.mark.parametrize("capture", kept, ids=[each["file"] for each in kept])


@captures(lambda each: each["instrumentation"] != "litellm")
def test_an_agents_run_reads_as_its_evidence_allows_in_any_order(capture):
    trace = read(capture, [export(capture)])
    pattern = assess(trace, AppSettings()).pattern
    assert pattern.outcome in capture["accept"]["outcome"]
    assert pattern.first_failure in capture["accept"]["first_failure"]
    calls = capture["model_calls"]
    assert (trace.input_tokens or 0, trace.output_tokens or 0) == (120 * calls, 30 * calls)
    paid = [step for step in trace.steps if step.input_tokens]
    guardrails = capture["file"] == "langfuse__grader_last.pb"
    assert sum(step.input_tokens for step in paid) == 120 * (calls - guardrails)
    assert all(step.model and step.latency_ms for step in paid)
    has_content = capture["instrumentation"] != "google_adk"
    assert final_text(trace) == (capture["answer"] if has_content else None)
    spans = list(singly(export(capture)))
    assert read(capture, random.Random(1).sample(spans * 2, len(spans) * 2)) == trace


@captures(lambda each: each["scenario"] in ("ok", "stream_ok"))
def test_a_tool_comes_after_the_call_that_chose_it(capture):
    layers = [step.layer for step in read(capture, [export(capture)]).steps]
    if capture["instrumentation"] not in ("litellm", "google_adk"):
        assert layers == ["selection", "tool", "generation"]
    else:
        assert layers[0] != "tool"


@captures(lambda each: each["instrumentation"].startswith("litellm"))
def test_litellms_default_spans_raise_no_false_failure_and_name_the_switch(capture):
    trace = read(capture, [export(capture)])
    assessment = assess(trace, AppSettings())
    assert assessment.pattern.outcome in (*capture["accept"]["outcome"], "undetermined")
    assert assessment.pattern.first_failure in (*capture["accept"]["first_failure"], None)
    is_named = Gap.LITELLM in gaps_in(trace, assessment)
    has_own_spans = capture["instrumentation"] != "litellm" or capture["scenario"] == "stream_ok"
    assert is_named != has_own_spans


def test_the_service_keeps_each_set_ups_run(lite):
    lite.clock.now = NOW
    for capture in (each for each in CAPTURES if each["scenario"] == "provider_500"):
        body, headers = FOLDER / capture["file"], {"content-type": media_type(capture)}
        lite.http.post("/v1/traces", content=body.read_bytes(), headers=headers)
        assert lite.trace(capture["trace_id"])["outcome"] == "error"
