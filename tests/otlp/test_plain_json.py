import json
from pathlib import Path

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tidegauge.otlp.encodings import JSON, decode
from tidegauge.otlp.plain_json import read_plain

CAPTURES = sorted((Path(__file__).parent / "agent_captures").glob("*.json"))
MARK = b"\xef\xbb\xbf"  # With a byte-order mark, a body is left to protobuf's own reader.


def body(**span):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).encode()


def holding(value):
    return {"attributes": [{"key": "k", "value": value}]}


def nested(depth):
    return {"arrayValue": {"values": [nested(depth - 1)]}} if depth else {"intValue": 1}


def assert_read_alike(sent, kind=ExportTraceServiceRequest):
    expected, lost = decode(MARK + sent, JSON, kind)
    assert (read_plain(sent, kind).SerializeToString(), 0) == (expected.SerializeToString(), lost)


def test_real_exports_are_read_as_protobuf_reads_them():
    assert CAPTURES
    for path in CAPTURES:
        assert_read_alike(path.read_bytes())


def test_log_records_are_read_as_protobuf_reads_them():
    said = {"kvlistValue": {"values": [{"key": "message", "value": nested(2)}]}}
    record = {"traceId": "ab" * 16, "severityNumber": 9, "eventName": "gen_ai.choice", "body": said}
    sent = {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
    assert_read_alike(json.dumps(sent).encode(), ExportLogsServiceRequest)


@pytest.mark.parametrize(
    "span",
    [
        {"traceId": "AB" * 16, "parentSpanId": "", "status": {}, "events": [{}]},
        {"kind": "SPAN_KIND_SERVER", "status": {"code": 2}},
        {"startTimeUnixNano": 2**63 + 1, "endTimeUnixNano": str(2**64 - 1)},
        holding({"intValue": "-7"}),
        holding({"intValue": 0}),
        holding({"doubleValue": 3}),
        holding({"boolValue": False}),
        holding({"arrayValue": {}}),
        holding({}),
    ],
)
def test_each_usual_spelling_is_read_as_protobuf_reads_it(span):
    assert_read_alike(body(**span))


@pytest.mark.parametrize(
    "span",
    [
        {"trace_id": "ab" * 16},
        {"traceId": "not hex"},
        {"name": None},
        {"unknown": 1},
        {"kind": True},
        {"flags": 2**32},
        {"endTimeUnixNano": "-1"},
        holding({"intValue": "1_000"}),
        holding({"doubleValue": "NaN"}),
        holding({"bytesValue": "abcd"}),
        holding({"intValue": 1, "stringValue": "one"}),
        holding(nested(40)),
    ],
)
def test_anything_else_is_left_to_protobuf(span):
    assert read_plain(body(**span), ExportTraceServiceRequest) is None
