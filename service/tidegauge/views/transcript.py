"""A request as one conversation: its messages and its steps, merged so that each shows once."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from tidegauge.traces.assessment import Finding
from tidegauge.traces.content import Content
from tidegauge.traces.conversation import prompt_of
from tidegauge.traces.reasoning import spoken
from tidegauge.traces.shapes import mapping
from tidegauge.traces.steps import Context, EndToEnd, Generation, Retrieval, Selection, Step, Tool
from tidegauge.traces.trace import Trace
from tidegauge.views.lines import Line, Speaker, lines_of
from tidegauge.views.prompts import Prompts
from tidegauge.vocabulary import Status


@dataclass(frozen=True)
class Transcript:
    """`question` and `answer` are among the `lines`, with no text where none was captured."""

    lines: list[Line]
    question: Line
    answer: Line


def transcribe(trace: Trace, prompts: Prompts, findings: Iterable[Finding]) -> Transcript:
    said = lines_of(prompts.main)
    question = _question(said, trace)
    answer = _answer(said, question, Content.of(trace).output)
    first = 0 if _has_earlier_steps(trace, prompts) else said.index(question)
    places = _places(trace.steps, said, first, answer)
    lines = list(_merged(trace.steps, said, places, said.index(answer)))
    _add_prompts(lines, prompts)
    flagged = {f.step for f in findings if f.reason.is_sign or f.reason.status is Status.FAIL}
    return Transcript(list(_with_choices(lines, flagged)), question, answer)


def _question(said: list[Line], trace: Trace) -> Line:
    """The line of the request's input, which is added if the messages lack it."""
    asked = (trace.input or "").strip()
    users = [line for line in said if line.speaker is Speaker.USER]
    if not asked and users:
        return users[-1]
    replies = [at for at, line in enumerate(said) if line.speaker is Speaker.ASSISTANT]
    is_replied = bool(trace.messages and replies)
    # Native messages may go on after the answer, or end with an earlier request's.
    is_over = is_replied and trace.output in (None, said[replies[-1]].text)
    if is_over:
        users = [line for line in said[: replies[-1]] if line.speaker is Speaker.USER]
    question = Line(Speaker.USER, trace.input)
    holding = next((line for line in reversed(users) if asked in (line.text or "")), None)
    if holding and (holding.text or "").strip() == asked:
        return holding
    if users and (is_over or said[-1].speaker is not Speaker.ASSISTANT):
        sent = holding or users[-1]
        sent.speaker = Speaker.APP
        said.insert(said.index(sent), question)
    elif not users and (call := next((line for line in said if line.step), None)):
        said.insert(said.index(call), question)
    else:
        said.insert(replies[-1] if is_over else len(said), question)
    return question


def _answer(said: list[Line], question: Line, output: str | None) -> Line:
    answer = Line(Speaker.ASSISTANT, output)
    after = said[said.index(question) :]
    last = next((line for line in reversed(after) if line.speaker is Speaker.ASSISTANT), None)
    is_followed_by_call = last and any(line.step for line in after[after.index(last) :])
    if last and output is not None and last.key == answer.key and not is_followed_by_call:
        last.text = output
        return last
    said.append(answer)
    return answer


def _has_earlier_steps(trace: Trace, prompts: Prompts) -> bool:
    """Whether the steps go back to the conversation's start, as those made from `messages` do."""
    roles = (message.role for message in prompts.main)
    calls = sum(isinstance(step, Selection | Generation) for step in trace.steps)
    return bool(trace.messages) and calls == sum(role == "assistant" for role in roles)


def _places(steps: Sequence[Step], said: list[Line], first: int, answer: Line) -> dict[int, int]:
    """For each step that the messages show too, where they do."""
    places = {}
    if (last := _author(steps, answer)) is not None:
        places[last] = said.index(answer)
    for key_of in (_by_content, _by_name):
        taken = set(places.values())
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for at, line in enumerate(said[first:], first):
            if at not in taken and line is not answer:
                free[key_of(line)].append(at)
        for index, step in enumerate(steps):
            if index not in places and isinstance(step, Tool | Retrieval | Generation):
                key = key_of(_as_line(step))
                if key is not None and free[key]:
                    places[index] = free[key].popleft()
    return places


def _by_content(line: Line) -> Hashable:
    return line.key


def _by_name(line: Line) -> Hashable:
    return line.step.name if line.step else None


def _as_line(step: Step) -> Line:
    return Line(Speaker.ASSISTANT, step.output) if isinstance(step, Generation) else Line(step=step)


def _author(steps: Sequence[Step], answer: Line) -> int | None:
    """The step that wrote the answer, or the last one if it was to and shows no other text."""
    work = [(index, step) for index, step in enumerate(steps) if not isinstance(step, EndToEnd)]
    if work and isinstance(last := work[-1][1], Generation) and not last.output:
        return work[-1][0]
    written = (i for i, s in work if isinstance(s, Generation) and _as_line(s).key == answer.key)
    return max(written, default=None) if answer.text else None


def _merged(
    steps: Sequence[Step], said: list[Line], places: dict[int, int], answer_at: int
) -> Iterator[Line]:
    """The steps in their own order, each after all that was said before it."""
    taken = set(places.values())
    rest = deque((at, line) for at, line in enumerate(said) if at not in taken)
    coming = deque(places[index] for index in sorted(places))
    for index, step in enumerate(steps):
        until = coming[0] if coming else answer_at
        choices = step.choices if isinstance(step, Selection) else ()
        while rest and rest[0][0] < until and _by_name(rest[0][1]) not in choices:
            yield rest.popleft()[1]
        line = said[coming.popleft()] if index in places else Line()
        line.step, line.index = _completed(step, line.step), index
        yield line
    yield from (line for _, line in rest)


def _completed(step: Step, seen: Step | None) -> Step:
    """A tool's span may lack what the next prompt shows: the result, or the arguments' names."""
    if not (isinstance(step, Tool) and isinstance(seen, Tool)):
        return step
    is_named = mapping(step.arguments) or seen.arguments is None
    arguments = step.arguments if is_named else seen.arguments
    result = seen.result if step.result is None else step.result
    return replace(step, arguments=arguments, result=result)


def _add_prompts(lines: list[Line], prompts: Prompts) -> None:
    shown = {spoken(line.text).strip() for line in lines if line.text}
    whole = prompt_of(prompts.main) or ""
    for line in lines:
        if isinstance(line.step, Context) and line.step.text:
            line.is_repeat = f"{whole}\n".startswith(f"{line.step.text}\n")
        prompt = prompts.of_steps.get(line.index, ()) if line.index is not None else ()
        new = [each for each in prompt if each.text and spoken(each.text).strip() not in shown]
        shown.update(spoken(each.text or "").strip() for each in new)
        line.given = lines_of([structs.replace(each, calls=[], results=[]) for each in new])


def _with_choices(lines: list[Line], flagged: Collection[int | None]) -> Iterator[Line]:
    """A choice that only led to the call after it is part of that call's line."""
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        step, call = line.step, following and following.step
        if (
            isinstance(step, Selection)
            and isinstance(call, Tool | Retrieval)
            and (call.name in step.choices or not step.choices)
            and not (line.index in flagged or step.error or step.status or line.given)
            and following
            and line.index is not None
        ):
            following.chosen_by = line.index, step
        else:
            yield line
