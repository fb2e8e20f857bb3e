"""What providers' stop reasons and errors mean, in each of their spellings."""

import re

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
_CALLED_TOOLS = {"toolcall", "toolcalls", "tooluse", "functioncall"}
_FILTERED = re.compile(
    r"content[ _]?filter|content[ _]?(management[ _])?policy|ResponsibleAIPolicy"
    r"|data_?inspection_?failed|prohibited_content|moderation_blocked|OpenAIRefusalError"
    r"|our safety system",
    re.IGNORECASE,
)
# The filter itself being down is an outage, not a refusal.
_FILTER_BROKEN = re.compile(r"content_filter_error|timed? ?out|unavailable", re.IGNORECASE)


def _stop_reason(step: Selection | Generation) -> str:
    if not step.stop_reason:
        return ""
    spelled = step.stop_reason.rpartition(".")[2]
    return spelled.lower().replace("_", "").replace("-", "").strip()


def truncated(step: Selection | Generation) -> bool:
    return _stop_reason(step) in _TRUNCATED


def called_tools(step: Generation) -> bool:
    return _stop_reason(step) in _CALLED_TOOLS


def filtered(error: str | None) -> str | None:
    """The words by which an error shows that it is really a provider's content filter."""
    match = _FILTERED.search(error) if error and not _FILTER_BROKEN.search(error) else None
    return match[0] if match else None


def refusal(step: Selection | Generation) -> str | None:
    """The provider's signal that it would not answer, if it gave one."""
    return step.stop_reason if _stop_reason(step) in _REFUSED else filtered(step.error)
