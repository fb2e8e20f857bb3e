"""The spans of one trace, read as one request."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, NamedTuple

import structlog
from msgspec import Struct

from tidegauge.config import Settings
from tidegauge.lockstep import Staged, alone, together
from tidegauge.otlp import announced
from tidegauge.otlp.dialect import MODEL, OTHER
from tidegauge.otlp.exchange import answer_in, question_in
from tidegauge.otlp.spans import Attributes, Span, moment
from tidegauge.otlp.stated import overlay, stated_on
from tidegauge.otlp.steps import STEP_ROLES, Work
from tidegauge.otlp.tree import Node, Tree, tree_of
from tidegauge.otlp.unseen import replied_without_text
from tidegauge.otlp.usage import UNKNOWN, Usage, total, usage_of
from tidegauge.otlp.wire import Piece
from tidegauge.traces.conversation import question_of, turns_of
from tidegauge.traces.fields import ID_LIMIT, as_name, as_text
from tidegauge.traces.shapes import first_of
from tidegauge.traces.steps import Step
from tidegauge.traces.trace import IGNORED_FIELDS, OVERWRITTEN_CALLS, Trace
from tidegauge.traces.usage import has_tokens

log = structlog.get_logger(__name__)

_PROPERTY = "traceloop.association.properties."
_USER = ("user.id", "enduser.id", f"{_PROPERTY}user_id")
_SESSION = (
    "session.id",
    "gen_ai.conversation.id",
    "spring.ai.chat.client.conversation.id",
    f"{_PROPERTY}session_id",
)
_PROMPT = ("gen_ai.prompt.version", "llm.prompt_template.version", "traceloop.prompt.version")
_FRAMEWORK_KINDS = ("openinference.span.kind", "traceloop.span.kind")
_THRESHOLD = re.compile(r"(?:^|,)\s*ot=(?:[^,]*;)?th:([0-9a-fA-F]{1,14})\s*(?:[;,]|$)")
_STEPS_OWN = ("output", "error", "input_tokens", "output_tokens")
_TRACE_FIELDS = {field.name for field in fields(Trace)}


class Route(NamedTuple):
    """A way into a service."""

    service: str
    environment: str
    name: str


class Request(Struct):
    """Without a model, retrieval or tool span, `has_work` is false: it may be a health check."""

    trace: Trace
    has_work: bool
    routes: list[Route]  # The outermost first.
    response_ids: tuple[str, ...] = ()  # An evaluation may name one, and no trace.


def read_request(trace_id: str, pieces: Sequence[Piece], settings: Settings) -> Request | None:
    """None where no span has come, or none but an evaluator's."""
    return alone(_reading(trace_id, pieces, settings))


def read_each(pieces: Sequence[Piece], settings: Settings) -> list[Request | None]:
    """What `read_request` makes of each piece, as the whole of its trace."""
    return together(_reading(piece.trace_id, [piece], settings) for piece in pieces)


def _reading(trace_id: str, pieces: Sequence[Piece], settings: Settings) -> Staged[Request | None]:
    if announcement := announced.own_span(announced.ANNOUNCEMENT, pieces):
        traced = read_request(trace_id, announced.apps_own(pieces), settings)
        reply, own = announced.own_span(announced.REPLY, pieces), traced.trace if traced else None
        case = announced.as_case(trace_id, announcement, reply, own, settings)
        return Request(case, reply is not None, [])
    try:
        tree = yield from tree_of(pieces)
        if not tree.nodes:
            return None
        work = Work(tree)
        yield
        return (yield from _request(trace_id, tree, work, settings))
    except Exception:  # A fault of ours must cost neither the rest of a batch, nor the count.
        log.exception("could not read a trace", trace_id=trace_id)
        return _unread(trace_id, [span for piece in pieces for span in piece.spans.values()])


def _unread(trace_id: str, spans: Sequence[Span]) -> Request:
    last = max(spans, key=lambda span: span.end)
    trace = Trace(
        id=trace_id,
        app=last.service.name,
        environment=last.service.environment,
        time=moment(last.end),
        attributes={IGNORED_FIELDS: ["the spans could not be read; the service's log says why"]},
    )
    return Request(trace, True, [])


def _request(trace_id: str, tree: Tree, work: Work, settings: Settings) -> Staged[Request]:
    root, top = tree.root, _first_step(work)
    faults: list[str] = []
    lead = top or root or tree.nodes[0]
    service = lead.span.service
    stated = stated_on(service.attributes) | stated_of_request(tree, work)
    app = settings.app(as_name(as_text(stated["app"])) if "app" in stated else service.name)
    steps = yield from work.steps(app.retriever_tools, faults)

    # The answer is on the way from the root to the last step, and nowhere to the side of it.
    last = work.ordered[-1] if work.ordered else lead
    way = last.ancestry()[::-1]
    enclosing = [n for n in way if n.role is OTHER and (n is root or last in work.calls)]
    answer = answer_in(enclosing)
    if answer == "" and (last.span.interrupted or replied_without_text(last.span)):
        answer = None
    question = question_in(enclosing) or _first_question(work)
    yield

    start, end = (root.span.start, root.span.end) if root else _extent(tree)
    segment = (app.segment_attribute,) if app.segment_attribute else ()
    attributes, usage = _attributes(tree, _naming(segment)), _usage(steps, tree)
    trace = Trace(
        id=trace_id,
        app=service.name,
        environment=service.environment,
        version=service.version,
        time=moment(end),
        latency_ms=min((end - start) / 1e6, 1e12),
        prompt_version=_named(attributes, _PROMPT),
        segment=_named(attributes, segment),
        user=_named(attributes, _USER, ID_LIMIT),
        session=_named(attributes, _SESSION, ID_LIMIT),
        input=question,
        output=answer,
        error=_error(tree) or (_unreported_error(root, last) if answer is None else None),
        input_tokens=usage.input,
        output_tokens=usage.output,
        steps=tuple(steps if root else (replace(step, incomplete=True) for step in steps)),
        conversation=turns_of(work.last_prompt) or (),  # Empty says that it was not captured.
        partial=root is None,
    )
    yield

    trace = overlay(trace, stated, faults)
    if (kept := _keep_probability(lead.span)) or (root and (kept := _keep_probability(root.span))):
        trace.sample_rate, trace.sampled_by = kept, "tracestate"
    if tree.has_overwritten_calls:
        trace.attributes = trace.attributes | {OVERWRITTEN_CALLS: True}
    if faults:
        trace.attributes = trace.attributes | {IGNORED_FIELDS: faults}
    entries = lead.ancestry()[::-1] if top else tree.nodes
    has_work = bool(top or "outcome" in stated or any("layer" in n.stated for n in work.nodes))
    routes = [_route(node.span) for node in entries if node.span.is_entry][:8]
    return Request(trace, has_work, routes, _response_ids(work))


def _first_step(work: Work) -> Node | None:
    for node in work.nodes:
        if node.role in STEP_ROLES:
            return node
    return None


def _named(attributes: Attributes, keys: Sequence[str], limit: int | None = None) -> str | None:
    value = first_of(attributes, keys)
    return None if value is None else as_name(as_text(value), limit) or None


def _response_ids(work: Work) -> tuple[str, ...]:
    ids = []
    for node in work.calls:
        for view in work.views[node]:
            if response := view.span.attributes.get("gen_ai.response.id"):
                ids.append(as_name(as_text(response), ID_LIMIT))
    return tuple(ids)


def stated_of_request(tree: Tree, work: Work) -> dict[str, Any]:
    """From any span, the outermost winning. On a step, some fields are the step's own."""
    stated: dict[str, Any] = {}
    for node in reversed(tree.nodes):
        if node.stated:
            own = _STEPS_OWN if node in work.views else ()
            stated |= {k: v for k, v in node.stated.items() if k in _TRACE_FIELDS and k not in own}
    return stated


def _extent(tree: Tree) -> tuple[int, int]:
    return min(node.span.start for node in tree.nodes), max(node.span.end for node in tree.nodes)


def _attributes(tree: Tree, wanted: frozenset[str]) -> dict[str, Any]:
    """Of the service, and of those spans that have one that is wanted. The outermost wins."""
    found = dict(tree.nodes[0].span.service.attributes)
    for node in reversed(tree.nodes):
        if not wanted.isdisjoint(node.span.attributes):
            found |= node.span.attributes
    return found


@lru_cache(maxsize=1024)
def _naming(segment: tuple[str, ...]) -> frozenset[str]:
    return frozenset([*_PROMPT, *_USER, *_SESSION, *segment])


def _first_question(work: Work) -> str | None:
    return next(filter(None, (question_of(call.prompt) for call in work.calls.values())), None)


def _error(tree: Tree) -> str | None:
    """An error that reached the root. Where the root gives no cause, the deepest span's."""
    if (root := tree.root) is None or not root.span.error:
        return None
    node = root
    while failed := [child for child in tree.children(node) if child.span.error]:
        node = max(failed, key=lambda child: child.span.end)
    return node.span.error if root.span.error in ("error", "500") else root.span.error


def _unreported_error(root: Node | None, last: Node) -> str | None:
    """Some frameworks wrap a run in a span that records nothing, not even that the run failed."""
    if root is None or root.span.attributes.keys().isdisjoint(_FRAMEWORK_KINDS):
        return None
    if root.dialect.exchange(root.span) != (None, None):
        return None
    # A tool's error may be handled with no further step; that of its agent or of a model is not.
    failed = (node for node in last.ancestry() if node.role in (MODEL, OTHER))
    return next(filter(None, (node.span.error for node in failed)), None)


def _usage(steps: Sequence[Step], tree: Tree) -> Usage:
    """Each model call's, once. An agent's total counts only where its calls state none."""
    paid = [Usage(step.input_tokens, step.output_tokens) for step in steps if has_tokens(step)]
    for node in tree.judges_calls():
        paid.append(usage_of([node.span]))
    calls = total(paid)
    return usage_of(node.span for node in tree.nodes) if calls == UNKNOWN else calls


def _keep_probability(span: Span) -> float | None:
    match = _THRESHOLD.search(span.trace_state) if span.trace_state else None
    return max(1 - int(match[1].ljust(14, "0"), 16) / 2**56, 1e-9) if match else None


def _route(span: Span) -> Route:
    path, method = span.first("http.route"), span.first("http.request.method", "http.method")
    name = f"{method or ''} {path}" if path else span.name
    return _named_route(span.service.name, span.service.environment, as_name(name))


_named_route = lru_cache(maxsize=1024)(Route)  # One that is shared crosses from the worker once.
