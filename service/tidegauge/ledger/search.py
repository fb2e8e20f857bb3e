"""Finding entries: by id, or by filter and text, newest first and a page at a time."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, and_, case, false, func, or_, select, true

from tidegauge.clock import Window
from tidegauge.config.checks import reason_named
from tidegauge.config.section import Duration
from tidegauge.errors import InputError, NotFoundError
from tidegauge.files.times import parse_time
from tidegauge.ledger.codes import having
from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.measures import FAILURES, PATTERNS, Failure, Spelled, spell_failures
from tidegauge.ledger.rows import HAS_FAILED, entries, entry_of
from tidegauge.ledger.spellings import as_stored
from tidegauge.ledger.text_search import found_by
from tidegauge.store.bulk import chunks
from tidegauge.traces.fields import Count, Dollars, Milliseconds, Time
from tidegauge.vocabulary import Layer, Outcome, Reason, Sign, Status

_BY_NAME = ("app", "environment", "version", "segment", "user", "session", "suite", "run", "case")
_COUNTED = 50_000
_Named = Annotated[Reason, BeforeValidator(reason_named, json_schema_input_type=str)]


class TraceFilter(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    q: str | None = Field(
        None,
        max_length=1000,
        description='Words or "a phrase" of the user, the answer, an error or a comment; or an id',
    )
    app: str | None = None
    environment: str | None = None
    version: str | None = None
    segment: str | None = None
    user: str | None = None
    session: str | None = None
    suite: str | None = Field(None, description="Empty for live traffic only")
    run: str | None = None
    case: str | None = None
    outcome: Outcome | None = None
    first_failure: Layer | None = None
    layer: Layer | None = Field(None, description="Traces in which this layer has `status`")
    status: Status = Status.FAIL
    reason: _Named | None = Field(
        None, description="Failed for this reason or own check, in `layer` if given"
    )
    sign: Sign | None = Field(None, description="Traces that show this sign")
    empty_retrieval: bool | None = None
    satisfied: bool | None = Field(None, description="By the latest rating")
    slower_than_ms: Milliseconds | None = None
    dearer_than: Dollars | None = Field(None, description="Cost more than so many US dollars")
    more_tokens_than: Count | None = None
    window: Duration | None = None
    start: Time | None = None
    end: Time | None = None

    def conditions(self, now: datetime) -> Iterator[ColumnElement[bool]]:
        """All but that of `q`, which takes a query of its own."""
        c = entries.c
        yield c.state == State.ASSESSED
        for name in (*_BY_NAME, "satisfied"):
            if (value := getattr(self, name)) is not None:
                # SQLite, which keeps no statistics, may take an app's index for a user's.
                is_too_wide = name == "app" and bool(self.user or self.session)
                yield (c[name] + "" if is_too_wide else c[name]) == value
        properties = {"outcome", "first_failure", "layer", "status", "empty_retrieval", "sign"}
        wanted = self.model_dump(include=properties)
        if self.reason and self.reason.is_sign:  # It shows whatever the status of its layer.
            wanted |= {"sign": Sign[self.reason.name], "layer": None}
        yield from (func.substr(c.code, at + 1, 1).in_(letters) for at, letters in having(**wanted))
        if self.reason and not self.reason.is_sign:
            failures = (Failure(each, self.reason) for each in Layer if self.layer in (None, each))
            yield and_(HAS_FAILED)
            yield or_(*(c.causes.contains(spell_failures([f]), autoescape=True) for f in failures))
        tokens = func.coalesce(c.input_tokens, 0) + func.coalesce(c.output_tokens, 0)
        floors = (
            (c.latency_ms, self.slower_than_ms),
            (c.cost, self.dearer_than),
            (tokens, self.more_tokens_than),
        )
        yield from (amount > floor for amount, floor in floors if floor is not None)
        if self.start:
            yield c.time >= self.start
        elif self.window:
            trailing = Window.trailing(self.window, now).start
            yield c.time >= (self.end - self.window if self.end else trailing)
        if self.end:
            yield c.time < self.end


@dataclass(frozen=True)
class Total:
    """Where it is not exact, there are at least so many."""

    count: int
    is_exact: bool


def find(connection: Connection, trace_id: str) -> Entry:
    if found := find_all(connection, [as_stored(connection, [trace_id])[trace_id]]):
        return found[0]
    raise NotFoundError(f"no trace has the id {trace_id!r}", "trace_not_found")


def find_all(connection: Connection, trace_ids: Sequence[str]) -> list[Entry]:
    """Those of the traces that are stored and assessed."""
    queries = (select(entries).where(entries.c.id.in_(chunk)) for chunk in chunks(trace_ids))
    rows = (row for query in queries for row in connection.execute(query).all())
    return [entry_of(row) for row in rows if row.state == State.ASSESSED]


def page(
    connection: Connection,
    wanted: TraceFilter,
    now: datetime,
    limit: int = 50,
    cursor: str | None = None,
) -> tuple[list[Entry], str | None]:
    """Up to `limit` entries after the cursor, and the cursor of the next page if there is one."""
    c = entries.c
    query = select(entries).where(*_conditions(connection, wanted, now))
    if cursor:
        time, trace_id = _read_cursor(cursor)
        query = query.where(c.time <= time, or_(c.time < time, c.id < trace_id))
    rows = connection.execute(query.order_by(c.time.desc(), c.id.desc()).limit(limit + 1)).all()
    found = [entry_of(row) for row in rows[:limit]]
    if len(rows) <= limit:
        return found, None
    last = rows[limit - 1]
    return found, base64.urlsafe_b64encode(f"{last.time.isoformat()} {last.id}".encode()).decode()


def count(connection: Connection, wanted: TraceFilter, now: datetime) -> Total:
    """Counting stops at the newest 50,000 traces that it would have to read."""
    narrow, common = _conditions(connection, wanted, now)
    read = select(case((common, 1), else_=0).label("n")).select_from(entries).where(narrow)
    newest = read.order_by(entries.c.time.desc()).limit(_COUNTED).subquery()
    seen, matched = connection.execute(select(func.count(), func.sum(newest.c.n))).one()
    return Total(matched or 0, seen < _COUNTED)


def count_first_failures(
    connection: Connection, among: TraceFilter, now: datetime
) -> Counter[Failure]:
    """The requests that failed for each reason, in the layer that they failed first."""
    c = entries.c
    query = select(c.code, c.causes, func.count()).where(*among.conditions(now), HAS_FAILED)
    counts: Counter[Failure] = Counter()
    for code, causes, n in connection.execute(query.group_by(c.code, c.causes)):
        failures = map(FAILURES.decode, Spelled(code, causes, "").failure_keys)
        first = PATTERNS.decode(code).first_failure
        counts.update({failure: n for failure in failures if failure.layer is first})
    return counts


def _conditions(
    connection: Connection, wanted: TraceFilter, now: datetime
) -> tuple[ColumnElement[bool], ColumnElement[bool]]:
    """Which traces to read, and which of those have the words, if very many do."""
    filters = and_(*wanted.conditions(now))
    if not (wanted.q and wanted.q.strip()):
        return filters, true()
    found = found_by(connection, wanted.q)
    if found.is_few:  # As an argument, the filters offer the planner no index to prefer.
        return found.condition & func.coalesce(filters, false()), true()
    return filters, found.condition


def _read_cursor(cursor: str) -> tuple[datetime, str]:
    try:
        time, trace_id = base64.urlsafe_b64decode(cursor).decode().split(" ", 1)
        return parse_time(time), trace_id.replace("\0", "")
    except ValueError as error:
        raise InputError("cursor: use the `next` of an earlier page", "invalid_cursor") from error
