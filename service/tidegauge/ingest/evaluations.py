"""Storing the evaluations that came over OTLP, and saying which were of no use."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from tidegauge.config import Settings
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.record import Received, enter_feedback
from tidegauge.ingest.arrivals import Arrival
from tidegauge.ingest.rebuild import pieces_of
from tidegauge.ingest.rejections import Rejected, record_rejections
from tidegauge.ledger import fragments
from tidegauge.ledger.entry import State
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.rows import entries
from tidegauge.ledger.tombstones import Erased
from tidegauge.otlp.evaluations import Evaluation, levels
from tidegauge.otlp.request import read_request
from tidegauge.otlp.spans import moment
from tidegauge.store.bulk import chunks
from tidegauge.traces.packing import Encoding

# Response ids have no index, so they are looked for in what was sent of the latest requests.
_SEARCHED = 2_000
_UNKNOWN_RESPONSE = (
    f"none of the last {_SEARCHED} requests has the response id {{!r}}; the evaluation counts if"
    " that span is yet to come. To score an older request, send its trace id with the event"
)


def record_evaluations(
    connection: Connection, arrivals: Sequence[Arrival], settings: Settings, now: datetime
) -> None:
    """Call it once the arrivals' own spans are written."""
    sent = [(arrival.service, each) for arrival in arrivals for each in arrival.evaluations]
    if not sent:
        return
    evaluations = [each for _, each in sent]
    named = Ledger(connection, (each.trace_id for each in evaluations if each.response_id))

    def response_of(each: Evaluation) -> str | None:
        """The id to go by, where it came with no trace, or within its evaluator's."""
        is_adrift = not each.trace_id or named.get(each.trace_id).state is State.IGNORED
        return each.response_id if is_adrift else None

    responses = set(filter(None, map(response_of, evaluations)))
    traces = dict(_traces_with(connection, responses, settings)) if responses else {}
    scores, rejected = [], []
    for (app, each), level in zip(sent, levels(evaluations, settings.scores), strict=True):
        if level is None:
            cause = each.fault(settings.scores.get(each.name))
            rejected.append(Rejected(app, "feedback", "unusable_evaluation", 1, now, cause))
            continue
        if (response := response_of(each)) and response not in traces:
            cause = _UNKNOWN_RESPONSE.format(response)
            rejected.append(Rejected(app, "feedback", "unknown_response", 1, now, cause))
        trace_id = traces.get(response, response) if response else each.trace_id[:32]
        scores.append(_as_feedback(each, trace_id, level, now))
    ids = [each.feedback.trace_id for each in scores]
    ledger, erased = Ledger(connection, ids), Erased(connection).among("trace", ids)
    enter_feedback(ledger, [each for each in scores if each.feedback.trace_id not in erased])
    ledger.write()
    if rejected:
        record_rejections(connection, rejected)


def _traces_with(
    connection: Connection, responses: Collection[str], settings: Settings
) -> Iterator[tuple[str, str]]:
    """Each of the response ids that a recent request has, with that request's id."""
    c, wanted = entries.c, {each.encode(): each for each in responses}
    recent = select(c.id).where(c.time.is_not(None), c.state == State.ASSESSED)
    latest = connection.scalars(recent.order_by(c.time.desc()).limit(_SEARCHED)).all()
    for some in chunks(latest, 100):
        for trace_id, stored in fragments.load(connection, some).items():
            payload = b"".join(each.unpack() for each in stored if each.encoding is Encoding.SPANS)
            if any(each in payload for each in wanted):
                request = read_request(trace_id, pieces_of(stored), settings)
                for response in request.response_ids if request else ():
                    if wanted.pop(response.encode(), None):
                        yield response, trace_id
            if not wanted:
                return


def _as_feedback(evaluation: Evaluation, trace_id: str, level: float, now: datetime) -> Received:
    feedback = Feedback(
        trace_id=trace_id,
        value=level,
        scale=(0, 1),
        comment=evaluation.explanation,
        source="user" if evaluation.by_human else "model",
        name=evaluation.name,
    )
    time = min(moment(evaluation.time), now) if evaluation.time else None
    return Received(feedback.model_copy(update={"time": time}), now)
