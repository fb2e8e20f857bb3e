"""OpenLLMetry: the GenAI conventions, with its own entities and its older numbered messages."""

from typing import Any

from tidegauge.otlp import genai
from tidegauge.otlp.dialect import (
    AID,
    JUDGE,
    MODEL,
    OTHER,
    RETRIEVAL,
    TOOL,
    ModelCall,
    Role,
    unquoted,
)
from tidegauge.otlp.spans import Attributes, Span, indexed
from tidegauge.traces.documents import read_document, read_documents
from tidegauge.traces.messages import Message, read_message, reply_among, tool_names
from tidegauge.traces.shapes import mapping, optional_text, parsed
from tidegauge.traces.steps import Retrieval, Tool

_SYSTEM = ("db.system", "db.system.name")
MARKERS = frozenset(
    ["traceloop.span.kind", "llm.request.type", "gen_ai.prompt.0.content", *_SYSTEM]
)

_REQUEST_TYPES = {
    "chat": MODEL,
    "completion": MODEL,
    "embedding": AID,
    "rerank": AID,
}
_VECTOR_STORES = ("chroma", "lancedb", "marqo", "milvus", "pinecone", "qdrant", "weaviate")
_LLAMA_QUERY = "str_or_query_bundle"
_RESULT_EVENTS = ("db.query.result", "db.search.result", "db.pinecone.query.result")


def role(span: Span) -> Role:
    kind, name = span.first("traceloop.span.kind"), span.name.lower()
    if kind in ("guardrail", "evaluator"):
        return JUDGE
    if kind == "tool" or (kind == "task" and "tool.name" in span.attributes):
        return TOOL
    if _is_vector_search(span) or span.first("gen_ai.operation.name") == "vector_db_retrieve":
        return RETRIEVAL
    if kind == "task" and _is_llama_retriever(span):
        return RETRIEVAL
    if kind == "task" and "documents" in mapping(span.first("traceloop.entity.output")):
        return RETRIEVAL if "retriev" in name or "search" in name else OTHER
    return _REQUEST_TYPES.get(str(span.first("llm.request.type"))) or genai.role(span)


def model_call(span: Span) -> ModelCall:
    call, attributes = genai.model_call(span), span.attributes
    prompt = [_message(each, "user") for each in indexed(attributes, "gen_ai.prompt.")]
    replies = [_message(each, "assistant") for each in indexed(attributes, "gen_ai.completion.")]
    functions = indexed(attributes, "llm.request.functions.")
    call.prompt, call.reply = call.prompt or prompt, call.reply or reply_among(replies)
    call.stop_reason = call.stop_reason or span.first(
        "gen_ai.completion.0.finish_reason", "llm.response.finish_reason"
    )
    call.options = call.options or tool_names(functions)
    return call


def retrieval(span: Span) -> Retrieval:
    asked, returned = exchange(span)
    hits = tuple(
        read_document({key.rpartition(".")[2]: value for key, value in event.attributes.items()})
        for event in span.events
        if event.name in _RESULT_EVENTS
    )
    stated = genai.retrieval(span)
    if stated.documents is not None:
        return stated
    bundle = mapping(asked).get(_LLAMA_QUERY) or mapping(asked).get("query", asked)
    query = optional_text(mapping(bundle).get("query_str", bundle))
    return Retrieval(query=query, documents=hits or read_documents(returned))


def tool(span: Span) -> Tool:
    asked, returned = exchange(span)
    stated = genai.tool(span)
    # A framework's message around the result is not the result.
    content = mapping(mapping(returned).get("kwargs")).get("content", returned)
    if output := mapping(mapping(returned).get("tool_output")):  # LlamaIndex's.
        asked, content = mapping(returned).get("tool_kwargs"), output.get("raw_output")
    return Tool(
        name=stated.name or optional_text(span.first("tool.name", "traceloop.entity.name")),
        error=optional_text(content or "error") if output.get("is_error") else None,
        arguments=stated.arguments if asked is None else asked,
        result=stated.result if content is None else content,
    )


def exchange(span: Span) -> tuple[Any, Any]:
    """An entity's input and output are JSON, wrapped with the call's tags and metadata."""
    asked, returned = span.first("traceloop.entity.input"), span.first("traceloop.entity.output")
    if asked is None and returned is None:
        return genai.exchange(span)
    return _unwrapped(asked, "inputs", "args"), _unwrapped(returned, "outputs", "output")


def _is_vector_search(span: Span) -> bool:
    if not str(span.first(*_SYSTEM)).lower().startswith(_VECTOR_STORES):
        return False
    operation = str(span.first("db.operation.name", "db.operation") or span.name).lower()
    return "query" in operation or "search" in operation


def _is_llama_retriever(span: Span) -> bool:
    """Every LlamaIndex component is a task. One that turns a query into a list is a retriever."""
    if span.name.endswith("Retriever.task"):
        return True
    asked, returned = span.first("traceloop.entity.input"), span.first("traceloop.entity.output")
    return str(returned).startswith("[") and str(asked).startswith(_LLAMA_QUERY, 2)


def _unwrapped(value: Any, *keys: str) -> Any:
    value = unquoted(value)
    wrapper = mapping(value)
    found = next((wrapper[key] for key in keys if key in wrapper), parsed(value))
    return found[0] if "args" in wrapper and isinstance(found, list) and len(found) == 1 else found


def _message(flat: Attributes, role: str) -> Message:
    return read_message({**flat, "tool_calls": indexed(flat, "tool_calls.")}, role)
