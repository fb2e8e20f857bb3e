"""What only the raw request or response shows, where a tracer's own attributes leave it out."""

import re
from typing import Any

from tidegauge.traces.messages import Message, ToolResult, read_messages
from tidegauge.traces.shapes import listed, mapping

_STOP_KEYS = ("finish_reason", "stop_reason", "finishReason", "done_reason")
_REFUSAL = re.compile(r'"refusal":\s*"')
# Haystack's messages, and smolagents' responses, are recorded as their Python reprs.
_STOP_IN_REPR = re.compile(r"(?:_meta=\{[^{}]*'finish_reason': |Choice\(finish_reason=)'(\w+)'")


def reply_in(raw: Any, response: Any) -> Message | None:
    """The reply in a bare text, or in the items of OpenAI's Responses API."""
    body = _responses_body(response)
    if body is None:
        is_text = isinstance(raw, str) and not isinstance(response, dict)
        return Message("assistant", raw) if is_text else None
    items = read_messages(body.get("output"), "assistant")
    text = "\n".join([item.text for item in items if item.text])
    return Message("assistant", text, [call for item in items for call in item.calls])


def refusal_in(raw: Any, response: Any, reply: Message | None) -> str | None:
    """Some tracers leave a refusal out of the reply, and some pass it off as the reply's text."""
    if reply and reply.calls:
        return None
    is_there = isinstance(raw, str) and _REFUSAL.search(raw)
    refusal = _find(response, "refusal") if is_there else None
    return refusal if not (reply and reply.text) or reply.text == refusal else None


def cut_short(response: Any) -> Any:
    """Why a reply of the Responses API is incomplete. Tracers may call that a plain stop."""
    body = _responses_body(response)
    return mapping(body.get("incomplete_details")).get("reason") if body else None


def stop_reason_in(raw: Any, response: Any) -> str | None:
    if found := _find(response, *_STOP_KEYS):
        return found
    match = _STOP_IN_REPR.search(raw) if isinstance(raw, str) else None
    return match[1] if match else None


def restore_results(prompt: list[Message], request: Any) -> None:
    """Give the prompt's tool results the marks of failure, and the text, that they lost."""
    if not (isinstance(request, str) and any(message.results for message in prompt)):
        return
    if not ("is_error" in request or "ToolCallResult(" in request):
        return
    sent = [r for each in listed(mapping(request).get("messages")) for r in _results_in(each)]
    if len(sent) == sum(len(message.results) for message in prompt):
        originals = iter(sent)
        for message in prompt:
            message.results = [next(originals) for _ in message.results]


def _results_in(message: Any) -> list[ToolResult]:
    if not isinstance(message, str):
        return read_messages([message])[0].results
    said, found, rest = message.partition("ToolCallResult(result=")[2].rpartition(", origin=")
    return [ToolResult(None, None, said.strip("'\""), ", error=True)]" in rest)] if found else []


def _responses_body(response: Any) -> dict[str, Any] | None:
    body = response[0] if isinstance(response, list) and response else response
    return body if isinstance(body, dict) and body.get("object") == "response" else None


def _find(response: Any, *keys: str, depth: int = 8) -> str | None:
    """The first text under one of these keys, wherever a provider or framework put it."""
    if not (depth and response and isinstance(response, (dict, list))):
        return None
    if isinstance(response, dict):
        for key in keys:
            if response.get(key) and isinstance(response[key], str):
                return str(response[key])
    inside = response.values() if isinstance(response, dict) else response
    for each in inside:
        if isinstance(each, (dict, list)) and (found := _find(each, *keys, depth=depth - 1)):
            return found
    return None
