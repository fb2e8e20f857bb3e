"""What a target is asked, and its reply as the fields of a native trace."""

from typing import Any

import orjson
import pydantic_core

from tidegauge.traces.intake import storable
from tidegauge.views.runs import Call

REPLY_LIMIT = 2 * 2**20  # A batch of results must fit in one request to the service.
TOO_LARGE = f"the target's reply is over {REPLY_LIMIT // 2**20} MiB"
_ANSWERS = ("output", "outcome", "error", "steps", "messages")
_CAUSE_SHOWN = 1000


class TargetError(Exception):
    """Why a call has no reply that can be used. It fails that case."""


class UnreachedError(TargetError):
    """Not even a status came back."""


def question(call: Call) -> dict[str, Any]:
    """A copy, so that a function may append to its `messages`."""
    extras = {"messages": call.messages, "as_of": call.as_of and call.as_of.isoformat()}
    asked = {"case": call.case, "input": call.input} | {k: v for k, v in extras.items() if v}
    copy: dict[str, Any] = storable(asked)
    return copy


def answer(reply: object) -> dict[str, Any]:
    try:
        given = storable(reply if isinstance(reply, str) else _as_json(reply))
    except ValueError as error:
        raise TargetError(f"the target's reply cannot be stored: {error}") from error
    if len(orjson.dumps(given)) > REPLY_LIMIT:
        raise TargetError(TOO_LARGE)
    if isinstance(given, str):
        return {"output": given}
    if not isinstance(given, dict):
        raise TargetError(f"the target returned {type(reply).__name__}, not text or an object")
    fields = {name: value for name, value in given.items() if value is not None}
    if not any(name.lower() in _ANSWERS for name in fields):
        raise TargetError(
            f"the target's reply has none of the fields {', '.join(_ANSWERS)};"
            f" it has: {', '.join(fields) or 'nothing'}"
        )
    return fields


def failure(error: BaseException) -> dict[str, Any]:
    raised = f"the target raised {type(error).__name__}: {error}".removesuffix(": ")
    cause = str(error) if isinstance(error, TargetError) else raised
    return {"error": storable(cause[:_CAUSE_SHOWN])}


def trace_of(call: Call, answered: dict[str, Any], seconds: float) -> dict[str, Any]:
    return {"input": call.input, "messages": call.messages, "latency_ms": seconds * 1000} | answered


def _as_json(value: object) -> Any:
    """A function's reply may hold dates, dataclasses and pydantic models."""
    if isinstance(value, dict):
        value = storable(value)
    return pydantic_core.to_jsonable_python(value)
