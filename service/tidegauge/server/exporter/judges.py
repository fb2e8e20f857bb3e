"""The gauges of the judge frame. No rule is to read them."""

from datetime import datetime

from sqlalchemy import Connection

from tidegauge.clock import DAY, Window
from tidegauge.judges.calibration import VerdictCalibration
from tidegauge.judges.shadow import external, outages, reading, versions
from tidegauge.judges.shadow.agreement import calibrations
from tidegauge.judges.shadow.versions import Version
from tidegauge.ledger.measures import SCORES
from tidegauge.ledger.totals import Scope, totals
from tidegauge.server.exporter.frames import NAME_LIMIT, WINDOWS, describe_frame, labels_of
from tidegauge.server.exporter.gauges import Gauges
from tidegauge.vocabulary import FrameKind


def judge_gauges(
    gauges: Gauges, connection: Connection, scope: Scope, current: list[Version], now: datetime
) -> None:
    own = [version for version in current if version.app == scope.app][:NAME_LIMIT]
    if [version for version in own if _own_gauges(gauges, connection, scope, version, now)]:
        describe_frame(gauges, scope, FrameKind.JUDGE, reading.SELECTION)
    last_day = totals(connection, scope, Window.trailing(DAY, now), SCORES)
    if judges := external.external_judges(last_day)[:NAME_LIMIT]:
        describe_frame(gauges, scope, FrameKind.JUDGE, external.SELECTION)
        for name, length in WINDOWS.items():
            scores = totals(connection, scope, Window.trailing(length, now), SCORES)
            for judge in judges:
                labels = labels_of(scope, FrameKind.JUDGE, judge=judge, window=name)
                gauges.ratio(
                    "shadow_judge_pass", external.external_rates(judge, scores)["pass"], labels
                )


def _own_gauges(
    gauges: Gauges, connection: Connection, scope: Scope, version: Version, now: datetime
) -> bool:
    """Returns whether it is still set up, and has sampled anything here in the last day."""
    sample = reading.sampled(connection, version, scope, Window.trailing(DAY, now))
    if not sample or versions.is_removed(connection, version.judge):
        return False
    labels = labels_of(scope, FrameKind.JUDGE, judge=version.judge)
    for name, length in WINDOWS.items():
        start = Window.trailing(length, now).start
        for kind, rate in reading.judge_rates(
            each for each in sample if each.time >= start
        ).items():
            gauges.ratio(f"shadow_judge_{kind}", rate, labels | {"window": name})
    outage = outages.current(connection, version)
    gauges.gauge("shadow_judge_failed_calls", outage.calls if outage else 0, labels)
    records = [each.calibration for each in calibrations(connection, version, scope)]
    gauges.gauge("shadow_judge_calibrated", any(records), labels)
    if found := next((each for each in records if isinstance(each, VerdictCalibration)), None):
        gauges.ratio("shadow_judge_accuracy", found.accuracy, labels)
        gauges.ratio("shadow_judge_false_accept", found.false_accepts, labels)
    return True
