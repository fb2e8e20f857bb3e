"""A call that `tidegauge run` makes, as two spans of the trace that the app's own spans join.

The first is stored before the call, and says whose case it is, so that nothing of the trace is ever
live traffic. The second has the app's reply. Until that comes, the trace is no request.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs
from pydantic import ValidationError

from tidegauge.config import Settings
from tidegauge.errors import InputError, explain
from tidegauge.otlp.spans import Span, moment
from tidegauge.otlp.wire import Piece
from tidegauge.traces.conversation import question_of, turns_of
from tidegauge.traces.messages import read_messages
from tidegauge.traces.native import read_trace
from tidegauge.traces.shapes import mapping
from tidegauge.traces.trace import Trace

ANNOUNCEMENT, REPLY = b"tg-asked", b"tg-reply"  # The ids of the two spans.
FIELDS = "tidegauge.fields"  # The attribute with the reply, as a native trace.
NAMES = ("app", "suite", "environment", "version", "run", "case")
# A target says what it did, and never what it is measured by.
_NOT_THE_TARGETS = ("id", "time", "expected", "as_of", "suite_size", "sample_rate", *NAMES)


def own_span(span_id: bytes, pieces: Sequence[Piece]) -> Span | None:
    for piece in pieces:
        if span_id in piece.spans:
            return piece.spans[span_id]
    return None


def apps_own(pieces: Sequence[Piece]) -> list[Piece]:
    """The app's spans, as if the request had begun with them."""
    return [
        structs.replace(
            piece,
            spans={
                key: structs.replace(s, parent_id=b"", is_entry=True)
                if s.parent_id == ANNOUNCEMENT
                else s
                for key, s in piece.spans.items()
                if key not in (ANNOUNCEMENT, REPLY)
            },
        )
        for piece in pieces
    ]


def has_root(pieces: Sequence[Piece]) -> bool:
    """The app's outermost span has come. It ends last, so it may be a batch behind the others."""
    return any(span.parent_id == ANNOUNCEMENT for piece in pieces for span in piece.spans.values())


def as_case(
    trace_id: str, announcement: Span, reply: Span | None, traced: Trace | None, settings: Settings
) -> Trace:
    """What the target answered, and from the app's spans whatever that leaves out."""
    names: dict[str, Any] = {name: announcement.first(f"tidegauge.{name}") for name in NAMES}
    blank = Trace(id=trace_id, time=moment((reply or announcement).end), **names)
    if reply is None:
        return blank
    answered = _answered(mapping(reply.first(FIELDS)), blank, settings)
    if traced is None:
        return answered
    lacking: dict[str, Any] = {
        name: getattr(traced, name)
        for name in ("output", "outcome", "error", "prompt_version")
        if getattr(answered, name) is None
    }
    if not answered.steps:
        own = ("steps", "partial", "input_tokens", "output_tokens")
        lacking |= {name: getattr(traced, name) for name in own}
        lacking["conversation"] = traced.conversation or answered.conversation
    return replace(answered, **lacking, attributes=traced.attributes | answered.attributes)


def _answered(given: dict[str, Any], blank: Trace, settings: Settings) -> Trace:
    sent = {key: value for key, value in given.items() if key.lower() not in _NOT_THE_TARGETS}
    asked = read_messages(sent.get("messages"))
    # Earlier turns that were only replayed are no steps of this request.
    is_replayed = bool(asked) and asked[-1].role == "user"
    if is_replayed:
        sent |= {"messages": None, "input": sent.get("input") or question_of(asked)}
    sent |= {name: getattr(blank, name) for name in NAMES}
    try:
        trace = read_trace(sent, blank.id, blank.time, settings)[0]
    except (ValidationError, InputError) as error:
        cause = explain(error.errors()) if isinstance(error, ValidationError) else str(error)
        return replace(blank, error=f"the target's reply is no valid trace: {cause}")
    return replace(trace, conversation=turns_of(asked)) if is_replayed else trace
