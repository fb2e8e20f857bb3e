"""A conversation as steps: each tool call is a selection and a tool, each reply a generation."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tidegauge.traces.documents import as_retrieval
from tidegauge.traces.fields import as_text
from tidegauge.traces.messages import Message, ToolCall, ToolResult, read_messages, tool_names
from tidegauge.traces.steps import Context, Generation, Retrieval, Selection, Step, Tool
from tidegauge.traces.tool_results import with_reported_error
from tidegauge.traces.trace import Trace, Turn

_PARALLEL_CALLS = 500  # Looking further for each result would take quadratic time.


def unfold(trace: Trace, retrievers: Collection[str]) -> Trace:
    """Fill in, from `messages`, whichever of `input`, `output` and `steps` the trace lacks."""
    messages, options = read_messages(list(trace.messages or ())), tool_names(trace.tools)
    replies = [index for index, message in enumerate(messages) if message.role == "assistant"]
    last = replies[-1] if replies else len(messages)
    steps: list[Step] = []
    waiting: list[ToolCall] = []
    for index, message in enumerate(messages):
        for result in message.results:
            tool = tool_step(take_call(waiting, result), result)
            steps.append(as_retrieval(tool) if tool.name in retrievers else tool)
        if message.role == "assistant":
            if index == last and any(isinstance(step, Retrieval) for step in steps):
                steps.append(Context(text=prompt_of(messages[:index])))
            steps.append(reply_step(message, options))
            waiting = list(message.calls)
    final = steps[-1] if steps and isinstance(steps[-1], Generation) else None
    is_answer = final and (trace.output in (None, final.output) or last == len(messages) - 1)
    return replace(
        trace,
        input=question_of(messages[:last]) if trace.input is None else trace.input,
        output=final.output if final and trace.output is None else trace.output,
        steps=trace.steps or tuple(steps),
        conversation=turns_of(messages[:last] + messages[last + 1 :] if is_answer else messages),
    )


def question_of(messages: Sequence[Message]) -> str | None:
    return next((m.text for m in reversed(messages) if m.role == "user" and m.text), None)


def prompt_of(messages: Sequence[Message]) -> str | None:
    return "\n".join([text for message in messages for text in message.contents()]) or None


def turns_of(messages: Sequence[Message]) -> tuple[Turn, ...] | None:
    """Some providers file a tool's result under the user. It is not the user's turn."""
    turns = [
        Turn(message.role if text is message.text else "tool", text)
        for message in messages
        for text in message.contents()
    ]
    return tuple(turns) or None


def reply_step(
    reply: Message,
    options: tuple[str, ...] | None,
    model: str | None = None,
    name: str | None = None,
) -> Selection | Generation:
    if reply.calls:
        return Selection(
            name=name,
            options=options,
            choice=tuple(call.name for call in reply.calls),
            stop_reason=reply.finish_reason,
            unparsable=next(filter(None, map(_broken_arguments, reply.calls)), None),
        )
    stop_reason = "refusal" if reply.refusal else reply.finish_reason
    output = reply.refusal or reply.text or ""
    return Generation(name=name, model=model, output=output, stop_reason=stop_reason)


def take_call(waiting: list[ToolCall], result: ToolResult) -> ToolCall | None:
    """Remove and return the call that a result answers: by its id or, without ids, in order."""
    for index, call in enumerate(waiting[:_PARALLEL_CALLS]):
        if call.id == result.id if call.id and result.id else result.name in (None, call.name):
            return waiting.pop(index)
    return None


def tool_step(call: ToolCall | None, result: ToolResult) -> Tool:
    step = Tool(
        name=call.name if call else result.name,
        arguments=call.arguments if call else None,
        result=result.content,
        error=as_text(result.content or "error") if result.is_error else None,
    )
    return with_reported_error(step)


def _broken_arguments(call: ToolCall) -> str | None:
    """Arguments that were JSON have been parsed. Some tracers record a Python dict's repr."""
    text = call.arguments if isinstance(call.arguments, str) else ""
    return text if text.startswith("{") and not (text[1:2] == "'" and text[-1] == "}") else None
