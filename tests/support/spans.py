"""Spans written by hand, in OTLP's JSON."""

from tests.support.samples import ANSWER, POLICY, QUESTION
from tests.support.service import NOW

TRACE_ID = "5b8efff798038103d269b633813fc60c"
_START = (int(NOW.timestamp()) - 10) * 10**9
_KINDS = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}


def pairs(attributes):
    return [{"key": k, "value": {_KINDS[type(v)]: v}} for k, v in attributes.items()]


def span(number, parent=None, attributes=None, *, name="span", error=None, **fields):
    """Span 1 encloses the others, which run one after another."""
    start = _START + number * 10**6
    return {
        "traceId": TRACE_ID,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(_START + 9 * 10**9 if number == 1 else start + 10**5),
        "attributes": pairs(attributes or {}),
        "status": {"code": 2, "message": error} if error else {},
    } | fields


def llm(number=3, parent=1, output=ANSWER, prompt=f"{POLICY}\n{QUESTION}", more=None, **fields):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": prompt,
        "gen_ai.output.messages": output,
        "gen_ai.usage.input_tokens": 25,
    }
    return span(number, parent, attributes | (more or {}), **fields)


def retriever(number=2, parent=1, **fields):
    attributes = {
        "openinference.span.kind": "RETRIEVER",
        "retrieval.documents.0.document.id": "hotel-policy",
        "retrieval.documents.0.document.content": POLICY,
    }
    return span(number, parent, attributes, **fields)


def request(*spans, service="desk", **resource):
    attributes = pairs({"service.name": service} | resource)
    return {
        "resourceSpans": [
            {"resource": {"attributes": attributes}, "scopeSpans": [{"spans": spans}]}
        ]
    }


def export(to, *spans, **resource):
    reply = to.http.post("/v1/traces", json=request(*spans, **resource))
    assert (reply.status_code, reply.json()) == (200, {})
