"""Answering a query for rates from the frame that it names."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from tidegauge.clock import Window, spell_duration
from tidegauge.errors import InputError
from tidegauge.judges.shadow import versions
from tidegauge.judges.shadow.external import PREFIX, external_judges, external_rates, read_external
from tidegauge.judges.shadow.reading import (
    JudgeFrame,
    JudgeReading,
    Sampled,
    judge_rates,
    read_judge,
    sampled,
)
from tidegauge.judges.shadow.versions import Version
from tidegauge.ledger.measures import PATTERNS, RATINGS, SCORES
from tidegauge.ledger.totals import Scope, totals
from tidegauge.rates.definitions import all_rates
from tidegauge.rates.feedback import (
    FeedbackFrame,
    FeedbackReading,
    feedback_rates,
    read_feedback_rates,
)
from tidegauge.rates.frame import RateQuery
from tidegauge.rates.series import Point, align, points
from tidegauge.rates.suite import SuiteReading, read_suite
from tidegauge.rates.traffic import TrafficFrame, TrafficReading, read_traffic
from tidegauge.revisits.reading import RevisitReading, read_revisit
from tidegauge.vocabulary import FrameKind

AnyReading = TrafficReading | SuiteReading | RevisitReading | FeedbackReading | JudgeReading


@dataclass(frozen=True)
class Series:
    frame: TrafficFrame | FeedbackFrame | JudgeFrame
    step: str
    points: list[Point]


def read(connection: Connection, query: RateQuery, now: datetime) -> AnyReading:
    if query.frame is FrameKind.REVISIT:  # A revisit has a scope and a window of its own.
        return read_revisit(connection, query)
    scope, window = query.scope(connection), query.period(now)
    match query.frame:
        case FrameKind.TRAFFIC:
            return read_traffic(connection, scope, window)
        case FrameKind.SUITE:
            return read_suite(connection, scope, query.suite, query.run)
        case FrameKind.FEEDBACK:
            return read_feedback_rates(connection, scope, window)
        case _:
            judge = _judge(connection, query, scope, window)
            if isinstance(judge, Version):
                return read_judge(connection, judge, scope, window)
            return read_external(connection, scope, window, judge)


def read_series(
    connection: Connection, query: RateQuery, step: timedelta | None, now: datetime
) -> Series:
    window, step = align(query.period(now), step, now)
    whole = read(
        connection, query.model_copy(update={"start": window.start, "end": window.end}), now
    )
    over_time = partial(points, connection, query.scope(connection), window, step)
    match whole:
        case TrafficReading():
            found = over_time([PATTERNS], all_rates)
        case FeedbackReading():
            found = over_time([PATTERNS, RATINGS], feedback_rates)
        case JudgeReading(frame=JudgeFrame(judge=name, judge_version=str(version))):
            [of] = versions.search(connection, judge=name, version=version)
            found = _judge_points(
                sampled(connection, of, query.scope(connection), window), window, step
            )
        case JudgeReading():
            found = over_time([SCORES], partial(external_rates, whole.frame.judge or ""))
        case _:
            raise InputError(f"the {query.frame} frame is not a time series", "invalid_frame")
    return Series(whole.frame, spell_duration(step), found)


def _judge_points(sample: list[Sampled], window: Window, step: timedelta) -> list[Point]:
    steps: list[list[Sampled]] = [[] for _ in range(window.length // step)]
    for each in sample:
        steps[(each.time - window.start) // step].append(each)
    starts = (window.start + index * step for index in range(len(steps)))
    return [Point(at, at + step, judge_rates(each)) for at, each in zip(starts, steps, strict=True)]


def _judge(
    connection: Connection, query: RateQuery, scope: Scope, window: Window
) -> Version | str | None:
    """One of the service's own judges, or the name under which a sender filed scores."""
    name = query.judge
    if name is None:
        names = [each.judge for each in versions.current(connection, scope.app)]
        names = [each for each in names if not versions.is_removed(connection, each)] or names
        names += external_judges(totals(connection, scope, window, SCORES))
        if len(names) > 1:
            raise InputError(f"choose a judge, one of: {', '.join(names)}", "ambiguous_judge")
        if not names:
            return None
        [name] = names
    own = versions.search(connection, judge=name, app=scope.app, version=query.judge_version)
    return own[0] if own else PREFIX + name.removeprefix(PREFIX)
