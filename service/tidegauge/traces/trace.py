"""One request, as every wire format is read into it."""

import secrets
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    with_config,
)

from tidegauge.clock import system_clock
from tidegauge.config.patterns import Regex
from tidegauge.config.section import SampleRate
from tidegauge.traces.fields import (
    Count,
    Day,
    Id,
    Listed,
    Message,
    Milliseconds,
    Name,
    Text,
    Texts,
    Time,
    as_text,
)
from tidegauge.traces.shapes import parsed
from tidegauge.traces.steps import Step
from tidegauge.vocabulary import Outcome

PRODUCTION = "production"
OVERFLOW = "_other"  # Stands for the apps, segments or versions past a limit.
STEP_LIMIT = 20_000
IGNORED_FIELDS = "ignored_fields"  # The attribute that lists what could not be read.
OVERWRITTEN_CALLS = "overwritten_calls"  # The attribute that says that model calls shared a span.
_PATTERN_COUNT = 100
_READ_ONLY: dict[str, Any] = {"readOnly": True}
_spare_ids: list[str] = []


def new_id() -> str:
    """One that cannot be guessed. Many are drawn at once: each draw lets other threads go first."""
    try:
        return _spare_ids.pop()
    except IndexError:
        drawn = secrets.token_hex(16 * 256)
        _spare_ids.extend(drawn[at : at + 32] for at in range(32, len(drawn), 32))
        return drawn[:32]


@with_config(ConfigDict(extra="forbid"))
@dataclass(slots=True)
class ExpectedCall:
    """The call may have more arguments than these."""

    name: Name
    arguments: Annotated[dict[str, Any] | None, BeforeValidator(parsed)] = None

    def __str__(self) -> str:
        return f"{self.name} {as_text(self.arguments)}" if self.arguments else self.name


def _as_call(given: object) -> object:
    call = parsed(given)
    return {"name": call} if isinstance(call, str) else call


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank, which every answer contains")
    return text


_Forbidden = Annotated[str, BeforeValidator(as_text), AfterValidator(_not_blank)]
_Pattern = Annotated[Regex, BeforeValidator(as_text)]
_Call = Annotated[ExpectedCall, BeforeValidator(_as_call)]


@dataclass(slots=True)
class Expected:
    """What a fixed case must produce."""

    outcome: Outcome | None = None
    choice: Text | None = None
    sources: Texts = ()
    contains: Texts = ()
    not_contains: Annotated[tuple[_Forbidden, ...], Listed] = ()
    matches: Annotated[tuple[_Pattern, ...], Field(max_length=_PATTERN_COUNT), Listed] = ()
    tools: Annotated[tuple[_Call, ...], Listed] = ()
    not_tools: Annotated[tuple[Name, ...], Listed] = ()
    max_calls: Count | None = None

    @property
    def of_text(self) -> bool:
        return bool(self.contains or self.not_contains or self.matches)

    @property
    def of_calls(self) -> bool:
        return bool(self.tools or self.not_tools) or self.max_calls is not None


@dataclass(slots=True)
class Turn:
    """`role` is `system`, `user`, `assistant` or `tool`."""

    role: str
    text: str


@dataclass(kw_only=True, slots=True)
class Trace:
    """One request. Only `app` is required, and a null field is an absent one."""

    id: Id = field(default_factory=new_id)
    app: Name
    environment: Name = PRODUCTION
    time: Time = field(default_factory=system_clock)
    version: Name | None = None
    prompt_version: Name | None = None
    segment: Name | None = None
    user: Id | None = None
    session: Id | None = None
    input: Text | None = None
    output: Text | None = None
    outcome: Outcome | None = None
    error: Message = None
    latency_ms: Milliseconds | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    sample_rate: SampleRate | None = None
    as_of: Day | None = None
    suite: Name | None = None
    run: Name | None = None
    suite_size: Annotated[int, Field(ge=1, le=10**6)] | None = None
    case: Id | None = None
    expected: Expected | None = None
    steps: Annotated[
        tuple[Annotated[Step, Field(discriminator="layer")], ...], Field(max_length=STEP_LIMIT)
    ] = ()
    messages: Annotated[tuple[dict[str, Any], ...], Field(max_length=STEP_LIMIT)] | None = None
    tools: list[Any] | None = None  # Those that were offered in `messages`.
    # Every turn but the answer. It is read from `messages` or spans, and never sent.
    conversation: Annotated[tuple[Turn, ...] | None, Field(json_schema_extra=_READ_ONLY)] = None
    partial: bool = False  # Its root span never came.
    sampled_by: Literal["tracestate"] | None = None
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def day(self) -> date:
        """The date that the question is about."""
        return self.as_of or self.time.date()
