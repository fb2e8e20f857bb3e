"""A broken invariant: one side effect without approval, or one key with two receipts, is enough."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tidegauge.alerts.alert import EXAMPLES, Alert, Kind
from tidegauge.alerts.traffic import AppTraffic
from tidegauge.clock import DAY, HOUR, Window
from tidegauge.ingest.breaches import broken_by
from tidegauge.ledger.entry import Entry
from tidegauge.rates.definitions import rate
from tidegauge.rates.traffic import Cause
from tidegauge.vocabulary import AlertState, Layer
from tidegauge.wording import moment

_RATE = "failure.tool"


def invariant_alert(
    traffic: AppTraffic, firing: Alert | None, queued: Sequence[Entry]
) -> Alert | None:
    """It fires until an hour has brought no new breach. History over a day old raises none."""
    recent = [(e.time, e) for e in queued if e.time and e.time > traffic.now - DAY and broken_by(e)]
    if not recent:
        if firing and firing.last_breach_at and traffic.now - firing.last_breach_at >= HOUR:
            return replace(firing, state=AlertState.RESOLVED, resolved_at=traffic.now)
        return firing
    recent.sort(key=lambda pair: pair[0], reverse=True)
    alert = firing or Alert(
        kind=Kind.INVARIANT,
        app=traffic.scope.app,
        environment=traffic.scope.environment,
        onset=recent[-1][0],
        fired_at=traffic.now,
    )
    counts = Counter({cause.reason: cause.requests for cause in alert.reasons})
    counts.update(reason for _, entry in recent for reason in broken_by(entry))
    told = "; ".join(f"{reason.meaning} ({n:,}×)" for reason, n in counts.most_common())
    return replace(
        alert,
        summary=f"{told}, since {moment(alert.onset)}",
        rate=_RATE,
        layer=Layer.TOOL,
        current=rate(
            _RATE, traffic.patterns(Window(alert.onset, max(traffic.now, recent[0][0]) + HOUR))
        ),
        reasons=[Cause(Layer.TOOL, reason, n) for reason, n in counts.most_common()],
        examples=[*(entry.id for _, entry in recent), *alert.examples][:EXAMPLES],
        last_breach_at=traffic.now,
    )
