"""The OpenTelemetry GenAI conventions: content in attributes or, in the older mode, in events."""

from typing import Any

from msgspec.structs import replace

from tidegauge.otlp import semantic_kernel
from tidegauge.otlp.dialect import (
    AID,
    JUDGE,
    MODEL,
    OTHER,
    RETRIEVAL,
    TOOL,
    TOOL_STOPS,
    ModelCall,
    Role,
)
from tidegauge.otlp.spans import Attributes, Event, Span
from tidegauge.traces.documents import read_documents
from tidegauge.traces.fields import as_text
from tidegauge.traces.messages import Message, read_message, read_messages, reply_among, tool_names
from tidegauge.traces.shapes import listed, mapping, optional_text, parsed
from tidegauge.traces.steps import Retrieval, Tool
from tidegauge.traces.tool_results import unblocked

_ROLES = {
    "chat": MODEL,
    "text_completion": MODEL,
    "generate_content": MODEL,
    **dict.fromkeys(semantic_kernel.MODEL_OPERATIONS, MODEL),
    "retrieval": RETRIEVAL,
    "execute_tool": TOOL,
    "embeddings": AID,
    "embedding": AID,
    "rerank": AID,
    "evaluate": JUDGE,
    "apply_guardrail": JUDGE,
}
_MESSAGE_EVENTS = {
    f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")
}


def role(span: Span) -> Role:
    if operation := span.first("gen_ai.operation.name"):
        return _ROLES.get(str(operation), OTHER)
    if "gen_ai.request.model" in span.attributes:
        return MODEL
    if "gen_ai.tool.name" in span.attributes or span.first("mcp.method.name") == "tools/call":
        return TOOL
    # A span that is over its limit of attributes loses the first ones. Its name has the operation.
    if span.incomplete and any(key.startswith("gen_ai.") for key in span.attributes):
        return _ROLES.get(span.name.partition(" ")[0], OTHER)
    return OTHER


def model_call(span: Span) -> ModelCall:
    said = _content(span)
    prompt = read_messages(said.get("gen_ai.input.messages", said.get("gen_ai.prompt")))
    prompt += [
        _event_message(e, _MESSAGE_EVENTS[e.name]) for e in span.events if e.name in _MESSAGE_EVENTS
    ]
    if prompt and (instructions := said.get("gen_ai.system_instructions")):
        prompt.insert(0, read_message({"parts": listed(instructions)}, "system"))
    replies = read_messages(
        said.get("gen_ai.output.messages", said.get("gen_ai.completion")), "assistant"
    )
    choices = [_choice(event) for event in span.events if event.name == "gen_ai.choice"]
    reply = _with_every_call(replies) or reply_among(replies or choices)
    stop_reason = next(iter(listed(said.get("gen_ai.response.finish_reasons"))), None)
    stop_reason = stop_reason or semantic_kernel.finish_reason(span)
    stop_reason = stop_reason or (reply and reply.finish_reason)
    # With content capture off, the events still come, with everything but their text.
    if reply and not (reply.text or reply.calls or reply.refusal or any(m.text for m in prompt)):
        reply = None
    if reply and _calls_output_tool(reply, span):
        reply, stop_reason = (
            Message("assistant", as_text(reply.calls[0].arguments)),
            None if stop_reason in TOOL_STOPS else stop_reason,
        )
    return ModelCall(
        model=span.first("gen_ai.response.model", "gen_ai.request.model"),
        prompt=prompt,
        reply=reply,
        stop_reason=stop_reason,
        options=tool_names(said.get("gen_ai.tool.definitions")),
        schema="json" if said.get("gen_ai.output.type") == "json" else None,
    )


def retrieval(span: Span) -> Retrieval:
    return Retrieval(
        query=optional_text(span.first("gen_ai.retrieval.query.text")),
        documents=read_documents(span.first("gen_ai.retrieval.documents")),
    )


def tool(span: Span) -> Tool:
    arguments = span.first("gen_ai.tool.call.arguments", "gen_ai.tool.input", "tool_arguments")
    result = span.first("gen_ai.tool.call.result", "gen_ai.tool.output", "tool_response")
    for event in span.events:
        if event.name == "gen_ai.tool.message" and arguments is None:
            arguments = _body(event).get("content")
        elif event.name == "gen_ai.choice" and result is None:
            result = _body(event).get("message")
    return Tool(
        name=optional_text(span.first("gen_ai.tool.name")),
        arguments=parsed(arguments),
        result=unblocked(result),
    )


def agent_tools(span: Span) -> tuple[str, ...] | None:
    return tool_names(span.first("gen_ai.agent.tools", "gen_ai.tool.definitions"))


def exchange(span: Span) -> tuple[Any, Any]:
    return span.first("gen_ai.input.messages"), span.first("gen_ai.output.messages")


def _with_every_call(replies: list[Message]) -> Message | None:
    """The Responses API gives each of several parallel calls as an item of its own."""
    calling = [each for each in replies if each.calls]
    if len(replies) < 2 or not calling or not replies[-1].calls:
        return None
    return replace(calling[0], calls=[call for each in calling for call in each.calls])


def _calls_output_tool(reply: Message, span: Span) -> bool:
    """Pydantic AI has the model give a structured answer by calling a tool that never runs."""
    if len(reply.calls) != 1 or reply.calls[0].arguments is None:
        return False
    outputs = mapping(span.first("model_request_parameters")).get("output_tools")
    return reply.calls[0].name in (tool_names(outputs) or ())


def _content(span: Span) -> Attributes:
    """The span's attributes, and those of the events that carry content in their stead."""
    if not span.events:
        return span.attributes
    said: dict[str, Any] = {}
    for event in span.events:
        said |= event.attributes
    said |= span.attributes
    return said


def _body(event: Event) -> dict[str, Any]:
    body = mapping(event.body or event.attributes.get("gen_ai.event.content"))
    return body or {key: parsed(value) for key, value in event.attributes.items()}


def _event_message(event: Event, role: str) -> Message:
    return read_message(_body(event), role)


def _choice(event: Event) -> Message:
    body = _body(event)
    message = body.get("message", {})
    given = message if isinstance(message, dict) else {"content": message}
    return read_message(body | given, "assistant")
