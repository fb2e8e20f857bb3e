"""The messages that a request's model was given, read again from what is stored.

A `Trace` keeps only their text, which is all that the checks need. A reader needs the calls too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog
from sqlalchemy import Connection

from tidegauge.ingest.rebuild import pieces_of
from tidegauge.ledger import fragments
from tidegauge.otlp import announced
from tidegauge.otlp.steps import Work
from tidegauge.otlp.tree import Tree
from tidegauge.otlp.wire import Piece
from tidegauge.traces.messages import Message, read_messages
from tidegauge.traces.packing import Encoding
from tidegauge.traces.steps import Generation, Selection
from tidegauge.traces.trace import Trace

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Prompts:
    """`main` holds the conversation. `of_steps` has each model call's, by the step's index."""

    main: list[Message]
    of_steps: dict[int, list[Message]] = field(default_factory=dict)


def load_prompts(connection: Connection, traces: Sequence[Trace]) -> dict[str, Prompts]:
    stored = fragments.load(connection, [trace.id for trace in traces if not trace.messages])
    found = {}
    for trace in traces:
        kept = stored.get(trace.id)
        has_spans = kept and kept[0].encoding is not Encoding.NATIVE
        traced = _in_spans(trace, pieces_of(kept)) if kept and has_spans else None
        found[trace.id] = traced or _in_fields(trace)
    return found


def _in_fields(trace: Trace) -> Prompts:
    if trace.messages:
        return Prompts(read_messages(list(trace.messages)))
    spoken = (turn for turn in trace.conversation or () if turn.role != "tool")
    return Prompts([Message(turn.role, turn.text) for turn in spoken])


def _in_spans(trace: Trace, pieces: Sequence[Piece]) -> Prompts | None:
    try:
        tree = Tree(announced.apps_own(pieces))
        work = Work(tree) if tree.nodes else None
    except Exception:  # Ingest counts a trace that it cannot read, so its page must open too.
        log.exception("could not read a trace", trace_id=trace.id)
        return None
    calls = (
        [(n.span, work.calls[n].prompt) for n in work.ordered if n in work.calls] if work else []
    )
    if not any(prompt for _, prompt in calls):
        return None
    origin = min(node.span.start for node in tree.nodes)
    by_start = {(span.start - origin) // 1000: prompt for span, prompt in calls}
    of_steps = {
        index: by_start.get(round(step.start_ms * 1000), [])
        for index, step in enumerate(trace.steps)
        if isinstance(step, Selection | Generation) and step.start_ms is not None
    }
    # The last call may only write a title or a summary, and lack the earlier turns.
    return Prompts(max((prompt for _, prompt in reversed(calls)), key=_users_turns), of_steps)


def _users_turns(prompt: list[Message]) -> int:
    return sum(message.role == "user" and bool(message.text) for message in prompt)
