"""An alert as people and receivers see it, and its table."""

from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter

from pydantic import TypeAdapter
from sqlalchemy import Column, Connection, Index, Table, select

from tidegauge.drift.series import Direction
from tidegauge.errors import NotFoundError
from tidegauge.ledger.totals import Scope
from tidegauge.rates.traffic import Cause
from tidegauge.stats.rate import Rate
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.gathered import Gathered
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.traces.trace import new_id
from tidegauge.vocabulary import AlertState, Layer, Word

EXAMPLES = 5


class Kind(Word):
    DRIFT = "drift"
    INVARIANT = "invariant"
    OUTAGE = "outage"
    SILENCE = "silence"


@dataclass(frozen=True)
class Focus:
    """A segment or version that has `share` of the excess events, and its current rate."""

    name: str
    share: float
    current: Rate


@dataclass(frozen=True)
class Change:
    """`what` is `version`, `model`, `tools` or `prompt`."""

    what: str
    before: str | None
    after: str


@dataclass(frozen=True)
class Excess:
    """Of `slow` or `costly`: the limit, and what each request now takes more in the alert's layer.

    `unit` is `seconds`, `dollars` or `tokens`. `name` is the model or tool with most of it.
    """

    unit: str
    over: float
    added: float | None = None
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Alert:
    id: str = field(default_factory=new_id)
    kind: Kind
    app: str
    environment: str
    state: AlertState = AlertState.FIRING
    summary: str = ""
    rate: str | None = None
    direction: Direction | None = None
    layer: Layer | None = None
    owner: str | None = None
    onset: datetime
    fired_at: datetime
    resolved_at: datetime | None = None
    baseline: Rate | None = None
    current: Rate | None = None
    excess: Excess | None = None
    consequences: list[str] = field(default_factory=list)
    reasons: list[Cause] = field(default_factory=list)
    segment: Focus | None = None
    version: Focus | None = None
    changes: list[Change] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    link: str = ""
    labels: dict[str, str] = field(default_factory=dict)  # For routing. Fixed when it fires.
    series: dict[str, datetime] = field(default_factory=dict)  # When each of a drift's fired.
    last_breach_at: datetime | None = None  # When an invariant's latest breach was noticed.

    @property
    def is_firing(self) -> bool:
        return self.state is AlertState.FIRING


ALERT = TypeAdapter(Alert)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Key, primary_key=True),
    Column("app", Key, nullable=False),
    Column("environment", Key, nullable=False),
    Column("kind", Key, nullable=False),
    Column("state", Key, nullable=False),
    Column("fired_at", Instant, nullable=False),
    Column("alert", Json, nullable=False),
    Index("alerts_by_state", "state", "fired_at"),
)
_FIRING = Gathered(select(alerts.c.fired_at, alerts.c.alert).filter_by(state=AlertState.FIRING))


def save(connection: Connection, alert: Alert) -> None:
    columns = alert.id, alert.app, alert.environment, alert.kind, alert.state, alert.fired_at
    upsert_rows(connection, alerts, [(*columns, ALERT.dump_python(alert, mode="json"))])


def find(connection: Connection, alert_id: str) -> Alert:
    if found := search(connection, id=alert_id):
        return found[0]
    raise NotFoundError(f"no alert has the id {alert_id!r}", "alert_not_found")


def search(
    connection: Connection, limit: int | None = None, *, lock: bool = False, **columns: str | None
) -> list[Alert]:
    """Those that are firing first, then the latest first. A column given as None is any."""
    wanted = {name: value for name, value in columns.items() if value is not None}
    order = alerts.c.state != AlertState.FIRING, alerts.c.fired_at.desc(), alerts.c.id
    query = select(alerts.c.alert).filter_by(**wanted).order_by(*order).limit(limit)
    found = connection.scalars(query.with_for_update() if lock else query)
    return [ALERT.validate_python(each) for each in found]


def firing_by_scope(connection: Connection) -> dict[Scope, list[Alert]]:
    """Of every app that has any, the latest first."""
    found: dict[Scope, list[Alert]] = {}
    for _, alert in sorted(_FIRING.rows(connection), key=itemgetter(0), reverse=True):
        each = ALERT.validate_python(alert)
        found.setdefault(Scope(each.app, each.environment), []).append(each)
    return found
