"""What was rejected lately, and why. Exporters rarely show the reply, so it is kept for a week."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import BigInteger, Column, Connection, Table, delete, select

from tidegauge.clock import DAY, HOUR, floor
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Instant, Json, Key, metadata

KEPT = 7 * DAY
_SHOWN = 50

rejections = Table(
    "rejections",
    metadata,
    Column("hour", Instant, primary_key=True),
    Column("app", Key, primary_key=True),
    Column("kind", Key, primary_key=True),
    Column("code", Key, primary_key=True),
    Column("items", BigInteger, nullable=False),
    Column("last_at", Instant, nullable=False),
    Column("detail", Json, nullable=False),
)
_ADD = (
    "items = rejections.items + excluded.items,"
    " last_at = excluded.last_at, detail = excluded.detail"
)


@dataclass(frozen=True)
class Rejected:
    """Items of one kind that were rejected for one cause. `app` is empty where it is unknown."""

    app: str
    kind: str
    code: str
    items: int
    last_at: datetime
    detail: str


def record_rejections(connection: Connection, found: Sequence[Rejected]) -> list[None]:
    rows: dict[tuple[datetime, str, str, str], tuple[int, datetime, str]] = {}
    for each in found:
        key = floor(each.last_at, HOUR), each.app, each.kind, each.code
        rows[key] = each.items + rows.get(key, (0,))[0], each.last_at, each.detail[:500]
    upsert_rows(connection, rejections, [(*key, *row) for key, row in rows.items()], _ADD)
    return [None] * len(found)


def recent(connection: Connection, app: str | None, now: datetime) -> list[Rejected]:
    """The last day's, by the hour and the latest first, with those of no known app."""
    c = rejections.c
    query = select(c.app, c.kind, c.code, c["items"], c.last_at, c.detail).where(
        c.hour >= now - DAY - HOUR
    )
    query = query.where(c.app.in_([app, ""])) if app else query
    return [
        Rejected(*row) for row in connection.execute(query.order_by(c.last_at.desc()).limit(_SHOWN))
    ]


def forget_old(connection: Connection, now: datetime) -> None:
    connection.execute(delete(rejections).where(rejections.c.hour < now - KEPT))
