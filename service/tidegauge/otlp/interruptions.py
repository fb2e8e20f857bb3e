"""Exceptions that are no failures: a pause for a person, a hand-over, and a caller who left."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from tidegauge.otlp.spans import Span

_RAISED = r"(?:\w+: )?(?:[\w.]+\.)?"  # What may stand before an exception's name.
_HAND_OVER = re.compile(rf"{_RAISED}(?:ParentCommand\b|Command\((?:graph|update|goto)=)")
_PAUSE = re.compile(
    rf"{_RAISED}(?:(?:Graph|Node)Interrupt|GraphBubbleUp|GraphDrained|InterruptException"
    r"|ApprovalRequired|CallDeferred|HumanFeedbackPending|WaitingForEvent|ToolInterruptError)\b"
    rf"|{_RAISED}[(\[]*Interrupt\(value="
    rf"|{_RAISED}\[(?s:.*)\]\s+GraphInterrupt: "  # In JavaScript, its value and then its stack.
)
_CALLER_LEFT = re.compile(
    r"Client(?:Disconnect|Abort)|ResponseAborted|AsyncRequestNotUsable"
    r"|(?i:client (?:has )?(?:disconnected|closed (?:the )?(?:request|connection)))"
)
_CANCELLED = re.compile(
    r"CancelledError|GeneratorExit|AbortError|(?:Operation|Task)CanceledException"
    r"|CancellationException|WorkflowCancelledByUser|context canceled"
    r"|(?i:^cancell?ed\b|(?:request|operation) was (?:aborted|cancell?ed)|user aborted)"
)
_DEADLINE = re.compile(r"timed? ?out|deadline", re.IGNORECASE)
_HTTP_STATUS = ("http.response.status_code", "http.status_code", "status")
_CLOSED_BY_CLIENT = "499"
_NO_CAUSE = ("error", _CLOSED_BY_CLIENT)


def without_interruptions(spans: list[Span]) -> list[Span]:
    """The spans, with those that were only interrupted marked as that, and not as failed."""
    failed, abandoned = [], False
    for span in spans:
        if span.error:
            failed.append(span)
        if span.is_entry and _status(span) == _CLOSED_BY_CLIENT:
            abandoned = True
    if not (failed or abandoned):
        return spans
    handed = {span for span in failed if _HAND_OVER.match(span.error or "")}
    stopped = {span for span in failed if _PAUSE.match(span.error or "")}
    if abandoned or not _is_given_up(spans):
        stopped.update(filter(_is_cancelled, failed))
    if abandoned:  # What was still under way may have ended without a word.
        stopped.update(
            s for s in spans if s.error in (None, *_NO_CAUSE) or _status(s) == _CLOSED_BY_CLIENT
        )
    stopped |= _repeating(stopped, failed)
    return [
        replace(span, error=None, incomplete=True, interrupted=True)
        if span in stopped
        else replace(span, error=None)
        if span in handed
        else span
        for span in spans
    ]


def _status(span: Span) -> str:
    return str(span.first(*_HTTP_STATUS))


def _is_cancelled(span: Span) -> bool:
    error = span.error or ""
    is_named = _CALLER_LEFT.search(error) or _CANCELLED.search(error)
    return bool(is_named) and not _DEADLINE.search(error)


def _is_given_up(spans: Sequence[Span]) -> bool:
    """Whether the service did the cancelling, as when its own deadline passed."""
    for span in spans:
        error = span.error or ""
        if span.is_entry and not _CALLER_LEFT.search(error):
            has_own_error = error not in ("", *_NO_CAUSE) and not _is_cancelled(span)
            if _status(span).startswith("5") or (has_own_error and not _PAUSE.match(error)):
                return True
    return False


def _repeating(stopped: set[Span], failed: Sequence[Span]) -> set[Span]:
    """The spans around those that stopped, which are marked as failed and give no cause."""
    silent = {s.id: s for s in failed if s.error in _NO_CAUSE and not _status(s).startswith("5")}
    found = set()
    for span in stopped:
        while parent := silent.pop(span.parent_id, None):
            found.add(span := parent)
    return found
