"""The OpenInference conventions, in which lists are flattened into numbered attributes."""

from typing import Any

from tidegauge.otlp.dialect import ModelCall, Role, declared_schema
from tidegauge.otlp.spans import Attributes, Span, indexed
from tidegauge.traces.documents import read_document, read_documents
from tidegauge.traces.messages import (
    Message,
    listed,
    mapping,
    optional_text,
    parsed,
    read_message,
    read_messages,
    tool_names,
)
from tidegauge.traces.steps import Retrieval, Tool

KIND = "openinference.span.kind"

_ROLES = {
    "LLM": Role.MODEL,
    "RETRIEVER": Role.RETRIEVAL,
    "TOOL": Role.TOOL,
    "EMBEDDING": Role.AID,
    "RERANKER": Role.AID,
    "EVALUATOR": Role.JUDGE,
    "GUARDRAIL": Role.JUDGE,
}


def role(span: Span) -> Role:
    # A span that is over its limit of attributes may have lost its kind.
    kind = span.attributes.get(KIND, "LLM")
    return _ROLES.get(str(kind).upper(), Role.OTHER)


def model_call(span: Span) -> ModelCall:
    attributes, raw = span.attributes, span.first("output.value")
    prompt = [_message(each, "user") for each in indexed(attributes, "llm.input_messages.")]
    replies = indexed(attributes, "llm.output_messages.")
    replies = [each for each in replies if each.get("message.role") != "tool"]
    reply = _merged([_message(each, "assistant") for each in replies])
    # A refusal, and often the finish reason, is only in the provider's own reply.
    response = parsed(raw)
    if reply is None and isinstance(raw, str) and not isinstance(response, dict):
        reply = Message("assistant", raw)
    if reply is None or not (reply.text or reply.calls):
        if refusal := _find(response, "refusal"):
            reply = Message("assistant", refusal=refusal)
        elif raw is None and reply and reply.text is None:
            reply = None
    parameters = mapping(span.first("llm.invocation_parameters"))
    tools = [each.get("tool.json_schema") for each in indexed(attributes, "llm.tools.")]
    return ModelCall(
        model=span.first("llm.model_name") or parameters.get("model"),
        prompt=prompt or read_messages(span.first("llm.prompts", "input.value")),
        reply=reply,
        stop_reason=span.first("llm.finish_reason")
        or _find(response, "finish_reason", "stop_reason", "finishReason", "done_reason"),
        options=tool_names(tools or parameters.get("tools")),
        schema=declared_schema(parameters.get("response_format")),
    )


def retrieval(span: Span) -> Retrieval:
    query, returned = span.first("input.value"), span.first("retrieval.documents", "output.value")
    documents = tuple(
        read_document({key.removeprefix("document."): value for key, value in each.items()})
        for each in indexed(span.attributes, "retrieval.documents.")
    )
    # An empty list flattens to no attribute at all. The query shows that content is captured.
    if documents or (returned is None and query is not None and not span.incomplete):
        return Retrieval(query=optional_text(query), documents=documents)
    return Retrieval(query=optional_text(query), documents=read_documents(returned))


def tool(span: Span) -> Tool:
    return Tool(
        name=optional_text(span.first("tool.name")),
        arguments=parsed(span.first("input.value")),
        result=span.first("output.value"),
    )


def exchange(span: Span) -> tuple[Any, Any]:
    return span.first("input.value"), span.first("output.value")


def _message(flat: Attributes, role: str) -> Message:
    if len(flat) == 2 and "message.content" in flat and flat.get("message.role") != "tool":
        return read_message(
            {"role": flat.get("message.role"), "content": flat["message.content"]}, role
        )
    given = {key.removeprefix("message."): value for key, value in flat.items()}
    given["tool_calls"] = [
        {key.rpartition(".")[2]: value for key, value in call.items()}
        for call in indexed(flat, "message.tool_calls.")
    ]
    if name := given.get("function_call_name"):
        given["function_call"] = {
            "name": name,
            "arguments": given.get("function_call_arguments_json"),
        }
    if parts := indexed(flat, "message.contents."):
        given["content"] = [{key.rpartition(".")[2]: v for key, v in p.items()} for p in parts]
    return read_message(given, role)


def _merged(items: list[Message]) -> Message | None:
    """Some APIs return reasoning, text and each tool call as an item of its own."""
    if len(items) < 2:
        return items[0] if items else None
    text = next((item.text for item in items if item.text), None)
    return Message("assistant", text, [call for item in items for call in item.calls])


def _find(response: Any, *keys: str, depth: int = 8) -> str | None:
    """The first text under one of these keys, wherever a provider or framework put it."""
    if not depth or not isinstance(response, dict | list):
        return None
    if isinstance(response, dict):
        for key in keys:
            if response.get(key) and isinstance(response[key], str):
                return str(response[key])
    inside = response.values() if isinstance(response, dict) else listed(response)
    return next(filter(None, (_find(each, *keys, depth=depth - 1) for each in inside)), None)
