"""Spring AI's spans for vector stores, tools and advisors. Its model calls follow GenAI."""

from tidegauge.otlp import genai
from tidegauge.otlp.dialect import OTHER, RETRIEVAL, TOOL, Role
from tidegauge.otlp.genai import exchange, model_call
from tidegauge.otlp.spans import Span
from tidegauge.traces.documents import read_documents
from tidegauge.traces.shapes import optional_text, parsed
from tidegauge.traces.steps import Retrieval, Tool

__all__ = ["MARKERS", "exchange", "model_call", "retrieval", "role", "tool"]

_KIND = "spring.ai.kind"
MARKERS = frozenset([_KIND])
_DOCUMENTS = "db.vector.query.response.documents"


def role(span: Span) -> Role:
    match span.first(_KIND):
        case "vector_store":
            return RETRIEVAL if span.first("db.operation.name") == "query" else OTHER
        case "tool_call":
            return TOOL
    return genai.role(span)


def retrieval(span: Span) -> Retrieval:
    in_events = (event.attributes.get(_DOCUMENTS) for event in span.events)
    return Retrieval(
        query=optional_text(span.first("db.vector.query.content")),
        documents=read_documents(next(filter(None, in_events), span.first(_DOCUMENTS))),
    )


def tool(span: Span) -> Tool:
    return Tool(
        name=optional_text(span.first("spring.ai.tool.definition.name", "gen_ai.tool.name")),
        arguments=parsed(span.first("spring.ai.tool.call.arguments")),
        result=span.first("spring.ai.tool.call.result"),
    )
