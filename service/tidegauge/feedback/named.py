"""Scores that have an id, as Langfuse's SDKs send them. Their app says whose each one is."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.feedback.model import Score
from tidegauge.feedback.record import Received, load_feedback, revise
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.spellings import as_stored
from tidegauge.ledger.tombstones import Erased
from tidegauge.traces.intake import Stored


def record_scores(
    connection: Connection, items: Sequence[Received], settings: Settings
) -> list[Stored]:
    """A score takes the place of the one with its id on its trace."""
    stored_as = as_stored(connection, (item.feedback.trace_id for item in items))
    items = [item.on(stored_as[item.feedback.trace_id]) for item in items]
    trace_ids = list({item.feedback.trace_id for item in items})
    ledger = Ledger(connection, trace_ids)
    erased = Erased(connection).among("trace", trace_ids)
    histories, changed, results = load_feedback(connection, trace_ids), set(), []
    for item in items:
        trace_id = item.feedback.trace_id
        history = histories[trace_id]
        item = _attributed(item, settings.app(ledger.get(trace_id).app or "").feedback_scores)
        is_new = trace_id not in erased and _content(item) not in map(_content, history)
        results.append(Stored(trace_id, duplicate=not is_new))
        earlier = [each for each in history if _id_of(each) == _id_of(item)]
        if is_new and all(each.time <= item.time for each in earlier):
            histories[trace_id] = [*(each for each in history if each not in earlier), item]
            changed.add(trace_id)
    revise(ledger, {trace_id: histories[trace_id] for trace_id in changed})
    ledger.write()
    return results


def attribute_early_scores(ledger: Ledger, ratings: Mapping[str, Sequence[str]]) -> None:
    """A score that came before its trace had no app. `ratings` are the app's, by trace id."""
    changed = {}
    for trace_id, history in load_feedback(ledger.connection, list(ratings)).items():
        if (attributed := [_attributed(each, ratings[trace_id]) for each in history]) != history:
            changed[trace_id] = attributed
    if changed:
        revise(ledger, changed)


def _attributed(item: Received, ratings: Sequence[str]) -> Received:
    if not isinstance(item.feedback, Score):
        return item
    source = "user" if item.feedback.name in ratings else "model"
    return item._replace(feedback=item.feedback.model_copy(update={"source": source}))


def _id_of(item: Received) -> str | None:
    return item.feedback.score_id if isinstance(item.feedback, Score) else None


def _content(item: Received) -> dict[str, object]:
    return item.feedback.model_dump(exclude={"time"})
