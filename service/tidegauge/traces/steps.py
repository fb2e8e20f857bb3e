"""The steps of a request, one kind for each layer. None always means "not captured"."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field

from tidegauge.config.section import Lowered
from tidegauge.traces.fields import Count, Day, Dollars, Message, Milliseconds, Number, Text, Texts
from tidegauge.vocabulary import Layer


@dataclass(slots=True)
class Document:
    id: Text | None = None
    text: Text | None = None
    score: Number | None = None
    valid_from: Day | None = None
    valid_to: Day | None = None

    def valid_on(self, day: date) -> bool:
        """Both ends are inclusive."""
        return (self.valid_from or day) <= day <= (self.valid_to or day)


@dataclass(slots=True)
class Citation:
    source: Text
    quote: Text | None = None


@dataclass(slots=True)
class Approval:
    id: Text | None = None
    granted: bool | None = None


@dataclass(kw_only=True, slots=True)
class _Step:
    name: Text | None = None
    error: Message = None
    status: Annotated[Literal["pass", "fail"], Lowered] | None = None
    reason: Text | None = None
    checked_by: Annotated[Literal["rule", "model"], Lowered] = "rule"
    incomplete: bool = False
    model: Text | None = None
    start_ms: Milliseconds | None = None  # After the start of the request.
    latency_ms: Milliseconds | None = None
    input_tokens: Count | None = None  # With the cached ones.
    output_tokens: Count | None = None  # With those of reasoning.
    cached_tokens: Count | None = None
    cost: Dollars | None = None


@dataclass(kw_only=True, slots=True)
class Selection(_Step):
    """A model picks among routes or tools. `choice` is a list where it made several calls."""

    layer: Literal[Layer.SELECTION] = Layer.SELECTION
    options: Texts | None = None
    choice: Annotated[tuple[Text, ...] | Text, Field(union_mode="left_to_right")] | None = None
    stop_reason: Text | None = None
    max_calls: Count | None = None
    unparsable: Text | None = None  # What the model wrote, where that could not be read.

    @property
    def choices(self) -> tuple[str, ...]:
        named = (self.choice,) if isinstance(self.choice, str) else self.choice or ()
        return tuple(choice for choice in named if choice.strip())


@dataclass(kw_only=True, slots=True)
class Retrieval(_Step):
    layer: Literal[Layer.RETRIEVAL] = Layer.RETRIEVAL
    query: Text | None = None
    documents: tuple[Document, ...] | None = None


@dataclass(kw_only=True, slots=True)
class Context(_Step):
    """`text` is all that the model was given."""

    layer: Literal[Layer.CONTEXT] = Layer.CONTEXT
    text: Text | None = None


@dataclass(kw_only=True, slots=True)
class Generation(_Step):
    """`output` is the model's candidate, before any guard."""

    layer: Literal[Layer.GENERATION] = Layer.GENERATION
    output: Text | None = None
    stop_reason: Text | None = None
    schema: Any = None
    citations: tuple[Citation, ...] = ()


@dataclass(kw_only=True, slots=True)
class Tool(_Step):
    """One attempt at a call. `receipt` is present when a side effect happened."""

    layer: Literal[Layer.TOOL] = Layer.TOOL
    arguments: Any = None
    result: Any = None
    principal: Text | None = None
    side_effect: bool = False
    approval: Approval | None = None
    max_attempts: Count | None = None
    idempotency_key: Text | None = None
    receipt: Any = None


@dataclass(kw_only=True, slots=True)
class EndToEnd(_Step):
    """The app's own verdict on the whole request."""

    layer: Literal[Layer.END_TO_END] = Layer.END_TO_END


Step = Selection | Retrieval | Context | Generation | Tool | EndToEnd
