"""Storing feedback. All of it is kept; a request counts once, by its latest rating."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, Integer, Table, select

from tidegauge.errors import InputError
from tidegauge.feedback.model import Feedback
from tidegauge.store.bulk import chunks, insert_rows
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.traces.intake import Stored
from tidegauge.traces.ledger import Ledger

feedback_table = Table(
    "feedback",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("user", Key),
    Column("received_at", Instant, nullable=False),
    Column("given", Json, nullable=False),
)


class Received(NamedTuple):
    feedback: Feedback
    at: datetime

    @property
    def time(self) -> datetime:
        return self.feedback.time or self.at


def record_feedback(connection: Connection, items: Sequence[Received]) -> list[Stored | InputError]:
    ledger = Ledger(connection, (item.feedback.trace_id for item in items))
    results = enter_feedback(ledger, items)
    ledger.write()
    return [*results]


def enter_feedback(ledger: Ledger, items: Sequence[Received]) -> list[Stored]:
    """Store feedback for traces that the ledger holds, and bring their entries up to date."""
    histories = load_feedback(ledger.connection, list({item.feedback.trace_id for item in items}))
    results, rows = [], []
    for item in items:
        feedback, trace_id = item.feedback, item.feedback.trace_id
        history = histories[trace_id]
        duplicate = _repeats(feedback, history)
        results.append(Stored(trace_id, duplicate))
        if not duplicate:
            given = feedback.model_dump(mode="json", exclude_defaults=True)
            rows.append((trace_id, len(history), feedback.user, item.at, given))
            history.append(item)
            _count_latest(ledger, trace_id, history)
    insert_rows(ledger.connection, feedback_table, rows)
    return results


def load_feedback(connection: Connection, trace_ids: list[str]) -> defaultdict[str, list[Received]]:
    """Each trace's feedback, in the order of its arrival."""
    c, found = feedback_table.c, defaultdict(list)
    for chunk in chunks(trace_ids):
        query = select(c.given, c.received_at).where(c.trace_id.in_(chunk))
        for given, at in connection.execute(query.order_by(c.trace_id, c.number)):
            found[given["trace_id"]].append(Received(Feedback.model_validate(given), at))
    return found


def _repeats(feedback: Feedback, history: Sequence[Received]) -> bool:
    """Without a time, up, down and up again is a change of mind, not a retry."""
    same_kind = [each.feedback for each in history if each.feedback.scorer == feedback.scorer]
    return feedback in (same_kind if feedback.time else same_kind[-1:])


def _count_latest(ledger: Ledger, trace_id: str, history: Sequence[Received]) -> None:
    latest = {each.feedback.scorer: each for each in sorted(history, key=lambda each: each.time)}
    rating = latest.pop(None, None)
    scores = {str(name): score.feedback.satisfied for name, score in latest.items()}
    ledger.put(
        ledger.get(trace_id)._replace(
            satisfied=rating.feedback.satisfied if rating else None,
            rated_at=rating.time if rating else None,
            scores=scores or None,
        )
    )
