"""The Vercel AI SDK: `ai.generateText` and its like enclose one `do…` span for each model call."""

from typing import Any

from msgspec.structs import replace

from tidegauge.otlp.dialect import AID, MODEL, OTHER, TOOL, ModelCall, Role, unquoted
from tidegauge.otlp.spans import Span
from tidegauge.traces.messages import Message, read_message, read_messages, tool_names
from tidegauge.traces.shapes import optional_text, parsed
from tidegauge.traces.steps import Retrieval, Tool

OPERATION = "ai.operationId"

_ROLES = {
    "doGenerate": MODEL,
    "doStream": MODEL,
    "toolCall": TOOL,
    "doEmbed": AID,
    "doRerank": AID,
}
_STANDARD_NAMES = {
    "ai.telemetry.metadata.userId": "user.id",
    "ai.telemetry.metadata.sessionId": "session.id",
}


def mended(span: Span) -> Span:
    """A stream stays open while the tools that it called run, yet it comes before them."""
    given = span.attributes
    named = {name: given[key] for key, name in _STANDARD_NAMES.items() if key in given}
    has_calls = "ai.response.toolCalls" in given or _stop_reason(span) == "tool_calls"
    outlasts_tools = has_calls and str(given[OPERATION]).endswith("doStream")
    span = replace(span, attributes={**named, **given}) if named else span
    return span.before_its_tools() if outlasts_tools else span


def role(span: Span) -> Role:
    return _ROLES.get(str(span.attributes[OPERATION]).rpartition(".")[2], OTHER)


def model_call(span: Span) -> ModelCall:
    return ModelCall(
        model=span.first("ai.response.model", "ai.model.id"),
        prompt=read_messages(span.first("ai.prompt.messages")),
        reply=_reply(span),
        stop_reason=_stop_reason(span),
        options=tool_names(span.first("ai.prompt.tools")),
        schema="json" if "Object." in str(span.attributes[OPERATION]) else None,
    )


def retrieval(span: Span) -> Retrieval:
    return Retrieval()


def tool(span: Span) -> Tool:
    return Tool(
        name=optional_text(span.first("ai.toolCall.name")),
        arguments=parsed(span.first("ai.toolCall.args", "ai.toolCall.input")),
        result=unquoted(span.first("ai.toolCall.result", "ai.toolCall.output")),
    )


def exchange(span: Span) -> tuple[Any, Any]:
    """Within a span of the app's, a call may be a grader's. Its model spans say as much as it."""
    if not span.is_entry:
        return None, None
    return span.first("ai.prompt"), span.first("ai.response.text") or None


def _stop_reason(span: Span) -> str | None:
    return str(span.first("ai.response.finishReason") or "").replace("-", "_") or None


def _reply(span: Span) -> Message | None:
    text = span.first("ai.response.text", "ai.response.object")
    # Calls beside a finished answer are of tools that the provider ran itself, such as web search.
    is_answer = text and _stop_reason(span) == "stop"
    calls = None if is_answer else span.first("ai.response.toolCalls")
    if text is None and calls is None:
        return None
    return read_message({"content": text, "tool_calls": calls}, "assistant")
