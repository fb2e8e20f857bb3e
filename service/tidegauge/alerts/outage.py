"""An outage: most requests are surely failing. It needs no baseline."""

from dataclasses import replace
from datetime import datetime

from tidegauge.alerts.alert import Alert, Kind
from tidegauge.alerts.scene import Scene
from tidegauge.clock import HOUR, MINUTE, Window
from tidegauge.rates.definitions import rate, total
from tidegauge.stats.rate import Tally
from tidegauge.traces.rollups import Measure, moment_of
from tidegauge.traces.totals import Totals, totals_by
from tidegauge.vocabulary import AlertState, Layer
from tidegauge.wording import in_full, moment

_FAILED = "failure.end_to_end"
_WINDOWS = (5 * MINUTE, 15 * MINUTE, HOUR)
_ENOUGH = 10
_MOST = 0.5


def outage_alert(scene: Scene, firing: Alert | None, *, is_drifting: bool) -> Alert | None:
    """Where a drift alert already tells of the failures, only errors make it an outage too."""
    window, patterns = _latest(scene)
    failed = rate(_FAILED, patterns)
    if firing and (failed.value or 0) <= _MOST:
        return replace(firing, state=AlertState.RESOLVED, resolved_at=scene.now)
    is_down = (rate("error", patterns).low or 0) > _MOST
    if not (firing or is_down or ((failed.low or 0) > _MOST and not is_drifting)):
        return None
    alert = firing or Alert(
        kind=Kind.OUTAGE,
        app=scene.scope.app,
        environment=scene.scope.environment,
        onset=_onset(scene, window.start),
        fired_at=scene.now,
    )
    name = "error" if is_down else _FAILED
    current = rate(name, scene.totals(window))
    return replace(
        alert,
        summary=f"Most requests are failing: {in_full(current)}, since {moment(alert.onset)}",
        rate=name,
        layer=Layer.END_TO_END,
        current=current,
        reasons=scene.reasons(window, Layer.END_TO_END),
        changes=scene.changes(alert.onset),
        examples=scene.examples(window, name, None),
    )


def _latest(scene: Scene) -> tuple[Window, Totals]:
    """The shortest window that has enough requests, each user's repeats apart."""
    for length in _WINDOWS:
        window = Window.trailing(length, scene.now)
        everything = scene.totals(window)
        repeats = scene.totals(window, Measure.REPEAT) if everything else {}
        patterns = {code: t.less(repeats.get(code, Tally())) for code, t in everything.items()}
        if total(patterns.values()).n >= _ENOUGH:
            return window, patterns
    return window, {}


def _onset(scene: Scene, onset: datetime) -> datetime:
    """The start of the stretch of the last hour in which failures most outweigh the rest."""
    hour = Window.trailing(HOUR, scene.now)
    minutes = totals_by(scene.connection, scene.scope, hour, Measure.PATTERN, "minute", step=MINUTE)
    balance = best = 0
    for (minute,), patterns in sorted(minutes.items(), reverse=True):
        failed = rate(_FAILED, patterns, interval=False)
        balance += 2 * failed.numerator - failed.denominator
        if balance > best:
            best, onset = balance, moment_of(minute)
    return onset
