"""One message of a conversation, read from any of the shapes that providers and tracers give it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from tidegauge.errors import InputError
from tidegauge.traces.fields import as_text
from tidegauge.traces.intake import DEPTH_LIMIT, storable

_SPEAKERS = ("system", "user", "assistant")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_CALL_PARTS = ("tool_call", "tool_use", "function_call")
_RESULT_PARTS = ("tool_call_response", "tool_result", "function_call_output")
_TEXT_PARTS = (None, "text", "input_text", "output_text")
# Bedrock's and Gemini's parts have no type: each is wrapped in a key that says what it is.
_WRAPPED_PARTS = {
    **dict.fromkeys(("toolUse", "functionCall", "function_call"), "tool_call"),
    **dict.fromkeys(("toolResult", "functionResponse", "function_response"), "tool_result"),
}
_TEXT_BLOCK_KEYS = frozenset(["text", "type", "block_type", "annotations", "cache_control"])
_ERROR_TEXT = re.compile(
    r"\s*(?:(?i:error|exception|failed|错误|失败)\s*[:：]|[\w.]+(?:Error|Exception)\s*[:(]"
    r"|Traceback \(most recent|(?i:(?:an )?error (?:occurred|executing|calling|invoking)\b))"
)


class ToolCall(NamedTuple):
    id: str | None
    name: str
    arguments: Any


class ToolResult(NamedTuple):
    id: str | None
    name: str | None
    content: Any
    is_error: bool = False

    @property
    def error(self) -> str | None:
        return as_text(self.content or "error") if self.is_error else reported_error(self.content)


@dataclass(slots=True)
class Message:
    """`text` is None where the message has no text at all, which is not the same as empty."""

    role: str
    text: str | None = None
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    refusal: str | None = None
    finish_reason: str | None = None

    def contents(self) -> Iterator[str]:
        """All that a model which was given this message could read in it."""
        if self.text:
            yield self.text
        yield from (as_text(call.arguments) for call in self.calls if call.arguments)
        yield from (as_text(parsed(each.content)) for each in self.results if each.content)


def parsed(value: Any) -> Any:
    """The JSON object or array that a text holds, unless it is too deep; else the value."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            found = orjson.loads(value)
            return storable(found) if value.count("{") + value.count("[") > DEPTH_LIMIT else found
        except (orjson.JSONDecodeError, InputError):
            return value
    return value


def listed(value: Any) -> list[Any]:
    value = parsed(value)
    return value if isinstance(value, list) else [] if value is None else [value]


def mapping(value: Any) -> dict[str, Any]:
    value = value and parsed(value)
    return value if isinstance(value, dict) else {}


def first_of(given: Mapping[str, Any], keys: Iterable[str]) -> Any:
    """The value of the first of these keys that is there."""
    for key in keys:
        if key in given:
            return given[key]
    return None


def optional_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else as_text(value)


def reported_error(result: Any) -> str | None:
    """The error that a tool returned instead of raising."""
    if isinstance(result, str) and _ERROR_TEXT.match(result):
        return result
    body = mapping(result)
    failed = body.get("error") or body.get("is_error") is True or body.get("isError") is True
    if failed or body.get("status") == "error" or body.get("success") is False:
        return as_text(body.get("error") or body)
    return None


def unblocked(result: Any) -> Any:
    """The text of a tool's result that came as a list of text blocks; any other as it is."""
    blocks = parsed(result)
    if blocks and isinstance(blocks, list) and all(map(_is_text_block, blocks)):
        return "\n".join(as_text(block["text"]) for block in blocks)
    return result


def tool_names(definitions: Any) -> tuple[str, ...] | None:
    """The names in a list of tool definitions; None if there are none to be read."""
    names = []
    for each in map(parsed, listed(definitions)):
        tool = mapping(each)
        name = mapping(tool.get("function")).get("name") or tool.get("name") or tool.get("type")
        names.append(as_text(name if tool else each))
    return tuple(names) or None


def read_messages(raw: Any, role: str = "user") -> list[Message]:
    return [read_message(each, role) for each in listed(raw)]


def read_message(raw: Any, role: str = "user") -> Message:
    if isinstance(raw, list) and len(raw) == 2 and isinstance(raw[0], str):
        raw = {"role": raw[0], "content": raw[1]}
    if not isinstance(raw, dict):
        return Message(role, as_text(raw))
    if len(raw) == 2 and raw.get("role") in _SPEAKERS and isinstance(raw.get("content"), str):
        return Message(raw["role"], raw["content"])  # As most are.
    if raw.get("type") in (*_CALL_PARTS, *_RESULT_PARTS):
        raw = {"role": "assistant" if raw["type"] in _CALL_PARTS else "tool", "parts": [raw]}
    elif inner := mapping(raw.get("kwargs") or raw.get("data")):  # As LangChain serialises them.
        raw = {"role": inner.get("type"), **inner}
    spelled = str(raw.get("role") or role).lower().rpartition(".")[2]
    message = Message(
        _ROLES.get(spelled, spelled),
        calls=[_call(each) for each in listed(raw.get("tool_calls") or raw.get("function_call"))],
        refusal=optional_text(raw.get("refusal") or None),
        finish_reason=optional_text(raw.get("finish_reason") or raw.get("stop_reason")),
    )
    content = raw["parts"] if "parts" in raw else raw.get("content", raw.get("blocks"))
    if isinstance(content, list):
        _read_parts(content, message)
    else:
        message.text = optional_text(content)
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
        kind, said = part.get("type"), part.get("content", part.get("text"))
        if kind in _CALL_PARTS:
            message.calls.append(_call(part))
        elif kind in _RESULT_PARTS:
            message.results.append(_result(part))
        elif kind == "refusal":
            message.refusal = as_text(said or part.get("refusal") or "refusal")
        elif kind in _TEXT_PARTS and said is not None:
            texts.append(as_text(said))
    message.text = "\n".join(texts) if texts else None


def _typed(part: dict[str, Any]) -> dict[str, Any]:
    if "type" not in part:
        for key, kind in _WRAPPED_PARTS.items():
            if isinstance(part.get(key), dict):
                return {**part[key], "type": kind}
    return part


def _is_text_block(block: Any) -> bool:
    return isinstance(block, dict) and "text" in block and block.keys() <= _TEXT_BLOCK_KEYS


def _call_id(part: dict[str, Any]) -> str | None:
    keys = ("tool_use_id", "toolUseId", "call_id", "id")
    return optional_text(next(filter(None, map(part.get, keys)), None))


def _call(raw: Any) -> ToolCall:
    call = mapping(raw)
    call = call | mapping(call.get("function"))
    arguments = first_of(call, ("arguments", "args", "input"))
    return ToolCall(_call_id(call), as_text(call.get("name") or ""), parsed(arguments))


def _result(part: dict[str, Any]) -> ToolResult:
    said = first_of(part, ("response", "result", "output", "content"))
    failed = part.get("is_error") is True or part.get("status") == "error"
    return ToolResult(_call_id(part), optional_text(part.get("name")), unblocked(said), failed)
