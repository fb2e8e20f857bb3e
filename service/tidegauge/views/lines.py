"""The lines of a conversation: what someone said, or a step that the app took."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import orjson

from tidegauge.traces.conversation import take_call, tool_step
from tidegauge.traces.fields import as_text
from tidegauge.traces.messages import Message, ToolCall
from tidegauge.traces.reasoning import spoken
from tidegauge.traces.shapes import parsed
from tidegauge.traces.steps import Selection, Step, Tool
from tidegauge.vocabulary import Word


class Speaker(Word):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    APP = "app"  # What the app told the model in the user's name, such as a filled-in template.
    OTHER = "other"


_SPEAKERS = {each.value: each for each in Speaker} | {"developer": Speaker.SYSTEM}


@dataclass(eq=False)
class Line:
    """A line with no `speaker` is a step. A call of an earlier request is one with no `index`."""

    speaker: Speaker | None = None
    text: str | None = None
    step: Step | None = None
    index: int | None = None
    chosen_by: tuple[int, Selection] | None = None  # The step that chose this call.
    given: Sequence["Line"] = ()  # What its model was told besides the conversation.
    is_repeat: bool = False  # A context step whose text is the conversation itself.

    @property
    def indexes(self) -> list[int]:
        own = [] if self.index is None else [self.index]
        return [self.chosen_by[0], *own] if self.chosen_by else own

    @property
    def key(self) -> Hashable:
        """The same for a line and for its copy in a later prompt."""
        if self.speaker or not self.step:
            return self.speaker, spoken(self.text or "").strip()
        arguments = parsed(self.step.arguments) if isinstance(self.step, Tool) else None
        return self.step.name, _in_order(arguments)


def lines_of(messages: Sequence[Message]) -> list[Line]:
    """A call and its result are one line."""
    lines: list[Line] = []
    waiting: list[ToolCall] = []
    line_of: dict[int, Line] = {}
    was_calling = False
    for message in messages:
        for result in message.results:
            # A tracer may record a call under another id than its result's.
            call = take_call(waiting, result) or (waiting.pop(0) if waiting else None)
            if call:
                line_of[id(call)].step = tool_step(call, result)
            else:
                lines.append(Line(step=tool_step(None, result)))
        text = message.refusal or message.text
        if text or (text == "" and not (message.calls or message.results)):
            lines.append(Line(_SPEAKERS.get(message.role, Speaker.OTHER), text))
        if message.calls and not was_calling:  # Some APIs give each parallel call a message.
            waiting = []
        for call in message.calls:
            line_of[id(call)] = Line(step=Tool(name=call.name, arguments=call.arguments))
            lines.append(line_of[id(call)])
        waiting += message.calls
        was_calling = bool(message.calls)
    return lines


def _in_order(value: object) -> str:
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
    except orjson.JSONEncodeError:
        return as_text(value)
