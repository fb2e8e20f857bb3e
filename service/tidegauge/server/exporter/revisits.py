"""The gauges of each plan's latest revisit that has labels, so that a new draw blanks none."""

from functools import partial

from sqlalchemy import Connection

from tidegauge.ledger.totals import Scope
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.reading import FAILURE, SELECTION, Responses, latest_labelled
from tidegauge.revisits.revisit import Revisit
from tidegauge.server.exporter.frames import NAME_LIMIT, describe_frame, labels_of
from tidegauge.server.exporter.gauges import Gauges, Labels
from tidegauge.server.exporter.snapshot import Snapshot
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic
from tidegauge.vocabulary import FrameKind, Layer

_shown = Memo[list[Revisit]](2_000, len)


def revisit_gauges(gauges: Gauges, snapshot: Snapshot, scope: Scope) -> None:
    connection, stamp = snapshot.connection, snapshot.stamps.get(Subject(Topic.LABELS, scope.app))
    if found := _shown.get(connection, scope, stamp, partial(_to_show, connection, scope)):
        describe_frame(gauges, FrameKind.REVISIT, SELECTION)
    for latest in found:
        labels = labels_of(FrameKind.REVISIT, plan=latest.plan)
        gauges.gauge("revisit_age_seconds", latest.age(snapshot.now).total_seconds(), labels)
        write = partial(_rate_gauges, connection, latest, labels)
        snapshot.add(scope, (FrameKind.REVISIT, latest.plan), stamp, write)


def _to_show(connection: Connection, scope: Scope) -> list[Revisit]:
    latest = revisits.latest(connection, scope)[:NAME_LIMIT]
    return [latest_labelled(connection, each) for each in latest]


def _rate_gauges(connection: Connection, revisit: Revisit, labels: Labels, gauges: Gauges) -> None:
    rates = Responses.load(connection, revisit).rates()
    for name in ("response", "satisfaction"):
        gauges.ratio(f"revisit_{name}", rates[name], labels)
    for layer in Layer:
        name = FAILURE if layer is Layer.END_TO_END else f"first_failure.{layer}"
        gauges.ratio("revisit_failure", rates[name], labels | {"layer": layer})
