import json
import random
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.samples import statuses

FOLDER = Path(__file__).parent / "captures"
CAPTURES = [json.loads(line) for line in (FOLDER / "expected.jsonl").read_text().splitlines()]


def whole(capture):
    logs = FOLDER / capture["file"].replace(".pb", ".logs.pb")
    yield "traces", (FOLDER / capture["file"]).read_bytes()
    if logs.exists():
        yield "logs", logs.read_bytes()


def singly(capture):
    for signal, body in whole(capture):
        kind, noun, items = {
            "traces": (ExportTraceServiceRequest, "spans", "spans"),
            "logs": (ExportLogsServiceRequest, "logs", "log_records"),
        }[signal]
        for resource in getattr(kind.FromString(body), f"resource_{noun}"):
            for scope in getattr(resource, f"scope_{noun}"):
                for item in getattr(scope, items):
                    part = {"resource": resource.resource, f"scope_{noun}": [{items: [item]}]}
                    yield signal, kind(**{f"resource_{noun}": [part]}).SerializeToString()


def send(service, bodies):
    for signal, body in bodies:
        headers = {"content-type": "application/x-protobuf"}
        reply = service.http.post(f"/v1/{signal}", content=body, headers=headers)
        assert (reply.status_code, reply.content) == (200, b"")


@pytest.mark.parametrize("library", sorted({each["instrumentation"] for each in CAPTURES}))
def test_captures_read_as_their_evidence_allows_in_any_order(library, start, sqlite_url, tmp_path):
    apps = {library: {"retriever_tools": ["search_docs"]}}
    other = shutil.copy(sqlite_url.removeprefix("sqlite:///"), tmp_path / "shuffled.db")
    lite = start(sqlite_url, apps=apps)
    lite.clock.now = datetime(2027, 1, 1, tzinfo=UTC)
    shuffled, rng = start(f"sqlite:///{other}", apps=apps), random.Random(1)
    captures, wrong = [each for each in CAPTURES if each["instrumentation"] == library], {}
    for capture in captures:
        send(lite, whole(capture))
        trace = lite.trace(capture["trace_id"])
        reading = trace | statuses(trace)
        if any(reading[key] not in allowed for key, allowed in capture["accept"].items()):
            wrong[capture["scenario"]] = {key: reading[key] for key in capture["accept"]}
        bodies = list(singly(capture))
        bodies += rng.sample(bodies, len(bodies) // 3 + 1)
        send(shuffled, rng.sample(bodies, len(bodies)))
        assert shuffled.trace(capture["trace_id"]) == trace
    assert wrong == {}
    query = {"app": trace["app"], "window": "365d"}
    assert shuffled.get("rates", **query) == lite.get("rates", **query)


def test_a_call_that_two_tracers_saw_side_by_side_counts_once(lite):
    capture = next(each for each in CAPTURES if each["file"] == "traceloop_anthropic__rag_hit.pb")
    lite.clock.now = datetime(2027, 1, 1, tzinfo=UTC)
    send(lite, whole(capture))
    trace = lite.trace(capture["trace_id"])
    assert [step["layer"] for step in trace["steps"]] == ["selection", "tool", "generation"]
    assert trace["input_tokens"] == 80
