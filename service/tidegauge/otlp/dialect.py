"""What every instrumentation dialect must be able to say about a span."""

from enum import Enum, auto
from typing import Any, Protocol

from msgspec import Struct

from tidegauge.otlp.spans import Span
from tidegauge.traces.messages import Message
from tidegauge.traces.shapes import mapping
from tidegauge.traces.steps import Retrieval, Tool

TOOL_STOPS = ("tool_call", "tool_calls", "tool_use", "function_call")


class Role(Enum):
    MODEL = auto()
    RETRIEVAL = auto()
    TOOL = auto()
    AID = auto()  # Embedding or reranking: a step of retrieval only when it fails.
    JUDGE = auto()  # An evaluator or guardrail. Nothing beneath it is a step.
    OTHER = auto()


# Every span's role is asked for many times, and Python 3.11 is slow to find an enum's member.
MODEL, RETRIEVAL, TOOL = Role.MODEL, Role.RETRIEVAL, Role.TOOL
AID, JUDGE, OTHER = Role.AID, Role.JUDGE, Role.OTHER


class ModelCall(Struct):
    """`reply` is None, and `prompt` empty, where content was not captured."""

    model: Any
    prompt: list[Message]
    reply: Message | None
    stop_reason: Any
    options: tuple[str, ...] | None
    schema: Any = None


class Dialect(Protocol):
    """A module with these functions."""

    def role(self, span: Span) -> Role: ...

    def model_call(self, span: Span) -> ModelCall: ...

    def retrieval(self, span: Span) -> Retrieval: ...

    def tool(self, span: Span) -> Tool: ...

    def exchange(self, span: Span) -> tuple[Any, Any]:
        """The input and output of a span that encloses steps."""


def unquoted(value: Any) -> Any:
    """The text that was recorded as a JSON string; any other value as it is."""
    if isinstance(value, str) and value.startswith('"'):
        return mapping(f'{{"text": {value}}}').get("text", value)
    return value


def declared_schema(response_format: Any) -> Any:
    """The JSON Schema in an OpenAI-style `response_format`; "json" if it asks only for JSON."""
    if not isinstance(response_format, dict):
        return None
    inner = response_format.get("json_schema")
    if isinstance(inner, dict):
        return inner.get("schema", "json")
    return "json" if response_format.get("type") == "json_object" else None
