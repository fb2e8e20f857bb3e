"""A revisit's frozen frame and its drawn items, and their tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Boolean, Column, Connection, Double, Index, Integer, Table, Text, select

from tidegauge.clock import Window
from tidegauge.errors import NotFoundError
from tidegauge.ledger import codes
from tidegauge.ledger.totals import Scope
from tidegauge.store.bulk import insert_rows
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.store.stamps import Subject, Topic, renew
from tidegauge.traces.assessment import Pattern

ERASED = "\x7ferased-"  # No trace's id can hold a control character.


@dataclass(frozen=True)
class Stratum:
    name: str
    size: int
    drawn: int


@dataclass(frozen=True, kw_only=True)
class Revisit:
    """Nothing of it changes once it is drawn."""

    id: str
    plan: str
    app: str
    environment: str
    version: str | None
    segment: str | None
    start: datetime
    end: datetime
    population_size: int
    stratify_by: list[str]
    strata: list[Stratum]
    seed: int
    respondent: Literal["reviewer", "user"]
    question: str
    collection: str
    drawn_at: datetime
    deadline: datetime
    notes: list[str]

    @property
    def scope(self) -> Scope:
        return Scope(self.app, self.environment, self.version, self.segment)

    @property
    def window(self) -> Window:
        return Window(self.start, self.end)

    @property
    def sizes(self) -> dict[str, int]:
        return {stratum.name: stratum.size for stratum in self.strata}

    def age(self, now: datetime) -> timedelta:
        """Of the requests, not of the draw: drawing today from last year makes nothing fresh."""
        return now - min(self.end, self.drawn_at)


class Item(NamedTuple):
    """Numbered in random order. An erased item keeps its place, under the id of no trace."""

    trace_id: str
    revisit: str
    number: int
    stratum: str
    probability: float
    sample_rate: float  # The sender's, times that of a judge from whose sample it was drawn.
    version: str
    segment: str
    pattern: Pattern  # What the automatic checks had made of it.
    twice: bool  # It goes to two reviewers.

    @property
    def is_erased(self) -> bool:
        return self.trace_id.startswith(ERASED)


_REVISIT = TypeAdapter(Revisit)

revisits = Table(
    "revisits",
    metadata,
    Column("id", Key, primary_key=True),
    Column("plan", Key, nullable=False),
    Column("app", Key, nullable=False),
    Column("environment", Key, nullable=False),
    Column("drawn_at", Instant, nullable=False),
    Column("secret", Text, nullable=False),  # Signs its respondents' links.
    Column("revisit", Json, nullable=False),
    Index("revisits_by_app", "app", "drawn_at"),
)
items = Table(
    "revisit_items",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("revisit", Key, primary_key=True, index=True),
    Column("number", Integer, nullable=False),
    Column("stratum", Key, nullable=False),
    Column("probability", Double, nullable=False),
    Column("sample_rate", Double, nullable=False),
    Column("version", Key, nullable=False),
    Column("segment", Key, nullable=False),
    Column("code", Key, nullable=False),
    Column("twice", Boolean, nullable=False),
)


def store(connection: Connection, revisit: Revisit, drawn: list[Item], secret: str) -> None:
    names = revisit.id, revisit.plan, revisit.app, revisit.environment
    frozen = _REVISIT.dump_python(revisit, mode="json")
    insert_rows(connection, revisits, [(*names, revisit.drawn_at, secret, frozen)])
    rows = [(*item[:-2], codes.encode(item.pattern), item.twice) for item in drawn]
    insert_rows(connection, items, rows)
    renew(connection, [Subject(Topic.LABELS, revisit.app)])


def note_drawn_changed(connection: Connection, trace_ids: Sequence[str]) -> None:
    """The traces were judged or removed, which matters to the revisits that drew any of them."""
    drew = items.c.revisit == revisits.c.id, items.c.trace_id.in_(trace_ids)
    apps = connection.scalars(select(revisits.c.app).where(*drew).distinct()).all()
    renew(connection, (Subject(Topic.LABELS, app) for app in apps))


def search(
    connection: Connection, limit: int | None = None, **columns: str | None
) -> list[Revisit]:
    """The latest first. A column given as None is any."""
    wanted = {name: value for name, value in columns.items() if value is not None}
    order = revisits.c.drawn_at.desc(), revisits.c.id
    query = select(revisits.c.revisit).filter_by(**wanted).order_by(*order).limit(limit)
    return [_REVISIT.validate_python(each) for each in connection.scalars(query).all()]


def find(connection: Connection, revisit_id: str) -> Revisit:
    if found := search(connection, id=revisit_id):
        return found[0]
    raise NotFoundError(f"no revisit has the id {revisit_id!r}", "revisit_not_found")


def latest(connection: Connection, scope: Scope) -> list[Revisit]:
    """The latest revisit of each of an app's plans."""
    where = {"app": scope.app, "environment": scope.environment}
    plans = sorted(connection.scalars(select(revisits.c.plan).filter_by(**where).distinct()))
    return [search(connection, 1, plan=plan, **where)[0] for plan in plans]


def items_of(connection: Connection, revisit_id: str, *, lock: bool = False) -> list[Item]:
    query = select(items).where(items.c.revisit == revisit_id).order_by(items.c.number)
    rows = connection.execute(query.with_for_update() if lock else query)
    return [Item(*row)._replace(pattern=codes.decode(row.code)) for row in rows]
