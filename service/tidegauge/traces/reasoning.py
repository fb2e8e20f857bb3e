"""A model's thinking aloud, which is never its answer."""

import re
from dataclasses import replace

from tidegauge.traces.steps import Generation
from tidegauge.traces.trace import Trace

# A tag in backticks is being talked about.
_TAG = re.compile(
    r"(?<!`)(?:<(/?)(?:think|thinking|thought|reasoning|seed:think)>|\[(/?)THINK]|◁(/?)think▷)(?!`)",
    re.IGNORECASE,
)
_HINTS = ("</", "<t", "<r", "<T", "THINK]", "◁")


def spoken(text: str) -> str:
    """The text without its reasoning.

    Some servers leave the opening tag out, and a reply that is cut short lacks the closing one.
    """
    has_mark = "<" in text or "]" in text or "◁" in text  # One character is far quicker to find.
    if not (has_mark and any(hint in text for hint in _HINTS)):
        return text
    kept, at, opened = list[str](), 0, None
    for tag in _TAG.finditer(text):
        if not any(tag.groups()):
            opened = tag.start() if opened is None else opened
        elif opened is not None or not at:
            kept.append(text[at : opened or at])
            at, opened = tag.end(), None
    if opened is not None and not text[at:opened].strip():
        return "".join(kept).strip()
    return "".join([*kept, text[at:]]).strip() if at else text


def without_reasoning(trace: Trace) -> Trace:
    """The trace with only what was said in its outputs."""
    outputs = [s.output or "" for s in trace.steps if isinstance(s, Generation)]
    outputs.append(trace.output or "")
    if list(map(spoken, outputs)) == outputs:
        return trace
    steps = tuple(
        replace(s, output=spoken(s.output)) if isinstance(s, Generation) and s.output else s
        for s in trace.steps
    )
    return replace(trace, output=trace.output and spoken(trace.output), steps=steps)
