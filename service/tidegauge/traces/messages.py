"""One message of a conversation, read from any of the shapes that providers and tracers give it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field

from tidegauge.traces.fields import as_text
from tidegauge.traces.shapes import first_of, listed, mapping, optional_text, parsed
from tidegauge.traces.tool_results import unblocked

_SPEAKERS = ("system", "user", "assistant")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool")
_ELIDED = "<elided>"  # What Google's tracers record with content capture off.
_REASONING_ROLES = ("thinking", "reasoning")
_CALL_PARTS = ("tool_call", "tool-call", "tool_use", "function_call")
_RESULT_PARTS = ("tool_call_response", "tool_result", "tool-result", "function_call_output")
_TOOL_PARTS = (*_CALL_PARTS, *_RESULT_PARTS)
_TEXT_PARTS = (None, "text", "input_text", "output_text")
# Bedrock's and Gemini's parts have no type: each is wrapped in a key that says what it is.
_WRAPPED_PARTS = {
    **dict.fromkeys(("toolUse", "functionCall", "function_call"), "tool_call"),
    **dict.fromkeys(("toolResult", "functionResponse", "function_response"), "tool_result"),
}


class ToolCall(NamedTuple):
    id: str | None
    name: str
    arguments: Any


class ToolResult(NamedTuple):
    id: str | None
    name: str | None
    content: Any
    is_error: bool = False


class Message(Struct):
    """`text` is None where the message has no text at all, which is not the same as empty."""

    role: str
    text: str | None = None
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    refusal: str | None = None
    finish_reason: str | None = None

    def contents(self) -> list[str]:
        """All that a model which was given this message could read in it."""
        texts = [self.text] if self.text else []
        if self.calls:
            texts += [as_text(call.arguments) for call in self.calls if call.arguments]
        if self.results:
            texts += [as_text(parsed(each.content)) for each in self.results if each.content]
        return texts


def tool_names(definitions: Any) -> tuple[str, ...] | None:
    """The names in a list of tool definitions; None if there are none to be read."""
    if definitions is None:
        return None
    names = []
    for each in map(parsed, listed(definitions)):
        tool = mapping(each)
        name = mapping(tool.get("function")).get("name") or tool.get("name") or tool.get("type")
        names.append(as_text(name if tool else each))
    return tuple(names) or None


def read_messages(raw: Any, role: str = "user") -> list[Message]:
    return [read_message(each, role) for each in listed(raw)]


def reply_among(replies: Sequence[Message]) -> Message | None:
    """The first that says or does something. Reasoning may come before it, as a message."""
    spoken = (each for each in replies if each.text or each.calls or each.refusal)
    return next(spoken, replies[0] if replies else None)


def merged(items: list[Message]) -> Message | None:
    """Some APIs return reasoning, text and each tool call as an item of its own."""
    if len(items) < 2:
        return items[0] if items else None
    text = next((item.text for item in items if item.text), None)
    refusal = next((item.refusal for item in items if item.refusal), None)
    calls = [call for item in items for call in item.calls]
    return Message("assistant", text, calls, refusal=refusal)


def read_message(raw: Any, role: str = "user") -> Message:
    if isinstance(raw, list) and len(raw) == 2 and isinstance(raw[0], str):
        raw = {"role": raw[0], "content": raw[1]}
    if not isinstance(raw, dict):
        return Message(role, as_text(raw))
    if len(raw) == 2 and raw.get("role") in _SPEAKERS and isinstance(raw.get("content"), str):
        return Message(raw["role"], raw["content"])  # As most are.
    if raw.get("type") in _TOOL_PARTS:
        raw = {"role": "assistant" if raw["type"] in _CALL_PARTS else "tool", "parts": [raw]}
    elif inner := mapping(raw.get("kwargs") or raw.get("data")):  # As LangChain serialises them.
        raw = {"role": inner.get("type"), **inner}
    elif raw.get("type") in _LANGCHAIN_TYPES:
        raw = {"role": raw["type"], **raw}
    elif isinstance(turn := raw.get("content"), dict) and "parts" in turn:  # In Gemini's events.
        raw = raw | turn
    elif turn == _ELIDED:
        raw = raw | {"content": None}
    spelled = str(raw.get("role") or role).lower().rpartition(".")[2]
    message = Message(_ROLES.get(spelled, spelled))
    if (calls := raw.get("tool_calls") or raw.get("function_call")) is not None:
        message.calls = [_call(each) for each in listed(calls)]
    message.refusal = optional_text(raw.get("refusal") or None)
    message.finish_reason = optional_text(raw.get("finish_reason") or raw.get("stop_reason"))
    content = raw["parts"] if "parts" in raw else raw.get("content", raw.get("blocks"))
    if isinstance(content, list):
        _read_parts(content, message)
    else:
        message.text = optional_text(content)
    if message.role in _REASONING_ROLES:
        message.role, message.text = "assistant", None
    if message.role == "tool" and not message.results:
        call_id = optional_text(raw.get("tool_call_id") or raw.get("id"))
        failed = raw.get("is_error") is True or raw.get("status") == "error"
        said = content if message.text is None else message.text
        message.results.append(ToolResult(call_id, optional_text(raw.get("name")), said, failed))
        message.text = None
    return message


def _read_parts(parts: list[Any], message: Message) -> None:
    texts = []
    for each in parts:
        part = _typed(each) if isinstance(each, dict) else {"text": each}
        kind, said = (
            part.get("type") or part.get("block_type"),
            part.get("content", part.get("text")),
        )
        if kind in _CALL_PARTS:
            message.calls.append(_call(part))
        elif kind in _RESULT_PARTS:
            message.results.append(_result(part))
        elif kind == "refusal":
            message.refusal = as_text(said or part.get("refusal") or "refusal")
        elif kind in _TEXT_PARTS and said is not None and not part.get("thought"):
            texts.append(as_text(said))
    message.text = "\n".join(texts) if texts else None


def _typed(part: dict[str, Any]) -> dict[str, Any]:
    if "type" not in part:
        for key, kind in _WRAPPED_PARTS.items():
            if isinstance(part.get(key), dict):
                return {**part[key], "type": kind}
    return part


def _call_id(part: dict[str, Any]) -> str | None:
    keys = ("tool_use_id", "toolUseId", "toolCallId", "call_id", "id")
    return optional_text(next(filter(None, map(part.get, keys)), None))


def _name(part: dict[str, Any]) -> str | None:
    return optional_text(part.get("name") or part.get("toolName"))


def _call(raw: Any) -> ToolCall:
    call = mapping(raw)
    call = call | mapping(call.get("function"))
    arguments = first_of(call, ("arguments", "args", "input"))
    return ToolCall(_call_id(call), as_text(_name(call) or ""), parsed(arguments))


def _result(part: dict[str, Any]) -> ToolResult:
    said = first_of(part, ("response", "result", "output", "content"))
    failed = part.get("is_error") is True or part.get("status") == "error"
    return ToolResult(_call_id(part), _name(part), unblocked(said), failed)
