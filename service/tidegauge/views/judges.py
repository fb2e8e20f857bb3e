"""A judge as people look it up, and the readings of every judge that an app has."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from tidegauge.clock import DAY, Window
from tidegauge.errors import NotFoundError
from tidegauge.judges.shadow import judgements, versions
from tidegauge.judges.shadow.agreement import agreement
from tidegauge.judges.shadow.external import external_judges, read_external
from tidegauge.judges.shadow.reading import JudgeReading, read_judge
from tidegauge.judges.shadow.versions import Record
from tidegauge.ledger.catalog import resolve_environment
from tidegauge.ledger.measures import SCORES
from tidegauge.ledger.totals import Scope, totals


@dataclass(frozen=True)
class Difference:
    trace_id: str
    human: str
    judge: str


@dataclass(frozen=True)
class JudgeView:
    """`reading` is of the last day. `versions` are all that it has had, the current one first."""

    name: str
    card: dict[str, Any]
    versions: list[str]
    calls_today: int
    reading: JudgeReading
    probes: list[Record]
    disagreements: list[Difference]


def judge_readings(connection: Connection, scope: Scope, window: Window) -> list[JudgeReading]:
    own = [
        read_judge(connection, v, scope, window) for v in versions.current(connection, scope.app)
    ]
    names = external_judges(totals(connection, scope, window, SCORES))
    return own + [read_external(connection, scope, window, name) for name in names]


def look_up_judge(
    connection: Connection, name: str, version: str | None, environment: str | None, now: datetime
) -> JudgeView:
    known = versions.search(connection, judge=name)
    of = next((each for each in known if version in (None, each.version)), None)
    if of is None:
        raise NotFoundError(f"no judge {name!r} of that version has run", "unknown_judge")
    scope = Scope(of.app, resolve_environment(connection, of.app, environment))
    cases = agreement(connection, of, scope).cases
    return JudgeView(
        name,
        of.card,
        [each.version for each in known],
        judgements.calls_today(connection, name, now),
        read_judge(connection, of, scope, Window.trailing(DAY, now)),
        [record for record in versions.on_record(connection, of) if record.probes],
        [
            Difference(key, case.human, case.verdict)
            for key, case in cases.items()
            if not case.is_right
        ],
    )
