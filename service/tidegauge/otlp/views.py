"""Which spans are views of one call, as when two tracers saw it, and what they say together."""

from collections.abc import Sequence
from itertools import pairwise

from tidegauge.otlp.dialect import AID, MODEL, RETRIEVAL, TOOL, ModelCall
from tidegauge.otlp.tree import Node
from tidegauge.otlp.unseen import without_placeholders
from tidegauge.otlp.usage import UNKNOWN, Usage, total, usage_of
from tidegauge.traces.steps import Tool

_ANTHROPIC_SDK = "anthropic.messages."
_RESPONSE_ID = "gen_ai.response.id"


def is_part_of(node: Node, owner: Node) -> bool:
    if "layer" in node.stated:
        return False
    if node.role is TOOL:
        return owner.role is TOOL and _is_same_tool(node, owner)
    return owner.role is (RETRIEVAL if node.role is AID else node.role)


def is_twin(node: Node, earlier: Node) -> bool:
    """A provider's SDK may trace a call beside, and not within, the span of another tracer."""
    if not (node.role is earlier.role is MODEL) or node.stated:
        return False
    span, other = node.span, earlier.span
    if span.start >= other.end or other.start >= span.end:
        return False
    response, others = span.first(_RESPONSE_ID), other.first(_RESPONSE_ID)
    if response and others:
        return bool(response == others)
    if span.error and other.error:
        return node.parent is earlier.parent and span.end <= other.end
    if node.dialect is earlier.dialect:
        return False
    own, theirs = usage_of([span]), usage_of([other])
    return own.input is not None and (own.input, own.output) == (theirs.input, theirs.output)


def model_call(views: Sequence[Node]) -> ModelCall:
    """The span nearest the provider knows best; the others fill in what it did not capture."""
    call = _model_call(views[-1])
    for other in map(_model_call, reversed(views[:-1])):
        call.model, call.prompt = call.model or other.model, call.prompt or other.prompt
        call.reply, call.options = call.reply or other.reply, call.options or other.options
        call.stop_reason = call.stop_reason or other.stop_reason
    return call


def _model_call(view: Node) -> ModelCall:
    return without_placeholders(view.dialect.model_call(view.span))


def usage(views: Sequence[Node]) -> Usage:
    """A span around several calls, one after another, may state their sum or only the last."""
    if len(views) == 1:
        return usage_of([views[0].span])
    inner = [view.span for view in views[1:] if view.parent is views[1].parent]
    if len(inner) > 1 and all(first.end <= then.start for first, then in pairwise(inner)):
        summed = total([usage_of([span]) for span in inner])
        if summed != UNKNOWN:
            return summed
    # Another tracer may add up a stream's running counts, where the SDK's own span has the last.
    spans = (view.span for view in views)
    return usage_of(sorted(spans, key=lambda span: not span.name.startswith(_ANTHROPIC_SDK)))


def inner_error(views: Sequence[Node]) -> str | None:
    """That of the last attempt. An MCP client's span may know of one that its caller's does not."""
    if len(views) == 1:
        return None
    last, own = max(views, key=lambda view: view.span.start), set(views)
    return next((n.span.error for n in last.ancestry() if n in own and n.span.error), None)


def tool(node: Node) -> Tool:
    step, name = node.dialect.tool(node.span), node.span.name
    step.name = step.name or name.removeprefix("execute_tool ").removeprefix("tools/call ")
    return step


def _is_same_tool(node: Node, owner: Node) -> bool:
    """An agent may know an MCP server's tool by a name that starts with the server's."""
    name, outer = tool(node).name or "", tool(owner).name or ""
    if "mcp.method.name" in node.span.attributes:
        return name == "tools/call" or outer.endswith(name)
    return name == outer
