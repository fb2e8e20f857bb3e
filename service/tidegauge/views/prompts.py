"""The messages that a request's model was given, read again from what is stored.

A `Trace` keeps only their text, which is all that the checks need. A reader needs the calls too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import structlog
from sqlalchemy import Connection

from tidegauge.ingest.rebuild import pieces_of
from tidegauge.ledger import fragments
from tidegauge.lockstep import alone
from tidegauge.otlp import announced
from tidegauge.otlp.dialect import ModelCall
from tidegauge.otlp.steps import Work
from tidegauge.otlp.tree import tree_of
from tidegauge.otlp.wire import Piece
from tidegauge.traces.messages import Message, read_messages
from tidegauge.traces.packing import Encoding
from tidegauge.traces.reasoning import spoken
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
    said = (turn for turn in trace.conversation or () if turn.role != "tool")
    return Prompts([Message(turn.role, turn.text) for turn in said])


def _in_spans(trace: Trace, pieces: Sequence[Piece]) -> Prompts | None:
    try:
        tree = alone(tree_of(announced.apps_own(pieces)))
        work = Work(tree) if tree.nodes else None
    except Exception:  # Ingest counts a trace that it cannot read, so its page must open too.
        log.exception("could not read a trace", trace_id=trace.id)
        return None
    calls = [(n.span, work.calls[n]) for n in work.ordered if n in work.calls] if work else []
    if not any(call.prompt for _, call in calls):
        return None
    origin = min(node.span.start for node in tree.nodes)
    by_start = {(span.start - origin) // 1000: call.prompt for span, call in calls}
    of_steps = {
        index: by_start.get(round(step.start_ms * 1000), [])
        for index, step in enumerate(trace.steps)
        if isinstance(step, Selection | Generation) and step.start_ms is not None
    }
    main = max((call for _, call in reversed(calls) if call.prompt), key=partial(_claim, trace))
    # If a request ends on tool calls, no later prompt has their arguments.
    pending = [main.reply] if main.reply and main.reply.calls else []
    return Prompts([*main.prompt, *pending], of_steps)


def _claim(trace: Trace, call: ModelCall) -> tuple[int, bool, bool]:
    """How well a call's prompt stands for the conversation. The last may only write a title."""
    turns = [each.text.strip() for each in call.prompt if each.role == "user" and each.text]
    told = spoken(call.reply.text or "").strip() if call.reply else ""
    wrote_answer = bool(told) and told == spoken(trace.output or "").strip()
    return len(turns), wrote_answer, (trace.input or "").strip() in turns
