"""A silence: an app should by now have sent traces, going by the same hours of earlier days."""

from dataclasses import replace
from datetime import datetime
from statistics import median

from tidegauge.alerts.alert import Alert, Kind
from tidegauge.alerts.traffic import AppTraffic
from tidegauge.clock import DAY, HOUR, MINUTE, SECOND, Window, floor
from tidegauge.rates.definitions import total
from tidegauge.vocabulary import AlertState
from tidegauge.wording import amount, moment

_SHORTEST = 10 * MINUTE
_BETWEEN_BATCHES = 12 * SECOND  # While history is arriving, its end is no silence.
RETIRED = 7 * DAY
_MISSED = 20  # By chance alone, none in place of twenty happens twice in a billion.
_WEEK = 7


def silence_alert(
    traffic: AppTraffic, firing: Alert | None, seen: Window, noticed_at: datetime
) -> Alert | None:
    """`seen` is from the app's first request to its last, which first showed at `noticed_at`."""
    quiet = traffic.now - seen.end
    if firing:
        is_over = quiet < _SHORTEST or quiet > RETIRED
        ended = replace(firing, state=AlertState.RESOLVED, resolved_at=traffic.now)
        return ended if is_over else firing
    if not _SHORTEST <= quiet <= RETIRED or traffic.now - noticed_at < _BETWEEN_BATCHES:
        return None
    last_hour = Window.trailing(HOUR, seen.end)
    sent = total(traffic.patterns(last_hour).values())
    missed = _expected(traffic, seen) * sent.n / sent.w if sent.n else 0
    if missed < _MISSED:
        return None
    return Alert(
        kind=Kind.SILENCE,
        app=traffic.scope.app,
        environment=traffic.scope.environment,
        onset=seen.end,
        fired_at=traffic.now,
        summary=f"No trace since {moment(seen.end)}; at least {amount(missed)} were to be expected",
        examples=traffic.examples(last_hour, None, None)[:1],
    )


def turning_points(seen: Window, noticed_at: datetime) -> tuple[datetime, ...]:
    """When time alone may begin or end a silence, other than at the start of a minute."""
    return seen.end + _SHORTEST, seen.end + RETIRED, noticed_at + _BETWEEN_BATCHES


def _expected(traffic: AppTraffic, seen: Window) -> float:
    """A cautious count of the requests that the silence would usually hold."""
    start, now = floor(seen.end, MINUTE) + MINUTE, floor(traffic.now, MINUTE)
    length = now - start

    def days_ago(days: int) -> float:
        # Traffic must be usual after this hour too, or the evening has only come early.
        then = now - days * DAY
        stretches = Window(then - length, then), Window(then, then + min(length, DAY))
        return min(map(traffic.requests, stretches))

    days = min((start - seen.start) // DAY, _WEEK)
    if days == _WEEK:
        return min(days_ago(_WEEK), median(map(days_ago, range(1, _WEEK + 1))))
    # A new app has shown no night yet, so it must have stopped short from a steady stream.
    quarters = (Window.trailing(HOUR / 4, seen.end - each * HOUR / 4) for each in range(2))
    steady = min(map(traffic.requests, quarters)) * min(length, HOUR) / (HOUR / 4)
    known = [each for each in range(1, days + 1) if each * DAY > length]
    return min(map(days_ago, known), default=steady)
