"""The gauges of each plan's latest revisit that has labels, so that a new draw blanks none."""

from datetime import datetime

from sqlalchemy import Connection

from tidegauge.ledger.totals import Scope
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.reading import FAILURE, SELECTION, Responses, latest_labelled
from tidegauge.server.exporter.frames import NAME_LIMIT, describe_frame, labels_of
from tidegauge.server.exporter.gauges import Gauges
from tidegauge.vocabulary import FrameKind, Layer


def revisit_gauges(gauges: Gauges, connection: Connection, scope: Scope, now: datetime) -> None:
    found = revisits.latest(connection, scope)[:NAME_LIMIT]
    if found:
        describe_frame(gauges, scope, FrameKind.REVISIT, SELECTION)
    for latest in (latest_labelled(connection, each) for each in found):
        rates = Responses.load(connection, latest).rates()
        labels = labels_of(scope, FrameKind.REVISIT, plan=latest.plan)
        gauges.gauge("revisit_age_seconds", latest.age(now).total_seconds(), labels)
        for name in ("response", "satisfaction"):
            gauges.ratio(f"revisit_{name}", rates[name], labels)
        for layer in Layer:
            name = FAILURE if layer is Layer.END_TO_END else f"first_failure.{layer}"
            gauges.ratio("revisit_failure", rates[name], labels | {"layer": layer})
