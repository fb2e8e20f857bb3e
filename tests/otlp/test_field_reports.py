"""Model-written cases, each after a fault that was reported against a similar product."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.samples import statuses

_LINES = (Path(__file__).parents[1] / "cases/field_reports.jsonl").read_text().splitlines()
CASES = [case for case in map(json.loads, _LINES) if case["via"] != "import"]


def whole(body):
    return [body]


def span_by_span(body):
    return [
        {"resourceSpans": [resource | {"scopeSpans": [scope | {"spans": [span]}]}]}
        for resource in body["resourceSpans"]
        for scope in resource["scopeSpans"]
        for span in scope["spans"]
    ]


def root_first(body):
    return span_by_span(body)[::-1]


@pytest.mark.parametrize("split", [whole, span_by_span, root_first])
def test_field_reports_read_as_their_evidence_allows(lite, split):
    lite.clock.now, wrong = datetime(2026, 12, 15, tzinfo=UTC), {}
    for case in CASES:
        if case["via"] == "native":
            lite.send(case["body"])
        for body in split(case["body"]) if case["via"] == "otlp" else ():
            assert lite.http.post("/v1/traces", json=body).json() == {}
        trace = lite.trace(case["trace_id"])
        reading = trace | statuses(trace)
        if any(reading[key] not in allowed for key, allowed in case["accept"].items()):
            wrong[case["id"]] = {key: reading[key] for key in case["accept"]}
    assert wrong == {}
