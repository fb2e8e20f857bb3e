"""The spans of one trace as a tree: its root, and what part each span plays."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from tidegauge.lockstep import Staged
from tidegauge.otlp import (
    adk,
    genai,
    langfuse,
    litellm,
    openinference,
    openllmetry,
    spring_ai,
    vercel,
)
from tidegauge.otlp.dialect import JUDGE, MODEL, OTHER, RETRIEVAL, TOOL, Dialect, Role
from tidegauge.otlp.interruptions import without_interruptions
from tidegauge.otlp.layouts import Keys, by_keys
from tidegauge.otlp.spans import Event, Span
from tidegauge.otlp.stated import PREFIX, stated_on
from tidegauge.otlp.unseen import without_cut_values
from tidegauge.otlp.wire import Piece

# How far the clocks of two services may disagree, in nanoseconds.
_SKEW = 10**9
_STATED_ROLES = {"generation": MODEL, "retrieval": RETRIEVAL, "tool": TOOL}
# A span may be in two dialects. The first whose marks it has reads it.
_DIALECTS: tuple[tuple[frozenset[str], Dialect], ...] = (
    (frozenset([openinference.KIND]), openinference),
    (spring_ai.MARKERS, spring_ai),
    (litellm.MARKERS, litellm),
    (openllmetry.MARKERS, openllmetry),
    (frozenset([vercel.OPERATION]), vercel),
    (adk.MARKERS, adk),
    (langfuse.MARKERS, langfuse),
)
_MENDS: dict[Dialect, Callable[[Span], Span]] = {
    adk: adk.mended,
    langfuse: langfuse.mended,
    vercel: vercel.mended,
}
_BY_START = attrgetter("start", "id")


class _Marks(Struct, frozen=True):
    """What a span's keys say of it."""

    dialect: Dialect
    dialect_if_incomplete: Dialect  # A span that is over its limit may have lost its marks.
    has_stated: bool
    has_trace_fields: bool


class Node(Struct, eq=False):
    span: Span
    dialect: Dialect
    role: Role
    stated: dict[str, object]  # Its `tidegauge.*` attributes.
    parent: "Node | None" = None
    depth: int = 0

    def ancestry(self) -> list["Node"]:
        """Itself, its parent, and so on."""
        line = [node := self]
        while node.parent:
            line.append(node := node.parent)
        return line


class Tree:
    """The same for any order of arrival. `nodes` has parents first, and nothing of a judge's."""

    def __init__(self, nodes: dict[bytes, Node]) -> None:
        # Not on the nodes, where it would make cycles that only the garbage collector can free.
        self._children: defaultdict[Node | None, list[Node]] = defaultdict(list)
        for node, parent in _parents(nodes).items():
            self._children[parent].append(node)
        tops = self._children[None]
        self.root = _root(tops)
        self.nodes: list[Node] = []
        for node in (waiting := list(tops)):
            if node.role is not JUDGE:
                self.nodes.append(node)
                for child in self._children.get(node, ()):
                    child.parent, child.depth = node, node.depth + 1
                    waiting.append(child)
            elif node.stated:
                self.nodes.append(node)

    def children(self, node: Node) -> Sequence[Node]:
        return self._children.get(node, ())

    def judges_calls(self) -> list[Node]:
        """The model calls of evaluators and guardrails: no steps, but their tokens were spent."""
        calls = []
        waiting = [c for n in self.nodes for c in self._children.get(n, ()) if c.role is JUDGE]
        for node in waiting:
            if node.role is MODEL:
                calls.append(node)
            else:
                waiting.extend(self.children(node))
        return calls

    @property
    def has_overwritten_calls(self) -> bool:
        for node in self.nodes:
            is_call = node.dialect is litellm and node.role is MODEL
            if is_call and litellm.is_apps_own(node.span, [c.span for c in self.children(node)]):
                return True
        return False


def tree_of(pieces: Sequence[Piece]) -> Staged[Tree]:
    spans = without_cut_values(_spans(pieces))
    yield
    nodes = _nodes(spans)
    yield
    tree = Tree(nodes)
    yield
    return tree


def _spans(pieces: Sequence[Piece]) -> list[Span]:
    """Each once, in order of starting, with its log records among its events."""
    spans: dict[bytes, Span] = {}
    logs: dict[bytes, Event] = {}
    for piece in reversed(pieces):
        spans |= piece.spans
        logs |= piece.logs
    if logs:
        _attach(logs, spans)
    return sorted(spans.values(), key=_BY_START)


def _attach(logs: dict[bytes, Event], spans: dict[bytes, Span]) -> None:
    events: dict[bytes, list[Event]] = {}
    for _, event in sorted(logs.items(), key=lambda item: (item[1].time, item[0])):
        events.setdefault(event.span_id, []).append(event)
    for span_id in events.keys() & spans.keys():
        spans[span_id] = replace(spans[span_id], events=[*spans[span_id].events, *events[span_id]])


def _parents(nodes: dict[bytes, Node]) -> dict[Node, Node | None]:
    """Spans that are their own ancestors would be in no tree, so each such ring is cut."""
    parents = {node: nodes.get(node.span.parent_id) for node in nodes.values()}
    walks: dict[Node, Node] = {}
    for start in parents:
        node: Node | None = start
        while node and node not in walks:
            walks[node], node = start, parents[node]
        if node and walks[node] is start:
            parents[node] = None
    for node, parent in parents.items():
        if parent and parent.dialect is adk and adk.is_handed_over(node.span, parent.span):
            parents[node] = parents[parent]
    return parents


@by_keys
def _marks(keys: Keys) -> _Marks:
    marked = (dialect for markers, dialect in _DIALECTS if not markers.isdisjoint(keys))
    dialect: Dialect = next(marked, genai)
    return _Marks(
        dialect,
        openinference if "llm.model_name" in keys else dialect,
        any(key.startswith(PREFIX) for key in keys),
        not langfuse.TRACE_FIELDS.keys().isdisjoint(keys),
    )


def _nodes(spans: list[Span]) -> dict[bytes, Node]:
    marks, mended = [], []
    for span in spans:
        marks.append(own := _marks(span.attributes))
        mend = _MENDS.get(own.dialect_if_incomplete if span.incomplete else own.dialect)
        mended.append(mend(span) if mend else span)
    return {
        span.id: _node(span, marks[at]) for at, span in enumerate(without_interruptions(mended))
    }


def _node(span: Span, marks: _Marks) -> Node:
    dialect = marks.dialect_if_incomplete if span.incomplete else marks.dialect
    stated, role = stated_on(span.attributes) if marks.has_stated else {}, dialect.role(span)
    if marks.has_trace_fields and role is not JUDGE:
        stated = langfuse.trace_fields(span) | stated
    if "layer" in stated and role is not JUDGE:
        role = _STATED_ROLES.get(str(stated["layer"]).lower(), OTHER)
    return Node(span, dialect, role, stated)


def _root(tops: Sequence[Node]) -> Node | None:
    """The span with no parent or, failing that, the entry span within which all the rest ran."""
    if len(tops) == 1 and not tops[0].span.parent_id:
        return tops[0]
    entries = [top for top in tops if top.span.is_entry]
    root = min(entries, key=lambda top: (bool(top.span.parent_id), top.span.start), default=None)
    if root is None or not root.span.parent_id:
        return root
    start, end = root.span.start - _SKEW, root.span.end + _SKEW
    within = all(start <= top.span.start <= end for top in tops if not top.span.is_entry)
    return root if within else None
