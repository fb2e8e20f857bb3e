"""The gauges of the judge frame. No rule is to read them."""

from functools import partial

from tidegauge.judges.calibration import VerdictCalibration
from tidegauge.judges.shadow import external, outages, reading, versions
from tidegauge.judges.shadow.agreement import calibrations
from tidegauge.judges.shadow.versions import Version
from tidegauge.ledger.measures import SCORES
from tidegauge.ledger.totals import Scope, totals
from tidegauge.server.exporter.frames import NAME_LIMIT, describe_frame, labels_of
from tidegauge.server.exporter.gauges import Gauges
from tidegauge.server.exporter.snapshot import Snapshot
from tidegauge.vocabulary import FrameKind


def judge_gauges(gauges: Gauges, snapshot: Snapshot, scope: Scope, current: list[Version]) -> None:
    own = [version for version in current if version.app == scope.app][:NAME_LIMIT]
    if [version for version in own if _own_gauges(gauges, snapshot, scope, version)]:
        describe_frame(gauges, FrameKind.JUDGE, reading.SELECTION)
    basis = snapshot.traffic_basis(scope, [*snapshot.windows.values()])
    snapshot.add(scope, FrameKind.JUDGE, basis, partial(_external_gauges, snapshot, scope))


def _external_gauges(snapshot: Snapshot, scope: Scope, gauges: Gauges) -> None:
    last_day = totals(snapshot.connection, scope, snapshot.windows["24h"], SCORES)
    if judges := external.external_judges(last_day)[:NAME_LIMIT]:
        describe_frame(gauges, FrameKind.JUDGE, external.SELECTION)
        for name, window in snapshot.windows.items():
            scores = totals(snapshot.connection, scope, window, SCORES)
            for judge in judges:
                labels = labels_of(FrameKind.JUDGE, judge=judge, window=name)
                gauges.ratio(
                    "shadow_judge_pass", external.external_rates(judge, scores)["pass"], labels
                )


def _own_gauges(gauges: Gauges, snapshot: Snapshot, scope: Scope, version: Version) -> bool:
    """Returns whether it is still set up, and has sampled anything here in the last day."""
    connection = snapshot.connection
    samples = {
        name: reading.tallied(connection, version, scope, window)
        for name, window in snapshot.windows.items()
    }
    if not any(samples.values()) or versions.is_removed(connection, version.judge):
        return False
    labels = labels_of(FrameKind.JUDGE, judge=version.judge)
    for name, sample in samples.items():
        for kind, rate in reading.rates_of(sample).items():
            gauges.ratio(f"shadow_judge_{kind}", rate, labels | {"window": name})
    outage = outages.current(connection, version)
    gauges.gauge("shadow_judge_failed_calls", outage.calls if outage else 0, labels)
    records = [each.calibration for each in calibrations(connection, version, scope)]
    gauges.gauge("shadow_judge_calibrated", any(records), labels)
    if found := next((each for each in records if isinstance(each, VerdictCalibration)), None):
        gauges.ratio("shadow_judge_accuracy", found.accuracy, labels)
        gauges.ratio("shadow_judge_false_accept", found.false_accepts, labels)
    return True
