"""From a tree of spans to steps, in the order in which they ended: a cause before its effects."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, takewhile, zip_longest
from operator import attrgetter

from tidegauge.errors import InputError
from tidegauge.lockstep import Staged
from tidegauge.otlp import hosted_agent, views
from tidegauge.otlp.dialect import AID, JUDGE, MODEL, OTHER, RETRIEVAL, TOOL, ModelCall
from tidegauge.otlp.exchange import answer_in
from tidegauge.otlp.genai import agent_tools
from tidegauge.otlp.graders import graders_among, said_by
from tidegauge.otlp.spans import Span
from tidegauge.otlp.stated import overlay
from tidegauge.otlp.tree import Node, Tree
from tidegauge.otlp.unseen import replied_without_text
from tidegauge.otlp.usage import total
from tidegauge.traces import stops
from tidegauge.traces.conversation import prompt_of, reply_step, take_call, tool_step
from tidegauge.traces.documents import as_retrieval
from tidegauge.traces.messages import Message, ToolCall
from tidegauge.traces.native import read_step
from tidegauge.traces.shapes import optional_text
from tidegauge.traces.steps import Context, EndToEnd, Generation, Retrieval, Selection, Step, Tool
from tidegauge.traces.tool_results import with_reported_error

STEP_ROLES = (MODEL, RETRIEVAL, TOOL)
_START = attrgetter("span.start")


class Work:
    """The spans that are steps. Where two tracers saw one call, it counts once."""

    def __init__(self, tree: Tree) -> None:
        _adopt_hosted_agents(tree)
        self._start = min(map(_START, tree.nodes))
        self.nodes: list[Node] = []
        self.views: dict[Node, list[Node]] = {}  # A call's spans, the outermost first.
        owners: dict[Node | None, Node | None] = {None: None}
        for node in tree.nodes:
            owner = owners[node] = owners[node.parent]
            if owner and views.is_part_of(node, owner):
                if node.role in (MODEL, TOOL):
                    self.views[owner].append(node)
            elif self.nodes and views.is_twin(node, twin := self.nodes[-1]):
                self.views[twin].append(node)
                owners[node] = twin
            elif node.role in STEP_ROLES or "layer" in node.stated or _is_failed_aid(node):
                self.nodes.append(node)
                self.views[node], owners[node] = [node], node
        self.calls: dict[Node, ModelCall] = {}
        lacks_options = False
        for node in self.nodes:
            if node.role is MODEL:
                call = self.calls[node] = views.model_call(self.views[node])
                lacks_options |= bool(call.options is None and call.reply and call.reply.calls)
        if lacks_options:
            _offer_agents_tools(tree, self.calls)
        ordered = sorted(self.nodes, key=lambda node: (node.span.end, -node.depth))
        self.graders: Sequence[Node] = ()
        if len(self.calls) > 1:
            root = tree.root
            delivered = answer_in([root]) if root and root.role is OTHER else None
            self.graders = graders_among(ordered, self.calls, delivered)
        self.ordered = ordered[: len(ordered) - len(self.graders)]  # The request's own work.

    @property
    def last_prompt(self) -> list[Message]:
        for node in reversed(self.ordered):
            if node in self.calls:
                return self.calls[node].prompt
        return []

    def steps(self, retrievers: Collection[str], faults: list[str]) -> Staged[list[Step]]:
        ordered = self.ordered
        has_tool_spans = has_context = False
        for node in ordered:
            has_tool_spans |= node.role is TOOL
            has_context |= node.stated.get("layer") == "context"
        steps: list[Step] = []
        waiting: list[ToolCall] = []
        attempts: list[Node] = []
        searched = False
        for node, following in zip_longest(ordered, ordered[1:]):
            call = self.calls.get(node)
            attempts.append(node)
            if call and self._was_retried(node, following):
                continue
            for tool in () if has_tool_spans or not call else _tools_in(call.prompt, waiting):
                steps.append(as_retrieval(tool) if tool.name in retrievers else tool)
                searched |= tool.name in retrievers
            if call and searched and not has_context:
                steps.append(Context(text=prompt_of(call.prompt), incomplete=node.span.incomplete))
            if call and call.reply:
                waiting = list(call.reply.calls)
            if step := _step(node, call, self._error(node), retrievers, faults):
                self._measure(step, attempts)
                steps.append(overlay(step, node.stated, faults) if node.stated else step)
                searched |= isinstance(step, Retrieval)
            attempts = []
            yield
        for node in self.graders:
            steps.append(verdict := self._verdict(node))
            self._measure(verdict, [node])
        return steps

    def _measure(self, step: Step, attempts: Sequence[Node]) -> None:
        """Give it the time and usage of all its attempts."""
        node, start = attempts[-1], attempts[0].span.start
        step.start_ms, step.latency_ms = _ms(start - self._start), _ms(self._end(node) - start)
        if call := self.calls.get(node):
            used = total([views.usage(self.views[each]) for each in attempts])
            step.input_tokens, step.output_tokens = used.input, used.output
            step.cached_tokens, step.cost = used.cached, used.cost
            step.model = optional_text(call.model)

    def _end(self, node: Node) -> int:
        span = node.span
        if span.open_until is None:
            return span.end
        following = bisect_right(self._starts, span.start)
        return min([span.open_until, *self._starts[following : following + 1]])

    @cached_property
    def _starts(self) -> list[int]:
        return sorted(node.span.start for node in self.nodes)

    def _verdict(self, node: Node) -> EndToEnd:
        said, span = said_by(self.calls[node]), node.span
        return EndToEnd(name=span.name, reason=said, error=span.error, checked_by="model")

    def _error(self, node: Node) -> str | None:
        """A reply shows that a model call got over whatever failed within it."""
        call = self.calls.get(node)
        if node.span.error or (call and (call.reply or call.stop_reason)):
            return node.span.error
        return views.inner_error(self.views[node])

    def _was_retried(self, node: Node, following: Node | None) -> bool:
        """A failed call that was at once made again, with the same prompt, is one attempt of it.

        Two prompts that were not captured, or not whole, are not known to be the same.
        """
        call = self.calls[node]
        if following not in self.calls or not (
            node.span.error or stops.is_failure(call.stop_reason)
        ):
            return False
        is_known = not node.span.incomplete and prompt_of(call.prompt) is not None
        return is_known and following is not None and self.calls[following].prompt == call.prompt


def _ms(nanoseconds: int) -> float:
    return nanoseconds // 1000 / 1000 if nanoseconds < 10**18 else 1e12


def _adopt_hosted_agents(tree: Tree) -> None:
    for node in tree.nodes:
        if node.role is MODEL:
            return
    has_steps = any(
        n.role in STEP_ROLES or "layer" in n.stated or _is_failed_aid(n) for n in tree.nodes
    )
    for node in tree.nodes:
        is_free = node.role is OTHER and "layer" not in node.stated
        if is_free and hosted_agent.stands_for_model(node.span, has_steps=has_steps):
            node.role, node.dialect = MODEL, hosted_agent


def _offer_agents_tools(tree: Tree, calls: dict[Node, ModelCall]) -> None:
    """A model call that lists no tools has its agent's. That list may lack tools added on the way,
    so only a failed call counts as one that was not offered."""
    failed = {(n.parent, views.tool(n).name) for n in tree.nodes if n.role is TOOL and n.span.error}
    inherited: dict[Node | None, tuple[str, ...] | None] = {}
    for node in tree.nodes:
        tools, call = agent_tools(node.span) or inherited.get(node.parent), calls.get(node)
        if node.role is OTHER:
            inherited[node] = tools
        elif tools and call and call.options is None and call.reply and call.reply.calls:
            strays = {each.name for each in call.reply.calls}.difference(tools)
            if not strays or any((node.parent, name) in failed for name in strays):
                call.options = tools


def _is_failed_aid(node: Node) -> bool:
    return node.role is AID and bool(node.span.error)


def _tools_in(prompt: list[Message], waiting: list[ToolCall]) -> Iterator[Tool]:
    """Where tools have no spans, their results still show in what the model was sent next."""
    results = [result for message in prompt for result in message.results]
    # A tracer may record a call under another id than its result's. Their order then pairs them.
    in_order = bool(prompt and prompt[-1].results) and waiting == next(
        (message.calls for message in reversed(prompt) if message.calls), None
    )
    if len(made := _last_calls(prompt)) > len(waiting) > 0 and waiting[0] in made:
        waiting[:] = made  # The tracer kept only one of several parallel calls.
    for result in results[-len(waiting) :] if waiting else ():
        if call := take_call(waiting, result) or (waiting.pop(0) if in_order else None):
            yield tool_step(call, result)


def _last_calls(prompt: list[Message]) -> list[ToolCall]:
    """Those that the results at the prompt's end answer."""
    before = dropwhile(lambda message: message.results, reversed(prompt))
    calling = list(takewhile(lambda message: message.calls, before))
    return [call for message in reversed(calling) for call in message.calls]


def _step(
    node: Node,
    call: ModelCall | None,
    error: str | None,
    retrievers: Collection[str],
    faults: list[str],
) -> Step | None:
    span = node.span
    step: Step
    if call:
        step = _reply(call, span)
    elif node.role is TOOL:
        step = views.tool(node)
        step.error = error or step.error
        step = with_reported_error(step)
        step = as_retrieval(step) if step.name in retrievers else step
    elif node.role is RETRIEVAL and not span.error:
        step = node.dialect.retrieval(span)
    elif "layer" not in node.stated:
        step = Retrieval()
    else:
        try:
            step = read_step({"layer": node.stated["layer"]})
        except InputError as fault:
            faults.append(f"tidegauge.{fault}")
            return None
    if node.role is JUDGE:  # Its verdict is a model's unless it says otherwise.
        step.checked_by = "model"
    elif error or span.incomplete or not step.name:
        step.name, step.error = step.name or span.name, step.error or error
        step.incomplete = span.incomplete
    return step


def _reply(call: ModelCall, span: Span) -> Selection | Generation:
    model, stop_reason = optional_text(call.model), optional_text(call.stop_reason)
    reply, is_whole = call.reply, not (span.error or span.incomplete)
    if span.interrupted and (not stop_reason or stops.is_failure(stop_reason)):
        stop_reason = "cancelled"
    is_blank = not (reply and (reply.text or reply.calls or reply.refusal))
    if reply is None or (is_blank and (not is_whole or replied_without_text(span))):
        if stops.is_tool_call(stop_reason):
            return Selection(stop_reason=stop_reason)
        return Generation(model=model, stop_reason=stop_reason)
    reply.finish_reason = stop_reason
    step = reply_step(reply, call.options, model, span.name)
    if call.schema and isinstance(step, Generation):
        step.schema = call.schema
    return step
