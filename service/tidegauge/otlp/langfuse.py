"""Langfuse's SDKs: each span is an observation of some type, with an input and an output."""

from typing import Any

from msgspec.structs import replace

from tidegauge.otlp import genai
from tidegauge.otlp.dialect import (
    AID,
    JUDGE,
    MODEL,
    RETRIEVAL,
    TOOL,
    ModelCall,
    Role,
    declared_schema,
    unquoted,
)
from tidegauge.otlp.spans import Span
from tidegauge.traces.documents import read_documents
from tidegauge.traces.messages import Message, merged, read_message, read_messages, tool_names
from tidegauge.traces.shapes import first_of, listed, mapping, optional_text, parsed
from tidegauge.traces.steps import Retrieval, Tool

_OWN = "langfuse.observation."
_TYPE, _INPUT, _OUTPUT, _MODEL = (_OWN + key for key in ("type", "input", "output", "model.name"))
MARKERS = frozenset(
    [_TYPE, _INPUT, _OUTPUT, _MODEL, "langfuse.trace.input", "langfuse.trace.output"]
)
# These are put on other libraries' spans too. Of two for one field, the later wins.
TRACE_FIELDS = {
    "langfuse.user.id": "user",
    "langfuse.session.id": "session",
    "langfuse.version": "version",
    "langfuse.release": "version",
    "langfuse.environment": "environment",
    _OWN + "prompt.version": "prompt_version",
}

_ROLES = {
    "generation": MODEL,
    "retriever": RETRIEVAL,
    "tool": TOOL,
    "embedding": AID,
    "evaluator": JUDGE,
    "guardrail": JUDGE,
}
_MENDED_FROM = [_OWN + key for key in ("usage_details", "cost_details", "level")]
_ITEMS = ("message", "reasoning", "function_call", "ai")
_BLOCKS = ("text", "thinking", "tool_use")


def trace_fields(span: Span) -> dict[str, Any]:
    given = span.attributes
    found = {field: str(given[key]) for key, field in TRACE_FIELDS.items() if given.get(key)}
    return {field: value for field, value in found.items() if value != "default"}


def mended(span: Span) -> Span:
    """With its usage, and a failure that only its level shows, where other spans have them."""
    if span.attributes.keys().isdisjoint(_MENDED_FROM):
        return span
    usage = mapping(span.first(_OWN + "usage_details"))
    counts = {
        "gen_ai.usage.input_tokens": _tokens(usage, "input", "prompt"),
        "gen_ai.usage.output_tokens": _tokens(usage, "output", "completion"),
        "gen_ai.usage.cache_read.input_tokens": _cached(usage),
        "gen_ai.usage.cost": _cost(mapping(span.first(_OWN + "cost_details"))),
    }
    attributes = {key: n for key, n in counts.items() if n is not None} | dict(span.attributes)
    error = span.error
    if not error and span.first(_OWN + "level") == "ERROR":
        error = str(span.first(_OWN + "status_message") or "error")[:2000]
    return replace(span, attributes=attributes, error=error)


def role(span: Span) -> Role:
    kind = span.first(_TYPE) or (_MODEL in span.attributes and "generation")
    # LangChain's handler for JavaScript gives a retriever no type.
    if kind == "span" and span.name.endswith("Retriever"):
        return RETRIEVAL
    return _ROLES.get(str(kind).lower()) or genai.role(span)


def model_call(span: Span) -> ModelCall:
    if _MODEL not in span.attributes and "gen_ai.request.model" in span.attributes:
        return genai.model_call(span)
    sent, returned = parsed(_arguments(span.first(_INPUT))), unquoted(span.first(_OUTPUT))
    request = mapping(sent)
    turns = listed(first_of(request, ("messages", "input", "contents", "prompt")) or sent)
    tools = request.get("tools") or request.get("functions") or _metadata(span, "tools")
    tools = tools or [turn["content"] for turn in turns if _is_definition(turn)]
    reply = _reply(returned)
    parameters = mapping(span.first(_OWN + "model.parameters"))
    response_format = _metadata(span, "response_format") or parameters.get("response_format")
    return ModelCall(
        model=span.first(_MODEL),
        prompt=read_messages([turn for turn in turns if not _is_definition(turn)]),
        reply=reply,
        stop_reason=mapping(_metadata(span, "incomplete_details")).get("reason")
        or _metadata(span, "finish_reason")
        or (reply and reply.finish_reason),
        options=tool_names(tools),
        schema=declared_schema(mapping(response_format)),
    )


def retrieval(span: Span) -> Retrieval:
    asked = _arguments(span.first(_INPUT))
    query = optional_text(mapping(asked).get("query", asked))
    return Retrieval(query=query, documents=read_documents(span.first(_OUTPUT)))


def tool(span: Span) -> Tool:
    return Tool(arguments=_arguments(span.first(_INPUT)), result=unquoted(span.first(_OUTPUT)))


def exchange(span: Span) -> tuple[Any, Any]:
    asked = _arguments(span.first("langfuse.trace.input", _INPUT))
    if positional := mapping(asked).get("args"):
        asked = next((each for each in listed(positional) if isinstance(each, str)), None)
    return asked, unquoted(span.first("langfuse.trace.output", _OUTPUT))


def _arguments(recorded: Any) -> Any:
    """`@observe` records a function's arguments as `args` and `kwargs`."""
    call = parsed(unquoted(recorded))
    if not isinstance(call, dict) or call.keys() != {"args", "kwargs"}:
        return call
    args = listed(call["args"])
    return (
        call["kwargs"] if not args else args[0] if len(args) == 1 and not call["kwargs"] else call
    )


def _metadata(span: Span, key: str) -> Any:
    whole = mapping(span.first(_OWN + "metadata"))
    return unquoted(span.first(f"{_OWN}metadata.{key}")) or whole.get(key)


def _is_definition(turn: Any) -> bool:
    """LangChain's handler for Python appends the offered tools to the prompt, as messages."""
    is_bare = isinstance(turn, dict) and turn.keys() == {"role", "content"}
    return is_bare and turn["role"] == "tool" and isinstance(turn["content"], dict)


def _reply(returned: Any) -> Message | None:
    """A message, a provider's items or content blocks, or else the text, which may be JSON."""
    if returned is None:
        return None
    if choices := listed(mapping(returned).get("choices")):
        choice = mapping(choices[0])
        return read_message(choice | mapping(choice.get("message")), "assistant")
    items = [mapping(each) for each in listed(returned)]
    if any("role" in i or "tool_calls" in i or i.get("type") in _ITEMS for i in items):
        return merged(read_messages(items, "assistant"))
    if any(item.get("type") in _BLOCKS for item in items):
        return read_message({"content": items}, "assistant")
    return Message("assistant", optional_text(returned))


def _tokens(usage: dict[str, Any], side: str, alias: str) -> int | None:
    """A provider's count is whole. Langfuse's own `input` leaves out each `input_…` beside it."""
    whole = first_of(usage, (f"{alias}_tokens", f"{side}_tokens", f"{alias}Tokens"))
    if isinstance(whole, int):
        return whole
    parts = [n for key, n in usage.items() if side in key.split("_") and isinstance(n, int)]
    return sum(parts) if parts else None


def _cached(usage: dict[str, Any]) -> Any:
    details = mapping(first_of(usage, ("prompt_tokens_details", "input_tokens_details")))
    own = ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens")
    return details.get("cached_tokens", first_of(usage, own))


def _cost(costs: dict[str, Any]) -> Any:
    parts = [cost for cost in costs.values() if isinstance(cost, int | float)]
    return costs.get("total", sum(parts) if parts else None)
