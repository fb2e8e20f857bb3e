"""What was rejected lately, and why. Exporters rarely show the reply, so it is kept for a week."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import BigInteger, Column, Connection, Table, delete, func, select

from tidegauge.clock import DAY, HOUR, floor
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Instant, Json, Key, metadata

KEPT = 7 * DAY
SHOWN = 50
CAUSE_LIMIT = 500  # For one code in one hour. Further causes share a row.
_DETAIL_LIMIT = 500
# What differs between items that have the same fault: an id, a quoted value, a number.
_PARTICULARS = re.compile(r"""the id \S+|'[^']*'|"[^"]*"|\b\d[\d:.TZ+-]*\b""")

rejections = Table(
    "rejections",
    metadata,
    Column("hour", Instant, primary_key=True),
    Column("app", Key, primary_key=True),
    Column("kind", Key, primary_key=True),
    # The code, a space, and a digest of the cause. In a column of its own, the digest would change
    # the key, and a replica of the release before could no longer write here.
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


def by_cause(found: Iterable[Rejected]) -> list[Rejected]:
    """One for each cause, with the detail of its last item."""
    merged: dict[tuple[str, str, str], Rejected] = {}
    for each in found:
        key = each.app, each.kind, _cause(each)
        before = merged.get(key)
        merged[key] = replace(each, items=each.items + before.items) if before else each
    return list(merged.values())


def record_rejections(connection: Connection, found: Sequence[Rejected]) -> list[None]:
    c, hours = rejections.c, {floor(each.last_at, HOUR) for each in found}
    known = defaultdict[tuple[datetime, str], set[str]](set)
    stored = select(c.hour, c.code).where(c.hour.in_(hours)).distinct()
    for hour, cause in connection.execute(stored):
        known[hour, _code(cause)].add(cause)
    rows: dict[tuple[datetime, str, str, str], tuple[int, datetime, str]] = {}
    for each in found:
        hour, cause = floor(each.last_at, HOUR), _cause(each)
        if len(causes := known[hour, each.code]) < CAUSE_LIMIT:
            causes.add(cause)
        key = hour, each.app, each.kind, cause if cause in causes else each.code
        rows[key] = each.items + rows.get(key, (0,))[0], each.last_at, each.detail[:_DETAIL_LIMIT]
    upsert_rows(connection, rejections, [(*key, *row) for key, row in rows.items()], _ADD)
    return [None] * len(found)


def recent(
    connection: Connection, app: str | None, now: datetime, limit: int = SHOWN, skip: int = 0
) -> list[Rejected]:
    """The last day's, one for each cause and the latest first, with those of no known app."""
    c = rejections.c
    cause = c.app, c.kind, c.code
    hours = select(
        *cause,
        func.sum(c["items"]).over(partition_by=cause).label("total"),
        c.last_at,
        c.detail,
        func.row_number().over(partition_by=cause, order_by=c.hour.desc()).label("age"),
    ).where(c.hour >= now - DAY - HOUR)
    h = (hours.where(c.app.in_([app, ""])) if app else hours).subquery().c
    latest = select(*h).where(h.age == 1).order_by(h.last_at.desc(), h.app, h.kind, h.code)
    return [
        Rejected(row.app, row.kind, _code(row.code), int(row.total), row.last_at, row.detail)
        for row in connection.execute(latest.limit(limit).offset(skip))
    ]


def forget_old(connection: Connection, now: datetime) -> None:
    connection.execute(delete(rejections).where(rejections.c.hour < now - KEPT))


def _cause(rejected: Rejected) -> str:
    general = _PARTICULARS.sub("", rejected.detail[:_DETAIL_LIMIT]).encode(errors="replace")
    return f"{rejected.code} {hashlib.blake2b(general, digest_size=6).hexdigest()}"


def _code(cause: str) -> str:
    return cause.partition(" ")[0]
