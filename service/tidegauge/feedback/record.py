"""Storing feedback. All of it is kept; a request counts once, by its latest rating."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from msgspec.structs import replace
from sqlalchemy import Column, Connection, Integer, Table, delete, select

from tidegauge.config.scores import ScoreSettings
from tidegauge.errors import InputError
from tidegauge.feedback.model import Feedback, Score, read_feedback
from tidegauge.ledger import text_index
from tidegauge.ledger.entry import State
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.rows import IS_AWAITED, entries
from tidegauge.ledger.spellings import as_stored
from tidegauge.ledger.tombstones import Erased, place, rating
from tidegauge.store.among import among, as_array
from tidegauge.store.bulk import chunks, insert_rows
from tidegauge.store.direct import Direct
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.traces.intake import Stored, storable
from tidegauge.traces.masking import Masker

feedback_table = Table(
    "feedback",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("user", Key),
    Column("received_at", Instant, nullable=False),
    Column("given", Json, nullable=False),
)
_HISTORIES = (
    select(feedback_table.c.given, feedback_table.c.received_at)
    .where(among(feedback_table.c.trace_id, "ids"))
    .order_by(feedback_table.c.trace_id, feedback_table.c.number)
)
# In the order of their index, so that PostgreSQL never reads the table for one.
_ANY_AWAITED = Direct(select(entries.c.id).where(IS_AWAITED).order_by(entries.c.rated_at).limit(1))


class Received(NamedTuple):
    feedback: Feedback
    at: datetime

    @classmethod
    def read(
        cls,
        item: object,
        warn: Callable[[str], None],
        masker: Masker,
        now: datetime,
        scores: Mapping[str, ScoreSettings],
    ) -> Self:
        return cls(read_feedback(masker.item(storable(item)), warn, now, scores), now)

    @property
    def time(self) -> datetime:
        return self.feedback.time or self.at

    def on(self, trace_id: str) -> Self:
        if trace_id == self.feedback.trace_id:
            return self
        return self._replace(feedback=self.feedback.model_copy(update={"trace_id": trace_id}))


def record_feedback(connection: Connection, items: Sequence[Received]) -> list[Stored | InputError]:
    stored_as = as_stored(connection, (item.feedback.trace_id for item in items))
    items = [item.on(stored_as[item.feedback.trace_id]) for item in items]
    ledger = Ledger(connection, stored_as.values())
    erased = Erased(connection)
    given = [(i.feedback.trace_id, i.feedback.user, i.time) for i in items]
    withdrawn = erased.among("rating", (rating(key, user) for key, user, _ in given if user))
    dropped = [
        is_erased or rating(key, user) in withdrawn
        for (key, user, _), is_erased in zip(given, erased.each(given), strict=True)
    ]
    marked = list(zip(items, dropped, strict=True))
    stored = iter(enter_feedback(ledger, [item for item, drop in marked if not drop]))
    ledger.write()
    return [
        Stored(i.feedback.trace_id, duplicate=True) if drop else next(stored) for i, drop in marked
    ]


def claim(ledger: Ledger, aliases: Iterable[tuple[str, str]]) -> None:
    """Move to its trace the feedback that waited under an alias. Each comes with its trace's id."""
    connection = ledger.connection
    if _ANY_AWAITED.scalar(connection) is None:
        return
    names = {alias: key for alias, key in aliases if alias != key}
    found = load_feedback(connection, list(names))
    others = Ledger(connection, found)
    if waiting := [name for name in found if others.get(name).state is State.AWAITED]:
        ledger.discard(waiting)
        _rewrite(connection, dict.fromkeys(waiting, ()))
        enter_feedback(ledger, [each.on(names[name]) for name in waiting for each in found[name]])


def turn_away(ledger: Ledger, trace_ids: Collection[str], now: datetime) -> None:
    """Traces that turn out to be an erased user's go, with any feedback that came before them."""
    place(ledger.connection, "trace", trace_ids, now)
    ledger.discard(trace_ids)
    ledger.connection.execute(
        delete(feedback_table).where(feedback_table.c.trace_id.in_(trace_ids))
    )


def withdraw(
    connection: Connection, trace_ids: Sequence[str], users: Collection[str], now: datetime
) -> None:
    """Remove these users' ratings of the traces. Anyone else's latest then counts."""
    ledger = Ledger(connection, trace_ids)
    histories = {
        trace_id: [each for each in history if each.feedback.user not in users]
        for trace_id, history in load_feedback(connection, trace_ids).items()
    }
    revise(ledger, histories)
    ledger.write()
    text_index.take_back(connection, trace_ids, now)


def revise(ledger: Ledger, histories: Mapping[str, Sequence[Received]]) -> None:
    """Replace these traces' feedback, and bring their entries up to date."""
    _rewrite(ledger.connection, histories)
    for trace_id, history in histories.items():
        _count_latest(ledger, trace_id, history)


def drop_comments(connection: Connection, trace_ids: Sequence[str]) -> None:
    silent = {"comment": None}
    histories = {
        trace_id: [
            each._replace(feedback=each.feedback.model_copy(update=silent)) for each in history
        ]
        for trace_id, history in load_feedback(connection, trace_ids).items()
    }
    _rewrite(connection, histories)


def _rewrite(connection: Connection, histories: Mapping[str, Sequence[Received]]) -> None:
    connection.execute(delete(feedback_table).where(feedback_table.c.trace_id.in_(histories)))
    rows = [_row(each, at) for history in histories.values() for at, each in enumerate(history)]
    insert_rows(connection, feedback_table, rows)


def _row(item: Received, number: int) -> tuple[object, ...]:
    given = item.feedback.model_dump(mode="json", exclude_defaults=True)
    return item.feedback.trace_id, number, item.feedback.user, item.at, given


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
            rows.append(_row(item, len(history)))
            history.append(item)
            _count_latest(ledger, trace_id, history)
    insert_rows(ledger.connection, feedback_table, rows)
    if commented := {each.feedback.trace_id: each.at for each in items if each.feedback.comment}:
        stored = (key for key in commented if ledger.get(key).state is State.ASSESSED)
        text_index.queue(ledger.connection, dict.fromkeys(stored), max(commented.values()))
    return results


def load_feedback(
    connection: Connection, trace_ids: Sequence[str]
) -> defaultdict[str, list[Received]]:
    """Each trace's feedback, in the order of its arrival."""
    found = defaultdict(list)
    for chunk in chunks(trace_ids):
        for given, at in connection.execute(_HISTORIES, {"ids": as_array(chunk)}):
            kind = Score if "score_id" in given else Feedback
            found[given["trace_id"]].append(Received(kind.model_validate(given), at))
    return found


def _repeats(feedback: Feedback, history: Sequence[Received]) -> bool:
    """Without a time, up, down and up again is a change of mind, not a retry."""
    same_kind = [each.feedback for each in history if each.feedback.scorer == feedback.scorer]
    return feedback in (same_kind if feedback.time else same_kind[-1:])


def _count_latest(ledger: Ledger, trace_id: str, history: Sequence[Received]) -> None:
    counted = [each for each in history if each.feedback.value is not None]
    latest = {each.feedback.scorer: each for each in sorted(counted, key=lambda each: each.time)}
    given = latest.pop(None, None)
    scores = {str(name): score.feedback.satisfied for name, score in latest.items()}
    entry = ledger.get(trace_id)
    ledger.put(
        replace(
            entry,
            time=entry.time or next((each.at for each in history), None),  # So that it can expire.
            satisfied=given.feedback.satisfied if given else None,
            rated_at=given.time if given else None,
            scores=scores or None,
        )
    )
