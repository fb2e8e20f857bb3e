"""The parts of the OpenAPI document for bodies that the routes read item by item themselves."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from tidegauge.feedback.model import Feedback
from tidegauge.revisits.labels import Given
from tidegauge.server.api.problems import Problem
from tidegauge.traces.trace import Trace

_REF = "#/components/schemas/{model}"
_POLICY = "The hotel limit is 750 CNY per night."

TRACE_EXAMPLE = {
    "id": "request-1",
    "app": "travel-desk",
    "version": "1.4.0",
    "input": "What is the hotel limit?",
    "output": "You may spend up to 750 CNY per night.",
    "latency_ms": 840,
    "steps": [
        {"layer": "retrieval", "documents": [{"id": "hotel-policy", "text": _POLICY}]},
        {"layer": "context", "text": f"{_POLICY}\n\nWhat is the hotel limit?"},
        {"layer": "generation", "model": "a-model", "citations": [{"source": "hotel-policy"}]},
    ],
}


def _body(model: str, **examples: object) -> dict[str, Any]:
    one = {"$ref": _REF.format(model=model)}
    content = {
        "application/json": {
            "schema": {"oneOf": [one, {"type": "array", "items": one}]},
            "examples": {name: {"value": value} for name, value in examples.items()},
        },
        "application/x-ndjson": {"schema": {"type": "string"}},
    }
    return {"requestBody": {"required": True, "content": content}}


TRACE_BODY = _body(
    "Trace",
    answer=TRACE_EXAMPLE,
    sampled_error={"app": "travel-desk", "error": "upstream timed out", "sample_rate": 0.1},
)
FEEDBACK_BODY = _body(
    "Feedback",
    thumb={"trace_id": "request-1", "value": "up"},
    stars={"trace_id": "request-1", "value": 4, "scale": [1, 5], "comment": "Quick and right"},
    score={"trace_id": "request-1", "value": True, "source": "model", "name": "groundedness"},
)
LABEL_BODY = _body(
    "Given",
    failure=[
        {
            "trace_id": "request-1",
            "verdict": "fail",
            "layer": "retrieval",
            "labeller": "reviewer-1",
            "labeller_kind": "human",
        }
    ],
)
_CSV = {"content": {"text/csv": {"schema": {"type": "string"}}}}
SHEET_BODY = {"requestBody": {"required": True, **_CSV}}
SHEET_REPLY: dict[int | str, dict[str, Any]] = {200: _CSV}


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        built = get_openapi(
            title=app.title, version=app.version, summary=app.summary, routes=app.routes
        )
        bodies = TypeAdapter(tuple[Trace, Feedback, Given, Problem]).json_schema(ref_template=_REF)
        built["components"]["schemas"] = bodies["$defs"] | built["components"]["schemas"]
        built["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        built["security"] = [{"key": []}, {}]
        app.openapi_schema = built
    return app.openapi_schema
