"""What is asked for, and the frame that every answer carries."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from tidegauge.clock import HOUR, Window
from tidegauge.config.section import Duration
from tidegauge.ledger.catalog import resolve_environment
from tidegauge.ledger.totals import Scope, widen
from tidegauge.stats.rate import Rate
from tidegauge.traces.fields import Time
from tidegauge.vocabulary import FrameKind

GATE_ELIGIBLE = (FrameKind.TRAFFIC, FrameKind.SUITE, FrameKind.REVISIT)


class Filters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    environment: str | None = Field(None, description="Default: the only one, else production")
    version: str | None = None
    segment: str | None = None
    window: Duration | None = Field(None, description="Up to `end`, or the current minute's end")
    start: Time | None = None
    end: Time | None = None
    suite: str | None = Field(None, description="Default: the app's only suite")
    run: str | None = Field(None, description="Default: the version's latest run")


class RateQuery(Filters):
    app: str = Field(min_length=1)
    frame: FrameKind = FrameKind.TRAFFIC
    judge: str | None = Field(None, description="Default: the app's only judge")
    judge_version: str | None = Field(None, description="Default: the judge's current one")
    plan: str | None = Field(None, description="Its latest revisit. Default: the app's only plan")
    revisit: str | None = None

    def scope(self, connection: Connection) -> Scope:
        suites = self.frame is FrameKind.SUITE
        environment = resolve_environment(connection, self.app, self.environment, suites=suites)
        return Scope(self.app, environment, self.version, self.segment)

    def period(self, now: datetime) -> Window:
        """The window that will really be used; by default the last hour."""
        return widen(Window.of(self.start, self.end, self.window or HOUR, now), now)


@dataclass(frozen=True, kw_only=True)
class Frame:
    """Which requests a rate describes, how they were chosen, and whether it may gate a release."""

    kind: FrameKind
    population: str
    selection: str
    app: str
    environment: str
    version: str | None = None
    segment: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    gate_eligible: bool = False  # Follows from `kind`, whatever is passed.

    def __post_init__(self) -> None:
        object.__setattr__(self, "gate_eligible", self.kind in GATE_ELIGIBLE)


@dataclass(frozen=True)
class Reading:
    frame: Frame
    rates: dict[str, Rate]
