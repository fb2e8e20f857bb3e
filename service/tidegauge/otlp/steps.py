"""From a tree of spans to steps, in the order in which they ended: a cause before its effects."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import zip_longest

from tidegauge.errors import InputError
from tidegauge.otlp.dialect import TOOL_STOPS, ModelCall, Role
from tidegauge.otlp.genai import agent_tools
from tidegauge.otlp.spans import Span
from tidegauge.otlp.stated import overlay
from tidegauge.otlp.tree import Node, Tree
from tidegauge.otlp.usage import Usage, usage_of
from tidegauge.traces.conversation import prompt_of, reply_step, take_call, tool_step
from tidegauge.traces.documents import as_retrieval
from tidegauge.traces.messages import Message, ToolCall
from tidegauge.traces.native import read_step
from tidegauge.traces.shapes import optional_text
from tidegauge.traces.steps import Context, Generation, Retrieval, Selection, Step, Tool
from tidegauge.traces.tool_results import with_reported_error

STEP_ROLES = (Role.MODEL, Role.RETRIEVAL, Role.TOOL)


class Work:
    """The spans that are steps. Where two tracers saw one call, it counts once."""

    def __init__(self, tree: Tree) -> None:
        self.nodes: list[Node] = []
        self.views: dict[Node, list[Node]] = {}  # A model call's spans, the outermost first.
        owners: dict[Node | None, Node | None] = {None: None}
        for node in tree.nodes:
            owner = owners[node] = owners[node.parent]
            if owner and _is_part_of(node, owner):
                if node.role is Role.MODEL:
                    self.views[owner].append(node)
            elif self.nodes and _is_twin(node, twin := self.nodes[-1]):
                self.views[twin].append(node)
                owners[node] = twin
            elif node.role in STEP_ROLES or "layer" in node.stated or _is_failed_aid(node):
                self.nodes.append(node)
                self.views[node], owners[node] = [node], node
        self.calls = {
            node: _model_call(self.views[node]) for node in self.nodes if node.role is Role.MODEL
        }
        if any(
            call.options is None and call.reply and call.reply.calls for call in self.calls.values()
        ):
            _offer_agents_tools(tree, self.calls)

    @property
    def last_prompt(self) -> list[Message]:
        last = max(self.calls, key=lambda node: node.span.end, default=None)
        return self.calls[last].prompt if last else []

    def usage(self, call: Node) -> Usage:
        return usage_of(view.span for view in self.views[call])

    def steps(self, retrievers: Collection[str], faults: list[str]) -> list[Step]:
        ordered = sorted(self.nodes, key=lambda node: (node.span.end, -node.depth))
        has_tool_spans = Role.TOOL in [node.role for node in ordered]
        has_context = "context" in [node.stated.get("layer") for node in ordered]
        steps: list[Step] = []
        waiting: list[ToolCall] = []
        searched = False
        for node, following in zip_longest(ordered, ordered[1:]):
            call = self.calls.get(node)
            if call and self._was_retried(node, following):
                continue
            for tool in () if has_tool_spans or not call else _tools_in(call.prompt, waiting):
                steps.append(as_retrieval(tool) if tool.name in retrievers else tool)
                searched |= tool.name in retrievers
            if call and searched and not has_context:
                steps.append(Context(text=prompt_of(call.prompt), incomplete=node.span.incomplete))
            if call and call.reply:
                waiting = list(call.reply.calls)
            if step := _step(node, call, retrievers, faults):
                steps.append(overlay(step, node.stated, faults))
                searched |= isinstance(step, Retrieval)
        return steps

    def _was_retried(self, node: Node, following: Node | None) -> bool:
        """A failed call that was at once made again, with the same prompt, is one attempt of it."""
        again = self.calls.get(following) if following and node.span.error else None
        return again is not None and again.prompt == self.calls[node].prompt


def _offer_agents_tools(tree: Tree, calls: dict[Node, ModelCall]) -> None:
    """A model call that lists no tools has its agent's. That list may lack tools added on the way,
    so only a failed call counts as one that was not offered."""
    failed = {(n.parent, _tool(n).name) for n in tree.nodes if n.role is Role.TOOL and n.span.error}
    inherited: dict[Node | None, tuple[str, ...] | None] = {}
    for node in tree.nodes:
        tools, call = agent_tools(node.span) or inherited.get(node.parent), calls.get(node)
        if node.role is Role.OTHER:
            inherited[node] = tools
        elif tools and call and call.options is None and call.reply and call.reply.calls:
            strays = {each.name for each in call.reply.calls}.difference(tools)
            if not strays or any((node.parent, name) in failed for name in strays):
                call.options = tools


def _is_part_of(node: Node, owner: Node) -> bool:
    if "layer" in node.stated:
        return False
    if node.role is Role.TOOL:
        return owner.role is Role.TOOL and _tool(node).name == _tool(owner).name
    return owner.role is (Role.RETRIEVAL if node.role is Role.AID else node.role)


def _is_twin(node: Node, earlier: Node) -> bool:
    """A provider's SDK may trace a call beside, and not within, the span of another tracer."""
    span, other = node.span, earlier.span
    if not (node.role is earlier.role is Role.MODEL) or node.parent is not earlier.parent:
        return False
    if node.stated or span.start >= other.end:
        return False
    response = span.first("gen_ai.response.id")
    return response == other.first("gen_ai.response.id") and bool(
        response or (span.error and other.error and span.end <= other.end)
    )


def _is_failed_aid(node: Node) -> bool:
    return node.role is Role.AID and bool(node.span.error)


def _model_call(views: list[Node]) -> ModelCall:
    """The span nearest the provider knows best; the others fill in what it did not capture."""
    call, *others = [view.dialect.model_call(view.span) for view in reversed(views)]
    for other in others:
        call.model, call.prompt = call.model or other.model, call.prompt or other.prompt
        call.reply, call.options = call.reply or other.reply, call.options or other.options
        call.stop_reason = call.stop_reason or other.stop_reason
    return call


def _tools_in(prompt: list[Message], waiting: list[ToolCall]) -> Iterator[Tool]:
    """Where tools have no spans, their results still show in what the model was sent next."""
    results = [result for message in prompt for result in message.results]
    # A tracer may record a call under another id than its result's. Their order then pairs them.
    in_order = bool(prompt and prompt[-1].results) and waiting == next(
        (message.calls for message in reversed(prompt) if message.calls), None
    )
    for result in results[-len(waiting) :] if waiting else ():
        if call := take_call(waiting, result) or (waiting.pop(0) if in_order else None):
            yield tool_step(call, result)


def _step(
    node: Node, call: ModelCall | None, retrievers: Collection[str], faults: list[str]
) -> Step | None:
    span = node.span
    step: Step
    if call:
        step = _reply(call, span)
    elif node.role is Role.TOOL:
        step = _tool(node)
        step = replace(step, error=span.error) if span.error else with_reported_error(step)
        step = as_retrieval(step) if step.name in retrievers else step
    elif node.role is Role.RETRIEVAL and not span.error:
        step = node.dialect.retrieval(span)
    elif "layer" not in node.stated:
        step = Retrieval()
    else:
        try:
            step = read_step({"layer": node.stated["layer"]})
        except InputError as error:
            faults.append(f"tidegauge.{error}")
            return None
    if node.role is Role.JUDGE:  # Its verdict is a model's unless it says otherwise.
        return replace(step, checked_by="model")
    if step.name and not (span.error or span.incomplete):
        return step
    return replace(
        step,
        name=step.name or span.name,
        error=step.error or span.error,
        incomplete=span.incomplete,
    )


def _tool(node: Node) -> Tool:
    tool = node.dialect.tool(node.span)
    return tool if tool.name else replace(tool, name=node.span.name.removeprefix("execute_tool "))


def _reply(call: ModelCall, span: Span) -> Selection | Generation:
    model, stop_reason = optional_text(call.model), optional_text(call.stop_reason)
    reply, is_whole = call.reply, not (span.error or span.incomplete)
    if reply is None or not (is_whole or reply.text or reply.calls or reply.refusal):
        if (stop_reason or "").lower() in TOOL_STOPS:
            return Selection(stop_reason=stop_reason)
        return Generation(model=model, stop_reason=stop_reason)
    reply.finish_reason = stop_reason
    step = reply_step(reply, call.options, model, span.name)
    return (
        replace(step, schema=call.schema) if call.schema and isinstance(step, Generation) else step
    )
