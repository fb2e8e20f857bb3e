"""A judge against the reviewers of revisits, on the very content that both of them saw."""

from collections import Counter
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from tidegauge.judges.calibration import Single, VerdictCalibration, of_verdicts
from tidegauge.judges.judge import INVALID
from tidegauge.judges.shadow.judgements import judgements
from tidegauge.judges.shadow.versions import Version
from tidegauge.ledger.totals import Scope
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.reading import Responses
from tidegauge.revisits.revisit import Revisit, items

_REVISITS_USED = 12


@dataclass(frozen=True)
class Agreement:
    """By trace. One that was drawn twice is one case, with its latest label."""

    cases: dict[str, Single]
    changed: int

    @property
    def calibration(self) -> VerdictCalibration:
        left_out = {"changed_content": self.changed} if self.changed else {}
        return replace(of_verdicts(list(self.cases.values())), left_out=left_out)


def reviewed(connection: Connection, scope: Scope) -> list[Revisit]:
    found = revisits.search(
        connection, 4 * _REVISITS_USED, app=scope.app, environment=scope.environment
    )
    return [each for each in found if each.respondent == "reviewer"][:_REVISITS_USED]


def agreement(connection: Connection, of: Version, scope: Scope) -> Agreement:
    cases: dict[str, Single] = {}
    changed = set()
    for revisit in reviewed(connection, scope):
        drawn = select(items.c.trace_id).filter_by(revisit=revisit.id)
        c = judgements.c
        query = select(c.trace_id, c.verdict, c.content).filter_by(due_at=None, **of.key)
        judged = {
            row.trace_id: row for row in connection.execute(query.where(c.trace_id.in_(drawn)))
        }
        responses = Responses.load(connection, revisit)
        for trace_id, weight in _weights(responses).items():
            label, said = responses.verdicts[trace_id][0], judged.get(trace_id)
            if said and said.content == label.content:
                cases.setdefault(
                    trace_id, Single(label.verdict or "", said.verdict or INVALID, weight)
                )
            elif said:
                changed.add(trace_id)
    return Agreement(cases, len(changed - cases.keys()))


def _weights(responses: Responses) -> dict[str, float]:
    """The design's, scaled so that a revisit counts for as many cases as it has verdicts."""
    answered = [item for item in responses.items if responses.counted(item)]
    sizes, counts = responses.revisit.sizes, Counter(item.stratum for item in answered)
    weights = {i.trace_id: sizes[i.stratum] / counts[i.stratum] / i.sample_rate for i in answered}
    whole = sum(weights.values())
    return {trace_id: weight * len(weights) / whole for trace_id, weight in weights.items()}
