"""A judge against the reviewers of revisits, on the very content that both of them saw."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection, select

from tidegauge.judges.calibration import Single, VerdictCalibration, of_verdicts
from tidegauge.judges.shadow.cases import cases
from tidegauge.judges.shadow.judgements import judgements
from tidegauge.judges.shadow.versions import REVISITS, Record, Version, on_record
from tidegauge.ledger.totals import Scope
from tidegauge.revisits.reading import Responses
from tidegauge.revisits.revisit import find
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic, stamp_of


@dataclass(frozen=True)
class Agreement:
    """By trace. One that was drawn twice is one case, with its latest label."""

    cases: dict[str, Single]
    changed: int
    latest_at: datetime | None

    @cached_property
    def calibration(self) -> VerdictCalibration:
        left_out = {"changed_content": self.changed} if self.changed else {}
        return replace(of_verdicts(list(self.cases.values())), left_out=left_out)


_agreements = Memo[Agreement](10_000, lambda found: 10 + len(found.cases))


def calibrations(connection: Connection, of: Version, scope: Scope) -> list[Record]:
    """That from revisits first, as it is of this very traffic. It follows the labels at once."""
    found = agreement(connection, of, scope)
    live = [Record(REVISITS, found.latest_at, found.calibration)] if found.latest_at else []
    return live + [each for each in on_record(connection, of) if each.calibration]


def agreement(connection: Connection, of: Version, scope: Scope) -> Agreement:
    key = of.judge, of.version, scope.app, scope.environment
    stamp = stamp_of(connection, Subject(Topic.LABELS, scope.app))
    return _agreements.get(connection, key, stamp, lambda: _agreement(connection, of, scope))


def _agreement(connection: Connection, of: Version, scope: Scope) -> Agreement:
    by_it = judgements.c.judge == of.judge, judgements.c.version == of.version
    found = cases(by_it, scope.app, scope.environment)
    rows = connection.execute(select(found).order_by(found.c.at.desc(), found.c.trace_id)).all()
    same = [row for row in rows if not row.changed]
    weights = {
        each: _weights(Responses.load(connection, find(connection, each)))
        for each in {row.revisit for row in same}
    }
    singles = {
        row.trace_id: Single(row.human, row.verdict, weight)
        for row in same
        if (weight := weights[row.revisit].get(row.trace_id))  # Or it has just been erased.
    }
    return Agreement(singles, len(rows) - len(same), max((row.at for row in same), default=None))


def _weights(responses: Responses) -> dict[str, float]:
    """The design's, scaled so that a revisit counts for as many cases as it has verdicts."""
    answered = [item for item in responses.items if responses.counted(item)]
    sizes, counts = responses.revisit.sizes, Counter(item.stratum for item in answered)
    weights = {i.trace_id: sizes[i.stratum] / counts[i.stratum] / i.sample_rate for i in answered}
    whole = sum(weights.values())
    return {trace_id: weight * len(weights) / whole for trace_id, weight in weights.items()}
