"""What each version of a judge made of a trace, or is still to; and its calls of each day."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import (
    Column,
    Connection,
    Double,
    Index,
    Integer,
    Table,
    Text,
    func,
    insert,
    select,
    text,
    update,
)

from tidegauge.clock import DAY, floor
from tidegauge.judges.judge import Judgement
from tidegauge.judges.shadow.versions import Version
from tidegauge.revisits.revisit import note_drawn_changed
from tidegauge.store.bulk import chunks
from tidegauge.store.schema import Instant, Json, Key, metadata

IS_PENDING = text("due_at IS NOT NULL")

judgements = Table(
    "judgements",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("judge", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("queued_at", Instant, nullable=False),
    Column("due_at", Instant),  # Null once it is done.
    Column("timeouts", Integer, nullable=False),
    Column("verdict", Text),
    Column("unscored", Text),
    Column("score", Double),
    Column("content", Text),  # The digest of what was judged.
    Column("judgement", Json),  # With the prompt and the raw reply.
    Index(
        "judgements_pending",
        "judge",
        "version",
        "due_at",
        sqlite_where=IS_PENDING,
        postgresql_where=IS_PENDING,
    ),
)
days = Table(
    "judge_days",
    metadata,
    Column("judge", Key, primary_key=True),
    Column("day", Instant, primary_key=True),
    Column("calls", Integer, nullable=False),
)
_JUDGEMENT = TypeAdapter(Judgement)


@dataclass(frozen=True, kw_only=True)
class ShadowScore(Judgement):
    """A model's opinion. It changes no status, rate, alert or gate."""

    judge: str
    version: str


def unknown(connection: Connection, of: Version, trace_ids: Iterable[str]) -> list[str]:
    """Those of the traces that are neither judged nor queued."""
    wanted, known = set(trace_ids), select(judgements.c.trace_id).filter_by(**of.key)
    for chunk in chunks(sorted(wanted)):
        wanted -= set(connection.scalars(known.where(judgements.c.trace_id.in_(chunk))))
    return sorted(wanted)


def enqueue(connection: Connection, of: Version, trace_ids: Iterable[str], now: datetime) -> None:
    waiting = of.key | {"queued_at": now, "due_at": now, "timeouts": 0}
    if rows := [waiting | {"trace_id": each} for each in unknown(connection, of, trace_ids)]:
        connection.execute(insert(judgements), rows)


def pending(connection: Connection, of: Version) -> int:
    query = select(func.count()).select_from(judgements).filter_by(**of.key).where(IS_PENDING)
    return connection.scalar(query) or 0


def amend(connection: Connection, of: Version, trace_id: str, **values: object) -> None:
    """An update, so that what was erased meanwhile stays erased."""
    connection.execute(update(judgements).filter_by(trace_id=trace_id, **of.key).values(values))
    note_drawn_changed(connection, [trace_id])


def finish(
    connection: Connection, of: Version, trace_id: str, found: Judgement, content: str | None
) -> None:
    summary = {"verdict": found.verdict, "unscored": found.unscored, "score": found.score}
    whole = _JUDGEMENT.dump_python(found, mode="json")
    amend(connection, of, trace_id, due_at=None, content=content, judgement=whole, **summary)


def of_trace(connection: Connection, trace_id: str) -> list[ShadowScore]:
    found = []
    for row in connection.execute(select(judgements).filter_by(trace_id=trace_id, due_at=None)):
        summary = {"verdict": row.verdict, "unscored": row.unscored, "score": row.score}
        judgement = _JUDGEMENT.validate_python(row.judgement or summary)
        found.append(ShadowScore(**vars(judgement), judge=row.judge, version=row.version))
    return found


def calls_today(connection: Connection, judge: str, now: datetime) -> int:
    query = select(days.c.calls).filter_by(judge=judge, day=floor(now, DAY))
    return connection.scalar(query) or 0


def spend(connection: Connection, judge: str, calls: int, budget: int, now: datetime) -> bool:
    """Count calls, unless they would exceed the day's budget. Negative ones are a refund."""
    today = {"judge": judge, "day": floor(now, DAY)}
    spent = connection.scalar(select(days.c.calls).filter_by(**today).with_for_update())
    if calls > 0 and (spent or 0) + calls > budget:
        return False
    statement = insert(days).values(today) if spent is None else update(days).filter_by(**today)
    connection.execute(statement.values(calls=(spent or 0) + calls))
    return True
