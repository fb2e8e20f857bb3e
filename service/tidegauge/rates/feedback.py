"""The feedback frame: the requests whose users chose to rate them. It has bounds, not intervals."""

from dataclasses import asdict, dataclass, replace

from sqlalchemy import Connection, func, select

from tidegauge.clock import Window
from tidegauge.ledger.measures import PATTERNS, RATINGS
from tidegauge.ledger.rows import IS_AWAITED, entries
from tidegauge.ledger.totals import Patterns, Scope, Totals, totals
from tidegauge.rates.definitions import total
from tidegauge.rates.frame import Frame, Reading
from tidegauge.stats.rate import Rate, Tally, weighted_rate, worst_case
from tidegauge.vocabulary import FrameKind

SELECTION = "self_selected"


@dataclass(frozen=True, kw_only=True)
class FeedbackFrame(Frame):
    unmatched: int  # Ratings since `start` whose trace has not arrived, so of any app.


@dataclass(frozen=True)
class FeedbackReading(Reading):
    frame: FeedbackFrame


def read_feedback_rates(connection: Connection, scope: Scope, window: Window) -> FeedbackReading:
    waiting = select(func.count()).where(IS_AWAITED, entries.c.rated_at >= window.start)
    frame = FeedbackFrame(
        kind=FrameKind.FEEDBACK,
        population="Requests in the window whose users chose to rate them",
        selection=SELECTION,
        **asdict(scope),
        **asdict(window),
        unmatched=connection.scalar(waiting) or 0,
    )
    patterns = totals(connection, scope, window, PATTERNS)
    ratings = totals(connection, scope, window, RATINGS)
    return FeedbackReading(frame, feedback_rates(patterns, ratings))


def feedback_rates(patterns: Patterns, ratings: Totals[bool]) -> dict[str, Rate]:
    satisfied, unsatisfied = ratings.get(True, Tally()), ratings.get(False, Tally())
    rated = satisfied.plus(unsatisfied)
    silent = total(patterns.values()).less(rated)
    return {
        "satisfaction": replace(
            weighted_rate(satisfied, unsatisfied, interval=False),
            worst_case=worst_case(satisfied, unsatisfied, silent),
        ),
        "response": weighted_rate(rated, silent, interval=False),
    }
