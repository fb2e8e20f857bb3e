"""Failures grouped by the layer that failed first and its reason, with traces to look at."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from tidegauge.config import AppSettings
from tidegauge.ledger import search
from tidegauge.ledger.search import TraceFilter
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


def first_failures(
    connection: Connection, among: TraceFilter, app: AppSettings, now: datetime
) -> list[FailureGroup]:
    """The commonest first."""
    counts = search.count_first_failures(connection, among, now)
    groups = []
    for (layer, reason), n in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        wanted = among.model_copy(update={"first_failure": layer, "layer": layer, "reason": reason})
        examples = [
            Example(entry.id, entry.evidence(layer, reason))
            for entry in search.page(connection, wanted, now, _EXAMPLES)[0]
        ]
        groups.append(
            FailureGroup(layer, reason, reason.meaning, n, app.owners.get(layer), examples)
        )
    return groups
