"""Real traces, spoiled at random. `FUZZ_ROUNDS=100` makes a longer run of the same seeds."""

import ast
import base64
import inspect
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from random import Random
from urllib.parse import quote

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from structlog.testing import capture_logs

from tests.support.samples import answer, cases, generation, rag, tool
from tests.support.service import NOW
from tidegauge import otlp
from tidegauge.traces import documents, messages
from tidegauge.traces.native import TRACE

ROUNDS = range(int(os.environ.get("FUZZ_ROUNDS", 1)))
CAPTURES = sorted((Path(__file__).parent / "captures").glob("*.pb"))
PROTOBUF, JSON = "application/x-protobuf", "application/json"
START = (int(NOW.timestamp()) - 60) * 10**9

ODD = [
    *(None, True, False, 0, -1, 1, 0.5, 1e308, -1e308, 5e-324, 2**31, 2**63 - 1, -(2**63)),
    *(2**63, 10**400, float("nan"), float("inf"), "", " ", "a\0b", "\ud83e", "²", "٣", "a/b c"),
    *("NaN", "1e999", "9" * 5000, "{", '"', "[]", "{}", "null", "<b>", "0001-01-01", "9999-12-31"),
    *([], {}, [None], [[]], [{}], {"": None}, ["a", "b"]),
    *('["\\u0000"]', '{"text": "\\ud83e"}', "[1e999]"),
    *("[" * 300 + "]" * 300, '{"output":' * 1000 + "1" + "}" * 1000),
]


@pytest.fixture(autouse=True)
def _no_fault_is_caught():
    """The service survives a fault in reading or checking a trace, and shows it only in its log."""
    with capture_logs() as logged:
        yield
    assert [each for each in logged if each["log_level"] == "error"] == []


def _vocabulary():
    """The names that the readers look for, so that a new dialect's are tried too."""
    sources = [path.read_text() for path in sorted(Path(otlp.__file__).parent.glob("*.py"))]
    sources += map(inspect.getsource, (documents, messages))
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return sorted(t for t in texts if isinstance(t, str) and re.fullmatch(r"[\w.]+", t))


_SCHEMA = TRACE.json_schema()
FIELDS = sorted(
    {f for kind in (_SCHEMA, *_SCHEMA["$defs"].values()) for f in kind.get("properties", ())}
)
NAMES = _vocabulary()
WORDS = [name for name in NAMES if "." not in name]
KEYS = [name for name in NAMES if "." in name] + [f"tidegauge.{name}" for name in FIELDS]


def odd(rng, words=WORDS, depth=3):
    match rng.randrange(6 if depth else 4):
        case 3:
            return rng.choice(words)
        case 4:
            return [odd(rng, words, depth - 1) for _ in range(rng.randint(1, 3))]
        case 5:
            return {rng.choice(words): odd(rng, words, depth - 1) for _ in range(rng.randint(1, 4))}
    return rng.choice(ODD)


def spoiled(rng, value, words=WORDS):
    """The value with one part replaced, added or taken away, within JSON in a text too."""
    if isinstance(value, str) and value[:1] in ("{", "[") and rng.random() < 0.9:
        with suppress(ValueError, RecursionError):
            return json.dumps(spoiled(rng, json.loads(value), words))
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.05:
        return odd(rng, words)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    elif isinstance(value, dict) and rng.random() < 0.25:
        value[rng.choice(words)] = odd(rng, words)
    else:
        value[key] = spoiled(rng, value[key], words)
    return value


def put(target, value):
    """As far as protobuf can hold it."""
    target.Clear()
    if isinstance(value, list):
        target.array_value.SetInParent()
        for each in value:
            put(target.array_value.values.add(), each)
    elif isinstance(value, dict):
        target.kvlist_value.SetInParent()
        for key, each in value.items():
            put(target.kvlist_value.values.add(key=key).value, each)
    elif value is not None:
        try:
            kind = {str: "string", bool: "bool", int: "int", float: "double"}[type(value)]
            setattr(target, f"{kind}_value", value)
        except ValueError:
            target.bytes_value = ascii(value).encode()


def spoil_attributes(rng, attributes):
    if attributes and rng.random() < 0.6:
        pair = rng.choice(attributes)
    else:
        key = rng.choice(KEYS)
        pair = attributes.add(key=f"{key}0.{rng.choice(NAMES)}" if key[-1] == "." else key)
    value = spoiled(rng, pair.value.string_value)
    put(pair.value, json.dumps(value) if rng.random() < 0.2 else value)


def spoil_span(rng, span, spans):
    match rng.randrange(24):
        case 0:
            span.parent_span_id = rng.choice([rng.choice(spans).span_id, b"", b"x", b"x" * 8])
        case 1:
            span.span_id = rng.choice([rng.choice(spans).span_id, b"", bytes(8)])
        case 2:
            end = rng.choice(["start_time_unix_nano", "end_time_unix_nano"])
            setattr(span, end, rng.choice([0, 1, START, 2**63, 2**64 - 1]))
        case 3:
            span.status.code, span.status.message = rng.choice([2, 9]), rng.choice(["", "a\0b"])
        case 4:
            span.name, span.kind = rng.choice(["", "a\0b", "x" * 9000]), rng.randrange(7)
        case 5:
            span.dropped_attributes_count, span.flags = 1, 2**32 - 1
        case 6:
            span.trace_state = rng.choice(["ot=th:0", "ot=th:ffffffffffffff", "ot=th:", "\0"])
        case 7:
            span.links.add(trace_id=rng.choice([b"", b"x", bytes(16), b"x" * 300]))
        case 8 | 9:
            event = span.events.add(name=rng.choice(KEYS), time_unix_nano=2**64 - 1)
            spoil_attributes(rng, event.attributes)
        case 10 if span.events:
            spoil_attributes(rng, rng.choice(span.events).attributes)
        case _:
            spoil_attributes(rng, span.attributes)


def spans_of(request):
    return [s for each in request.resource_spans for scope in each.scope_spans for s in scope.spans]


def captured(rng, path=None):
    """A capture's spans and log records, under a new trace id and just before now."""
    path = path or rng.choice([each for each in CAPTURES if ".logs" not in each.name])
    spans, logs = (
        ExportTraceServiceRequest.FromString(path.read_bytes()),
        path.with_suffix(".logs.pb"),
    )
    logs = ExportLogsServiceRequest.FromString(logs.read_bytes() if logs.exists() else b"")
    trace_id, shift = rng.randbytes(16), START - spans_of(spans)[0].start_time_unix_nano
    for each in [*spans_of(spans), *records_of(logs)]:
        each.trace_id = trace_id
    for span in spans_of(spans):
        span.start_time_unix_nano += shift
        span.end_time_unix_nano += shift
    return trace_id.hex(), spans, logs


def records_of(logs):
    return [
        r for each in logs.resource_logs for scope in each.scope_logs for r in scope.log_records
    ]


def spoiled_capture(rng):
    trace_id, request, logs = captured(rng)
    spans = spans_of(request)
    for _ in range(rng.choice([1, 3, 10, 30])):
        spoil_span(rng, rng.choice(spans), spans)
    if rng.random() < 0.1:
        spoil_attributes(rng, request.resource_spans[0].resource.attributes)
    for record in records_of(logs):
        if rng.random() < 0.3:
            put(record.body, odd(rng))
            record.time_unix_nano = rng.choice([0, 2**64 - 1])
            spoil_attributes(rng, record.attributes)
    return trace_id, request, logs


def as_json(request):
    def in_hex(match):
        return f'{match[1]}"{base64.b64decode(match[2]).hex()}"'

    text = json.dumps(MessageToDict(request, use_integers_for_enums=True))
    return re.sub(r'("(?:traceId|spanId|parentSpanId)": )"([^"]*)"', in_hex, text)


def post(service, signal, body, media_type=PROTOBUF):
    if not isinstance(body, str | bytes):
        body = body.SerializeToString() if media_type == PROTOBUF else as_json(body)
    return service.http.post(f"/v1/{signal}", content=body, headers={"content-type": media_type})


def sound(rng):
    return captured(rng, CAPTURES[0].with_name("openinference_openai__rag_hit.pb"))


def assert_shown(service, trace_id):
    """Spans may amount to no request, but what is one has its document and its page."""
    paths = ("/api/v1/traces", "/traces", "/api/v1/cases")
    found = {service.http.get(f"{p}/{quote(trace_id, safe='')}").status_code for p in paths}
    assert found in ({200}, {404})
    return found == {200}


def assert_all_still_works(service):
    service.clock.advance(minutes=3)
    service.run("settle", "watch")
    for path in ("/metrics", "/", "/traces", "/ingest", "/api/v1/report"):
        assert service.http.get(path).status_code == 200, path
    for app, environment in {(t["app"], t["environment"]) for t in service.get("traces")["traces"]}:
        for frame in ("traffic", "feedback"):
            service.rates(app, environment=environment, frame=frame)


@pytest.mark.parametrize("seed", ROUNDS)
def test_odd_spans_and_logs_cost_no_other_trace(service, seed):
    rng = Random(seed)
    ids = []
    for media_type in (PROTOBUF, JSON):
        sound_id, spans, logs = sound(rng)
        for _ in range(20):
            trace_id, more_spans, more_logs = spoiled_capture(rng)
            ids.append(trace_id)
            spans.MergeFrom(more_spans)
            logs.MergeFrom(more_logs)
        assert post(service, "traces", spans, media_type).status_code == 200
        assert post(service, "logs", logs, media_type).status_code == 200
        assert service.trace(sound_id)["outcome"] == "answered"
    assert_all_still_works(service)
    assert sum(assert_shown(service, each) for each in ids) > len(ids) / 2


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_span_whose_json_is_of_the_wrong_shape_costs_only_itself(lite, seed):
    rng = Random(seed)
    sound_id, request, _ = sound(rng)
    document = json.loads(as_json(request))
    spans = document["resourceSpans"][0]["scopeSpans"][0]["spans"]
    spans += [spoiled(rng, rng.choice(spans) | {"traceId": f"{n:032x}"}) for n in range(1, 100)]
    reply = post(lite, "traces", json.dumps(document), JSON)
    assert 0 < int(reply.json()["partialSuccess"]["rejectedSpans"]) < 100
    assert lite.trace(sound_id)["outcome"] == "answered"
    assert_all_still_works(lite)


def damaged(rng, body):
    body = bytearray(body)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, size = rng.randrange(len(body)), rng.choice([1, 1, 1, 4])
        body[at : at + size] = rng.choice([rng.randbytes(size), bytes(size), b"\x7f" * size, b""])
    return bytes(body)


def damaged_export(rng):
    trace_id, spans, logs = captured(rng)
    signal, request = (
        ("logs", logs) if logs.resource_logs and rng.random() < 0.5 else ("traces", spans)
    )
    if rng.random() < 0.5:
        return trace_id, signal, damaged(rng, request.SerializeToString()), PROTOBUF
    if rng.random() < 0.3:
        return trace_id, signal, damaged(rng, as_json(request).encode()), JSON
    return trace_id, signal, json.dumps(spoiled(rng, json.loads(as_json(request)))), JSON


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_damaged_body_is_taken_or_refused(lite, seed):
    rng = Random(seed)
    for _ in range(40):
        trace_id, signal, body, media_type = damaged_export(rng)
        reply = post(lite, signal, body, media_type)
        assert (reply.status_code, reply.headers["content-type"]) in {
            (200, media_type),
            (400, media_type),
        }
        assert_shown(lite, trace_id)
    assert_all_still_works(lite)


_CALL = {"id": "1", "type": "function", "function": {"name": "search", "arguments": '{"q": 1}'}}
NATIVE = [
    *cases("travel_suite.jsonl"),
    rag(user="u", segment="s", version="1", sample_rate=0.5, latency_ms=1, input_tokens=1),
    answer(steps=[generation('{"a": 1}', schema={"properties": {"a": {"type": "integer"}}})]),
    answer(steps=[tool(side_effect=True, idempotency_key="k", receipt={"id": 1})] * 2),
    answer(
        tools=[_CALL],
        messages=[
            {"role": "user", "content": [{"type": "text", "text": "Hello"}]},
            {"role": "assistant", "tool_calls": [_CALL]},
            {"role": "tool", "tool_call_id": "1", "content": "[]"},
            {"role": "assistant", "content": "Nothing was found."},
        ],
    ),
]
RATINGS = [
    {"value": "up", "user": "u", "comment": "Quick", "time": NOW.isoformat()},
    {"value": 4, "scale": [1, 5]},
    {"value": 0.5, "scale": [0, 1], "source": "model", "name": "grounded"},
]


def spoiled_item(rng, item):
    for _ in range(rng.choice([1, 1, 2, 4])):
        item = spoiled(rng, item, rng.choice([FIELDS, FIELDS, WORDS]))
    return item


@pytest.mark.parametrize("seed", ROUNDS)
def test_each_odd_native_item_is_stored_or_rejected_with_its_cause(service, seed):
    rng = Random(seed)
    fresh = [rng.choice(NATIVE) | {"id": str(n), "time": NOW.isoformat()} for n in range(80)]
    ratings = [rng.choice(RATINGS) | {"trace_id": each["id"]} for each in fresh]
    for path, items in (("feedback", ratings), ("traces", fresh)):
        result = service.post(path, [items[0], *(spoiled_item(rng, each) for each in items[1:])])
        assert result["ids"]
        assert len(result["ids"]) + len(result["rejected"]) == len(items)
        assert all(each["error"] for each in result["rejected"])
    assert all(assert_shown(service, each) for each in result["ids"])
    assert_all_still_works(service)
