"""What a trace does not reveal, and what to switch on to reveal it."""

from collections.abc import Iterator
from typing import Self

from tidegauge.traces.assessment import Assessment, Basis
from tidegauge.traces.steps import Context, Generation, Retrieval, Selection, Tool
from tidegauge.traces.trace import IGNORED_FIELDS, OVERWRITTEN_CALLS, Trace
from tidegauge.vocabulary import Word

# Some requests rightly have no retrieval or user. It is a gap only if hardly any has one.
_NEARLY_ALL = 0.98


class Gap(Word):
    hides: str
    remedy: str
    shown_from: float

    def __new__(cls, code: str, hides: str, remedy: str, shown_from: float = 0.0) -> Self:
        member = str.__new__(cls, code)
        member._value_, member.hides, member.remedy = code, hides, remedy
        member.shown_from = shown_from
        return member

    CONTENT = (
        "content",
        "The answer was not captured, so answers, abstentions and refusals cannot be told apart",
        "Switch content capture on (OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and in"
        " its older mode a log exporter), or send `output` or `outcome`",
    )
    STEPS = (
        "steps",
        "There are no steps, so no failure can be placed in a layer",
        "Send `steps` or `messages`, or instrument the model's client",
        _NEARLY_ALL,
    )
    RETRIEVAL = (
        "retrieval",
        "There is no retrieval step, so retrieval and context go unchecked",
        "If the app retrieves, emit retrieval spans, or name its search tools in `retriever_tools`",
        _NEARLY_ALL,
    )
    DOCUMENTS = (
        "documents",
        "Retrieved documents have no text, so it cannot be seen whether they reached the model",
        "Record their content on the retrieval span, or in `tidegauge.documents`",
    )
    PROMPT = (
        "prompt",
        "What the model was given was not captured, so context and figures go unchecked",
        "Capture input messages, or send a `context` step",
    )
    OPTIONS = (
        "options",
        "The offered tools were not captured, so a call to another cannot be seen",
        "Capture tool definitions, or send `options`, or `tools` beside `messages`",
    )
    TOOLS = (
        "tools",
        "The model called tools that have no step, so their errors cannot be seen",
        "Emit a span for each tool call",
        0.05,
    )
    ROOT = (
        "root",
        "The root span never came, so the request's own error and output are unknown",
        "Export the entry span here too, or raise `settle_after` above the longest request",
    )
    DROPPED = (
        "dropped",
        "Content was dropped, cut, hidden or interrupted, so what seems missing is unverified",
        "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, OTEL_SPAN_EVENT_COUNT_LIMIT and"
        " OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT. A pause or a cancellation needs no remedy",
    )
    FIELDS = (
        "fields",
        "A `tidegauge.*` attribute could not be read, and was ignored",
        f"See `attributes.{IGNORED_FIELDS}` of such a trace",
    )
    VERSION = (
        "version",
        "There is no version, so releases cannot be compared",
        "Set `service.version`, or send `version`",
        _NEARLY_ALL,
    )
    USER = (
        "user",
        "There is no user, so one person's retries look like many people's failures",
        "Set `user.id`, or send `user`",
        _NEARLY_ALL,
    )
    LITELLM = (
        "litellm",
        "LiteLLM wrote its model calls over one another on the app's span, so most are lost",
        "Set USE_OTEL_LITELLM_REQUEST_SPAN=true",
    )


def gaps_in(trace: Trace, assessment: Assessment) -> Iterator[Gap]:
    kinds = set(map(type, trace.steps))
    has_documents = lacks_documents = has_prompt = lacks_options = is_incomplete = False
    for step in trace.steps:
        is_incomplete |= step.incomplete
        if isinstance(step, Retrieval) and not step.error:
            has_documents |= bool(step.documents)
            lacks_documents |= step.documents is None or None in [d.text for d in step.documents]
        elif isinstance(step, Context):
            has_prompt |= bool(step.text)
        elif isinstance(step, Selection):
            lacks_options |= step.options is None
    if OVERWRITTEN_CALLS in trace.attributes:
        yield Gap.LITELLM
    elif assessment.basis is Basis.NO_CONTENT:
        yield Gap.CONTENT
    if Retrieval not in kinds:
        yield Gap.RETRIEVAL if kinds else Gap.STEPS
    elif lacks_documents:
        yield Gap.DOCUMENTS
    if has_documents and Generation in kinds and not has_prompt:
        yield Gap.PROMPT
    if lacks_options:
        yield Gap.OPTIONS
    if Selection in kinds and not kinds & {Tool, Retrieval} and any(map(_called, trace.steps)):
        yield Gap.TOOLS
    if trace.partial or is_incomplete:
        yield Gap.ROOT if trace.partial else Gap.DROPPED
    if IGNORED_FIELDS in trace.attributes:
        yield Gap.FIELDS
    if not trace.version:
        yield Gap.VERSION
    if not trace.user:
        yield Gap.USER


def _called(step: object) -> bool:
    """A single choice may be a route, which needs no tool."""
    return isinstance(step, Selection) and not isinstance(step.choice, str)
