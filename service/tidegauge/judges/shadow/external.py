"""Scores that other people's models gave. How they chose what to score is unknown: no interval."""

from dataclasses import asdict
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from tidegauge.clock import Window
from tidegauge.judges.shadow.reading import JudgeFrame, JudgeReading
from tidegauge.ledger.catalog import releases
from tidegauge.ledger.measures import SCORES, Score
from tidegauge.ledger.rollups import GRAINS, moment_of, rollups
from tidegauge.ledger.totals import Scope, Totals, totals
from tidegauge.stats.rate import Rate, Tally, weighted_rate
from tidegauge.vocabulary import FrameKind

PREFIX = "external:"
SELECTION = "unknown"


class External(NamedTuple):
    """`last_day` began the last day with a request that it scored."""

    judge: str
    app: str
    environment: str
    last_day: datetime


def known(connection: Connection, app: str | None = None) -> list[External]:
    """Every external judge that has scored live traffic, in each place where it has."""
    c, streams = rollups.c, select(releases.c.app, releases.c.environment).distinct()
    query = select(c["key"], func.max(c.minute)).where(c.n > 0).group_by(c["key"])
    days = query.filter_by(measure=SCORES.name, grain=GRAINS[-1])
    found = []
    for place in connection.execute(streams.filter_by(app=app) if app else streams).all():
        scored = connection.execute(days.filter_by(**place._asdict()).order_by(func.max(c.minute)))
        last = {SCORES.decode(key).name: moment_of(minute) for key, minute in scored}
        found += [
            External(PREFIX + name, place.app, place.environment, day) for name, day in last.items()
        ]
    return sorted(found)


def read_external(
    connection: Connection, scope: Scope, window: Window, judge: str | None
) -> JudgeReading:
    frame = JudgeFrame(
        kind=FrameKind.JUDGE,
        population="Requests in the window that the sender had a model score",
        selection=SELECTION,
        **asdict(scope),
        **asdict(window),
        judge=judge,
    )
    scores = totals(connection, scope, window, SCORES)
    return JudgeReading(frame, external_rates(judge or "", scores))


def external_judges(scores: Totals[Score]) -> list[str]:
    return sorted({PREFIX + score.name for score in scores})


def external_rates(judge: str, scores: Totals[Score]) -> dict[str, Rate]:
    name = judge.removeprefix(PREFIX)
    passed, failed = (scores.get(Score(name, verdict), Tally()) for verdict in (True, False))
    return {
        "pass": weighted_rate(passed, failed, interval=False),
        "unscored": Rate(0, 0),  # Senders do not tell us of the attempts that gave no score.
    }
