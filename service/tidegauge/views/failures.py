"""Failures grouped by the layer that failed first and its reason, with traces to look at."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from tidegauge.clock import Window
from tidegauge.config import AppSettings
from tidegauge.ledger import catalog, search
from tidegauge.ledger.search import TraceFilter
from tidegauge.ledger.totals import Scope
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic, stamp_of
from tidegauge.traces.assessment import AnyReason
from tidegauge.vocabulary import Layer

_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    trace_id: str
    evidence: str


@dataclass(frozen=True)
class FailureGroup:
    """A request that failed its first layer for two reasons is in both groups."""

    layer: Layer
    reason: AnyReason
    meaning: str
    requests: int
    owner: str | None
    examples: list[Example]


_groups = Memo[list[FailureGroup]](2**20, lambda groups: 500 + len(repr(groups)))


def first_failures(
    connection: Connection, scope: Scope, window: Window, app: AppSettings, now: datetime
) -> list[FailureGroup]:
    """Of live traffic, the commonest first."""
    span = catalog.live_span(catalog.known(connection, scope.app, scope.environment))
    stamp = stamp_of(connection, Subject(Topic.TRAFFIC, scope.app, scope.environment))
    among = TraceFilter(**asdict(scope), **asdict(window), suite="")
    key, basis = (scope, window.length), (stamp, catalog.occupied(window, span))
    groups = _groups.get(connection, key, basis, lambda: _read(connection, among, now))
    return [replace(group, owner=app.owners.get(group.layer)) for group in groups]


def _read(connection: Connection, among: TraceFilter, now: datetime) -> list[FailureGroup]:
    counts = search.count_first_failures(connection, among, now)
    groups = []
    for (layer, reason), n in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        wanted = among.model_copy(update={"first_failure": layer, "layer": layer, "reason": reason})
        examples = [
            Example(entry.id, entry.evidence(layer, reason))
            for entry in search.page(connection, wanted, now, _EXAMPLES)[0]
        ]
        groups.append(FailureGroup(layer, reason, reason.meaning, n, None, examples))
    return groups
