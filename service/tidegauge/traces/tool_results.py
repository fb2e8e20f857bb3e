"""What a tool really returned, inside its framework's envelope, and whether that is an error."""

import ast
import re
from dataclasses import replace
from typing import Any

from tidegauge.traces.fields import as_text
from tidegauge.traces.shapes import parsed
from tidegauge.traces.steps import Tool

_MOST_ENVELOPES = 6
_LONGEST_REPR = 20_000
_TEXT_BLOCK_KEYS = frozenset(
    ["text", "type", "block_type", "annotations", "cache_control", "meta", "_meta"]
)
_ERROR_TEXT = re.compile(
    r"\s*(?:(?i:error|exception|failed|错误|失败)\s*[:：]|[\w.]+(?:Error|Exception)\s*[:(]"
    r"|Traceback \(most recent|(?i:(?:an )?error (?:occurred|executing|calling|invoking)\b))"
)
_LOOK_UP = re.compile(
    r"(?<![a-z])(?:get|look_?up|find|list|search|fetch|read|retrieve|query|check|show|view|track"
    r"|describe|status|details?|info|history|poll|verify|inspect|load|consult\w*|obten\w+|buscar"
    r"|chercher|suche\w*|abrufen)(?![a-z])|查询|获取|取得|照会"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# The keys with which a call speaks of itself, and not of a record that it found.
_ABOUT_THE_CALL = re.compile(
    r"status|ok|success|(error|err|failure)\w*|message|msg|reason|details?|code|retry\w*"
    r"|(request|trace)_?id|timestamp|data|result",
    re.IGNORECASE,
)


def payload(result: Any) -> Any:
    """The result without its envelopes, whose ids differ from call to call."""
    return _layers(result)[-1]


def with_reported_error(step: Tool) -> Tool:
    """The step, with the error that its tool returned instead of raising, if it did."""
    if step.error or step.result is None:
        return step
    error = _reported_error(step.result, step.name)
    return replace(step, error=error) if error else step


def _reported_error(result: Any, tool: str | None) -> str | None:
    layers = _layers(result)
    said = layers[-1]
    if isinstance(said, str) and _ERROR_TEXT.match(said):
        return said
    for layer in layers:
        if isinstance(layer, dict) and _says_it_failed(layer, tool):
            cause = said.get("error") if isinstance(said, dict) else None
            return as_text((cause if cause is not True else None) or said or "error")
    return None


def unblocked(result: Any) -> Any:
    """The text of a result that came as a list of text blocks; any other as it is."""
    blocks = parsed(result)
    if blocks and isinstance(blocks, list) and all(map(_is_text_block, blocks)):
        return "\n".join(as_text(block["text"]) for block in blocks)
    return result


def _layers(result: Any) -> list[Any]:
    """Each envelope from the outside in, and last what they hold."""
    layers: list[Any] = []
    while len(layers) < _MOST_ENVELOPES:
        if isinstance(result := _structured(result), list):
            result = _structured(unblocked(result))
        layers.append(result)
        if not isinstance(result, dict) or (key := _content_key(result)) is None:
            break
        result = result[key]
    return layers


def _structured(result: Any) -> Any:
    """A Python framework records a dict as its repr."""
    if isinstance(result, str) and result.startswith("{'") and len(result) <= _LONGEST_REPR:
        try:
            found = ast.literal_eval(result)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return result
        return found if isinstance(found, dict) else result
    return parsed(result)


def _content_key(body: dict[str, Any]) -> str | None:
    """Where an envelope holds its content; None if it is no envelope."""
    keys, kind = body.keys(), body.get("type")
    if kind == "tool" and "data" in keys:  # LangGraph's.
        return "data"
    if kind == "constructor" and "kwargs" in keys:  # LangChain's.
        return "kwargs"
    if "raw_output" in keys:  # LlamaIndex's.
        return "raw_output"
    if body.get("structuredContent"):  # MCP's.
        return "structuredContent"
    if "content" in keys and (
        not keys.isdisjoint(("tool_call_id", "isError", "is_error", "toolUseId"))
        or (isinstance(body["content"], list) and keys <= {"content", "status", "meta", "_meta"})
    ):
        return "content"
    if kind in ("json", "text", "error-json", "error-text") and keys == {"type", "value"}:
        return "value"  # The Vercel AI SDK's.
    if "response" in keys and keys <= {"response", "id", "name"}:  # Gemini's.
        return "response"
    return next(iter(keys)) if len(keys) == 1 and ("result" in keys or "output" in keys) else None


def _says_it_failed(body: dict[str, Any], tool: str | None) -> bool:
    status = str(body.get("status", "")).lower()
    stated = (str(body.get("success")).lower(), str(body.get("ok")).lower())
    if "false" in stated or status == "error" or body.get("type") in ("error-json", "error-text"):
        return True
    if body.get("isError") is True or body.get("is_error") is True:
        return True
    if status in ("failed", "failure", "fail"):
        return not _is_found_record(body, tool)
    return bool(body.get("error")) and "true" not in stated


def _is_found_record(body: dict[str, Any], tool: str | None) -> bool:
    """Whether a look-up returned something, such as a payment, that has a status of its own."""
    is_look_up = _LOOK_UP.search(_CAMEL_HUMP.sub("_", tool or "").lower())
    return bool(is_look_up) and not all(_ABOUT_THE_CALL.fullmatch(str(key)) for key in body)


def _is_text_block(block: Any) -> bool:
    return isinstance(block, dict) and "text" in block and block.keys() <= _TEXT_BLOCK_KEYS
