"""What providers' stop reasons and errors mean, in each of their spellings."""

import re

from tidegauge.traces import stops
from tidegauge.traces.steps import Generation, Selection

_TRUNCATED = {"length", "maxtokens", "maxoutputtokens", "modellength", "modelcontextwindowexceeded"}
_REFUSED = {
    "blocklist",
    "contentfilter",
    "contentfiltered",
    "errortoxic",
    "guardrailintervened",
    "imagesafety",
    "prohibitedcontent",
    "recitation",
    "refusal",
    "safety",
    "sensitive",
    "spii",
}
_FILTERED = re.compile(
    r"content[ _]?filter|content[ _]?(management[ _])?policy|ResponsibleAIPolicy"
    r"|data_?inspection_?failed|prohibited_content|moderation_blocked|OpenAIRefusalError"
    r"|our safety system",
    re.IGNORECASE,
)
# The filter itself being down is an outage, not a refusal.
_FILTER_BROKEN = re.compile(r"content_filter_error|timed? ?out|unavailable", re.IGNORECASE)


def truncated(step: Selection | Generation) -> bool:
    return stops.plain(step.stop_reason) in _TRUNCATED


def called_tools(step: Generation) -> bool:
    return stops.is_tool_call(step.stop_reason)


def cancelled(step: Selection | Generation) -> bool:
    return stops.is_cancellation(step.stop_reason)


def error(step: Selection | Generation) -> str | None:
    """The step's own error, or the one that only its stop reason shows."""
    failed = stops.is_failure(step.stop_reason)
    return step.error or (f"stopped with {step.stop_reason}" if failed else None)


def filtered(error: str | None) -> str | None:
    """The words by which an error shows that it is really a provider's content filter."""
    match = _FILTERED.search(error) if error and not _FILTER_BROKEN.search(error) else None
    return match[0] if match else None


def refusal(step: Selection | Generation) -> str | None:
    """The provider's signal that it would not answer, if it gave one."""
    return step.stop_reason if stops.plain(step.stop_reason) in _REFUSED else filtered(step.error)
