"""Failures grouped by the layer that failed first and its reason, with traces to look at."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from tidegauge.config import AppSettings
from tidegauge.traces import search
from tidegauge.traces.codes import decode
from tidegauge.traces.entry import entries
from tidegauge.traces.search import TraceFilter
from tidegauge.vocabulary import Layer, Reason

_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    trace_id: str
    evidence: str


@dataclass(frozen=True)
class FailureGroup:
    """A request that failed its first layer for two reasons is in both groups."""

    layer: Layer
    reason: Reason
    meaning: str
    requests: int
    owner: str | None
    examples: list[Example]


def first_failures(
    connection: Connection, among: TraceFilter, app: AppSettings, now: datetime
) -> list[FailureGroup]:
    """The commonest first."""
    c = entries.c
    query = select(c.code, c.causes, func.count()).where(*among.conditions(now), c.causes != "")
    counts: Counter[tuple[Layer, Reason]] = Counter()
    for code, causes, n in connection.execute(query.group_by(c.code, c.causes)):
        for layer, _, reason in (cause.partition(":") for cause in causes.split()):
            if layer == decode(code).first_failure:
                counts[Layer(layer), Reason.stored(reason)] += n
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
