"""Scores that other people's models gave. How they chose what to score is unknown: no interval."""

from dataclasses import asdict

from sqlalchemy import Connection

from tidegauge.clock import Window
from tidegauge.judges.shadow.reading import JudgeFrame, JudgeReading
from tidegauge.ledger.measures import SCORES, Score
from tidegauge.ledger.totals import Scope, Totals, totals
from tidegauge.stats.rate import Rate, Tally, weighted_rate
from tidegauge.vocabulary import FrameKind

PREFIX = "external:"
SELECTION = "unknown"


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
