"""An outage: most requests are surely failing. It needs no baseline."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from tidegauge.alerts.alert import Alert, Kind
from tidegauge.alerts.traffic import AppTraffic
from tidegauge.clock import DAY, HOUR, MINUTE, Window
from tidegauge.ledger.measures import PATTERNS, REPEATS
from tidegauge.ledger.rollups import moment_of
from tidegauge.ledger.totals import Measured, Patterns, totals_by
from tidegauge.rates.definitions import rate, total
from tidegauge.stats.rate import Tally
from tidegauge.vocabulary import AlertState, Layer, Status
from tidegauge.wording import in_full, moment

# By rate, the high level that an operator has accepted as this app's usual one.
Accepted = Mapping[str, float]

_FAILED = "failure.end_to_end"
_ERROR = "error"
_WINDOWS = (5 * MINUTE, 15 * MINUTE, HOUR)
_ENOUGH = 10
_MOST = 0.5
_NEARLY_MOST = 0.4
_RETIRED = 7 * DAY


def outage_alert(
    traffic: AppTraffic, firing: Alert | None, accepted: Accepted, *, is_drifting: bool
) -> Alert | None:
    """Where a drift alert already tells of the failures, only errors make it an outage too."""
    window, patterns = _latest(traffic)
    if not patterns:
        return firing and _without_enough_requests(traffic, firing)
    failed, errors = rate(_FAILED, patterns), rate(_ERROR, patterns)
    most_failed, most_errors = _most(accepted.get(_FAILED)), _most(accepted.get(_ERROR))
    if firing and (failed.value or 0) <= most_failed and (errors.value or 0) <= most_errors:
        state = AlertState.RESOLVED if (failed.value or 0) <= _MOST else AlertState.REBASELINED
        return _ended(firing, state, traffic.now)
    is_down = (errors.low or 0) > most_errors
    if not (firing or is_down or ((failed.low or 0) > most_failed and not is_drifting)):
        return None
    alert = firing or Alert(
        kind=Kind.OUTAGE,
        app=traffic.scope.app,
        environment=traffic.scope.environment,
        onset=_onset(traffic, window.start),
        fired_at=traffic.now,
    )
    return _measured(traffic, alert, _ERROR if is_down else _FAILED)


def levels_to_accept(traffic: AppTraffic, since: datetime) -> dict[str, float]:
    """Those of the present rates that would otherwise be an outage."""
    patterns = traffic.patterns(Window(max(since, traffic.now - HOUR), traffic.now + MINUTE))
    levels = {name: rate(name, patterns).value or 0 for name in (_FAILED, _ERROR)}
    return {name: level for name, level in levels.items() if level > _NEARLY_MOST}


def still_accepted(traffic: AppTraffic, accepted: Accepted) -> dict[str, float]:
    """Once an app has surely recovered, its next outage is one again."""
    patterns = traffic.patterns(Window.trailing(HOUR, traffic.now)) if accepted else {}
    return {n: level for n, level in accepted.items() if (rate(n, patterns).high or 1) > level / 2}


def _most(accepted: float | None) -> float:
    """After a level was accepted, most of the requests that still worked must fail too."""
    return accepted + _MOST * (1 - accepted) if accepted else _MOST


def _without_enough_requests(traffic: AppTraffic, firing: Alert) -> Alert:
    """Too little data is not recovery. A thin stream shows it by enough successes in a row."""
    latest = traffic.latest(_ENOUGH)
    failed = [each for each in latest if each.pattern.status(Layer.END_TO_END) is Status.FAIL]
    is_retired = not any(each.time and each.time > traffic.now - _RETIRED for each in latest)
    if is_retired or (len(latest) == _ENOUGH and not failed):
        return _ended(firing, AlertState.RESOLVED, traffic.now)
    return _measured(traffic, firing, firing.rate or _FAILED)


def _ended(firing: Alert, state: AlertState, now: datetime) -> Alert:
    summary = firing.summary.replace("are failing", "were failing")
    return replace(firing, state=state, resolved_at=now, summary=summary)


def _measured(traffic: AppTraffic, alert: Alert, name: str) -> Alert:
    window = Window(alert.onset, Window.trailing(MINUTE, traffic.now).end)
    current = rate(name, traffic.patterns(window))
    return replace(
        alert,
        summary=f"Most requests are failing: {in_full(current)}, since {moment(alert.onset)}",
        rate=name,
        layer=Layer.END_TO_END,
        current=current,
        reasons=traffic.reasons(window, Layer.END_TO_END),
        changes=traffic.changes(alert.onset),
        examples=traffic.examples(window, name, None),
    )


def _latest(traffic: AppTraffic) -> tuple[Window, Patterns]:
    """The shortest window that has enough requests, each user's repeats apart."""
    for length in _WINDOWS:
        window = Window.trailing(length, traffic.now)
        found = Measured(traffic.connection, traffic.scope, window, PATTERNS, REPEATS)
        everything, repeats = found[PATTERNS], found[REPEATS]
        patterns = {p: tally.less(repeats.get(p, Tally())) for p, tally in everything.items()}
        if total(patterns.values()).n >= _ENOUGH:
            return window, patterns
    return window, {}


def _onset(traffic: AppTraffic, onset: datetime) -> datetime:
    """The start of the stretch of the last day in which failures most outweigh the rest."""
    day = Window.trailing(DAY, traffic.now)
    minutes = totals_by(traffic.connection, traffic.scope, day, PATTERNS, "minute", step=MINUTE)
    balance = best = 0
    for (minute,), patterns in sorted(minutes.items(), reverse=True):
        failed = rate(_FAILED, patterns, interval=False)
        balance += 2 * failed.numerator - failed.denominator
        if balance > best:
            best, onset = balance, moment_of(minute)
    return onset
