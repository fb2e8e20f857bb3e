"""What a request's own user is known to have asked and been told.

Elsewhere a prompt stands for a missing input, and a model's candidate for a missing output. Either
may hold what the user was never meant to see.
"""

import orjson
from sqlalchemy import Connection

from tidegauge.attribution.outcome import decide
from tidegauge.config import Settings
from tidegauge.ingest.rebuild import pieces_of, traces_by_id
from tidegauge.ledger import fragments
from tidegauge.lockstep import alone
from tidegauge.otlp.exchange import at_entry, is_stopped_by_guard
from tidegauge.otlp.request import stated_of_request
from tidegauge.otlp.stated import overlay
from tidegauge.otlp.steps import Work
from tidegauge.otlp.tree import tree_of
from tidegauge.traces.assessment import Basis
from tidegauge.traces.content import Content
from tidegauge.traces.native import read_fields
from tidegauge.traces.packing import Encoding
from tidegauge.traces.reasoning import spoken
from tidegauge.traces.steps import EndToEnd, Generation
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Outcome


def witnessed(
    connection: Connection, trace_id: str, settings: Settings, *, inferred: bool = False
) -> Content | None:
    """None if the content is gone. `inferred` lets prompts and candidates stand in after all."""
    trace = traces_by_id(connection, [trace_id], settings).get(trace_id)
    kept = fragments.load(connection, [trace_id]).get(trace_id)
    if trace is None or not kept:
        return None
    is_stopped = _is_stopped(trace, settings)
    if kept[0].encoding is Encoding.NATIVE:
        stated, _ = read_fields(orjson.loads(kept[0].unpack()))
    else:
        tree = alone(tree_of(pieces_of(kept)))
        question, answer = at_entry(tree)
        recorded = Trace(app=trace.app, input=question, output=answer)
        stated = overlay(recorded, stated_of_request(tree, Work(tree)), [])
        is_stopped |= is_stopped_by_guard(tree)
    shown = Content.of(trace) if inferred else stated
    return Content(shown.input, None if is_stopped else shown.output and spoken(shown.output))


def _is_stopped(trace: Trace, settings: Settings) -> bool:
    """By an error, a provider's filter or the app's own check. A refusal in words is an answer."""
    decision = decide(trace, settings.app(trace.app))
    last = [step for step in trace.steps if isinstance(step, Generation)][-1:]
    checked = [*last, *(step for step in trace.steps if isinstance(step, EndToEnd))]
    return (
        bool(trace.error)
        or decision.outcome is Outcome.ERROR
        or (decision.outcome is Outcome.REFUSED and decision.basis is not Basis.TEXT)
        or any(step.status == "fail" for step in checked)
    )
