"""The gauges of alerts and of the series that are watched for drift."""

from collections.abc import Collection

from sqlalchemy import Connection

from tidegauge.alerts.alert import Alert, Kind
from tidegauge.drift import watch as watches
from tidegauge.drift.status import Phase, statuses
from tidegauge.ledger.totals import Scope
from tidegauge.server.exporter.frames import labels_of
from tidegauge.server.exporter.gauges import Gauges
from tidegauge.vocabulary import FrameKind, Layer

_POSSIBLE: tuple[tuple[Kind, Layer | None], ...] = (
    *((Kind.DRIFT, layer) for layer in Layer),
    (Kind.INVARIANT, Layer.TOOL),
    (Kind.OUTAGE, Layer.END_TO_END),
    (Kind.SILENCE, None),
)


def alert_gauges(gauges: Gauges, firing: Collection[Alert]) -> None:
    raised = {(alert.kind, alert.layer) for alert in firing}
    for kind, layer in _POSSIBLE:
        labels = labels_of(FrameKind.TRAFFIC, kind=kind, layer=layer or "")
        gauges.gauge("alert_firing", (kind, layer) in raised, labels)


def drift_gauges(connection: Connection, scope: Scope, gauges: Gauges) -> None:
    for each in statuses(watches.load(connection, scope)):
        if each.state is not Phase.NO_DATA:
            names = {"rate": each.rate, "layer": each.layer, "direction": each.direction}
            labels = labels_of(FrameKind.TRAFFIC, **names)
            gauges.gauge("drift_firing", each.state is Phase.FIRING, labels)
            gauges.gauge("drift_learning", each.state is Phase.LEARNING, labels)
            gauges.gauge("drift_baseline", each.baseline, labels)
            gauges.gauge("drift_detectable_odds", each.detectable_odds, labels)
