"""What is searched of a trace."""

from typing import NamedTuple

from tidegauge.attribution.outcome import final_text
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Word


class Part(Word):
    COMMENT = "comment"
    INPUT = "input"
    ANSWER = "answer"
    ERROR = "error"
    EARLIER = "earlier turn"


class Said(NamedTuple):
    part: Part
    text: str


def said_in(trace: Trace) -> list[Said]:
    return [Said(part, text) for text, part in parts_of(trace).items()]


def parts_of(trace: Trace) -> dict[str, Part]:
    """What people quote, the likeliest first. Prompts and documents would match every request."""
    typed = [turn.text for turn in trace.conversation or () if turn.role == "user"]
    if typed and trace.input and trace.input in typed[-1]:  # It may be wrapped in a prompt.
        typed.pop()
    parts = {trace.input: Part.INPUT}
    parts.setdefault(final_text(trace), Part.ANSWER)
    for error in [trace.error] + [step.error for step in trace.steps if step.error]:
        parts.setdefault(error, Part.ERROR)
    for text in reversed(typed):
        parts.setdefault(text, Part.EARLIER)
    return {text: part for text, part in parts.items() if text}
