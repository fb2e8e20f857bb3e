"""A judge as people look it up, every judge of the service, and those of one app."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from tidegauge.clock import DAY, Window
from tidegauge.config import Settings
from tidegauge.errors import InputError, NotFoundError
from tidegauge.judges.shadow import external, judgements, sampling, versions
from tidegauge.judges.shadow.agreement import agreement
from tidegauge.judges.shadow.external import external_judges, read_external
from tidegauge.judges.shadow.reading import JudgeReading, read_judge
from tidegauge.judges.shadow.versions import Record, Version
from tidegauge.ledger import catalog
from tidegauge.ledger.measures import SCORES
from tidegauge.ledger.totals import Scope, totals, widen
from tidegauge.traces.trace import PRODUCTION


@dataclass(frozen=True)
class Difference:
    trace_id: str
    human: str
    judge: str


@dataclass(frozen=True)
class JudgeView:
    """`versions` are all that it has had, the current one first. An external judge has none.

    `environments` are those of this app that it has judged, its own first. `fault` says why it
    cannot begin.
    """

    name: str
    reading: JudgeReading
    environments: list[str]
    card: dict[str, Any] = field(default_factory=dict)
    versions: list[str] = field(default_factory=list)
    calls_today: int = 0
    probes: list[Record] = field(default_factory=list)
    disagreements: list[Difference] = field(default_factory=list)
    fault: str | None = None


def judge_readings(connection: Connection, scope: Scope, window: Window) -> list[JudgeReading]:
    """Not of a judge that reads another environment, or that was removed before the window."""
    own = []
    for each in versions.current(connection, scope.app):
        places = sampling.environments(connection, each.judge)
        if not places or scope.environment in places:
            own.append(read_judge(connection, each, scope, window))
    names = external_judges(totals(connection, scope, window, SCORES))
    return [
        *(each for each in own if not each.frame.removed or each.rates["unscored"].denominator),
        *(read_external(connection, scope, window, name) for name in names),
    ]


@dataclass(frozen=True)
class Judges:
    """Each is read over the `length` up to `now`."""

    connection: Connection
    settings: Settings
    now: datetime
    length: timedelta = DAY

    @property
    def window(self) -> Window:
        return widen(Window.trailing(self.length, self.now), self.now)

    def every(self) -> list[JudgeView]:
        """The service's own, then each external one in each place, then those removed."""
        own = [self._own(each, None) for each in versions.current(self.connection)]
        others = [
            self._external(each.judge, Scope(each.app, each.environment), [each.environment])
            for each in external.known(self.connection)
        ]
        return sorted(own + others, key=lambda each: each.reading.frame.removed)

    def look_up(
        self, name: str, version: str | None, environment: str | None, app: str | None
    ) -> JudgeView:
        """By default, in the environment that it judges. Only an external one needs an `app`."""
        if own := versions.search(self.connection, judge=name, version=version or None):
            return self._own(own[0], environment)
        full = external.PREFIX + name.removeprefix(external.PREFIX)
        places = [each for each in external.known(self.connection, app) if each.judge == full]
        if version or not places:
            which = f"{name!r} of that version" if version else repr(name)
            raise NotFoundError(f"no judge {which} has run", "unknown_judge")
        if len(apps := sorted({each.app for each in places})) > 1:
            detail = f"{full} scores several apps; choose one of: {', '.join(apps)}"
            raise InputError(detail, "ambiguous_app")
        names = sorted((each.environment for each in places), key=lambda each: each != PRODUCTION)
        return self._external(full, Scope(apps[0], environment or names[0]), names)

    def _external(self, name: str, scope: Scope, environments: list[str]) -> JudgeView:
        reading = read_external(self.connection, scope, self.window, name)
        return JudgeView(name, reading, environments)

    def _own(self, of: Version, environment: str | None) -> JudgeView:
        db, fault = self.connection, None
        known = [each.version for each in versions.search(db, judge=of.judge)]
        places = sampling.environments(db, of.judge, of.version)
        stated = self.settings.judges.get(of.judge)
        stated = stated if stated and stated.app and of.version == known[0] else None
        if stated or not places:  # It may not have looked there yet.
            try:
                named = stated.environment if stated else None
                places.insert(0, catalog.resolve_environment(db, of.app, named))
            except InputError as error:
                fault = str(error) if stated else None
        scope = Scope(of.app, environment or next(iter(places), PRODUCTION))
        cases = agreement(db, of, scope).cases
        return JudgeView(
            of.judge,
            read_judge(db, of, scope, self.window),
            list(dict.fromkeys(places + sampling.environments(db, of.judge))),
            of.card,
            known,
            judgements.calls_today(db, of.judge, self.now),
            [record for record in versions.on_record(db, of) if record.probes],
            [Difference(key, c.human, c.verdict) for key, c in cases.items() if not c.is_right],
            fault,
        )
