"""Where Semantic Kernel departs from the GenAI conventions: operations and finish reasons."""

from tidegauge.otlp.spans import Span
from tidegauge.traces.shapes import listed

MODEL_OPERATIONS = (
    *("chat.completions", "chat.streaming_completions"),
    *("text.completions", "text.streaming_completions", "text_completions"),
)


def finish_reason(span: Span) -> str | None:
    """The reasons of several choices are a JSON list in .NET, and joined by commas in Python."""
    reasons = listed(span.first("gen_ai.response.finish_reason"))
    first = str(reasons[0] or "").partition(",")[0] if reasons else ""
    return None if first in ("", "N/A") else first
