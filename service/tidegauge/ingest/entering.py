"""Entering traces in the ledger, whatever wire format they came in."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace
from prometheus_client import Counter

from tidegauge.config import Settings
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.named import attribute_early_scores
from tidegauge.feedback.record import Received, enter_feedback
from tidegauge.ingest import breaches, receipts
from tidegauge.ingest.checking import Checked, check
from tidegauge.ingest.repeats import find_repeats
from tidegauge.ledger import text_index
from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.ledger import Ledger
from tidegauge.suites.revisions import with_expectations
from tidegauge.traces.trace import Trace
from tidegauge.traces.usage import Use

# The checks run far from any one service's parts, so this counter is the whole process's.
CHECK_CRASHES = Counter(
    "tidegauge_check_crashes",
    "Checks that raised an exception, and so left their layer unverified.",
    ["check"],
    registry=None,
)


def enter(
    ledger: Ledger, traces: Sequence[Trace | Checked], settings: Settings, now: datetime
) -> None:
    """In the order of their arrival. Those that were not checked ahead are checked here."""
    here = iter(_checked(ledger, [each for each in traces if isinstance(each, Trace)], settings))
    checked = [next(here) if isinstance(each, Trace) else each for each in traces]
    connection = ledger.connection
    before = {each.entry.id: ledger.get(each.entry.id) for each in checked}
    repeats = find_repeats(connection, [c for c in checked if before[c.entry.id].repeat is None])
    for each in checked:
        for name in each.crashed:
            CHECK_CRASHES.labels(name).inc()
        old = before[each.entry.id]
        ledger.put(_merged(each.entry, old, repeats.get(old.id, old.repeat)))
    entries = [ledger.get(key) for key in before]
    _index(ledger, checked, before, now)
    breaches.queue(connection, entries)
    ratings = {e.id: names for e in entries if (names := settings.app(e.app).feedback_scores)}
    attribute_early_scores(ledger, ratings)
    scores = [
        Feedback(trace_id=c.entry.id, value=passed, source="model", name=name, time=c.entry.time)
        for c in checked
        for name, passed in c.verdicts.items()
    ]
    enter_feedback(ledger, [Received(score, now) for score in scores])


def _checked(ledger: Ledger, traces: Sequence[Trace], settings: Settings) -> list[Checked]:
    new = {t.id for t in traces if t.suite and ledger.get(t.id).state is not State.ASSESSED}
    traces = with_expectations(ledger.connection, traces, new)
    first_receipts = receipts.register(ledger.connection, traces)
    return [check(trace, settings, first_receipts.get(trace.id)) for trace in traces]


def _index(
    ledger: Ledger, checked: Sequence[Checked], before: Mapping[str, Entry], now: datetime
) -> None:
    """Where the stored entry has no time, the trace is new: it has no words or comments yet."""
    said = {each.entry.id: each.said for each in checked}
    again = {key: said.pop(key) for key, entry in before.items() if entry.time}
    text_index.add(ledger.connection, said, ledger.shelf_of, now)
    text_index.queue(ledger.connection, again, now)


def _merged(entry: Entry, before: Entry, repeat: bool | None) -> Entry:
    """With what the stored entry knew that the trace's content does not say."""
    return replace(
        _at_first_prices(entry, before.uses) if before.uses else entry,
        satisfied=before.satisfied,
        rated_at=before.rated_at,
        scores=before.scores,
        spans=before.spans,
        repeat=repeat,
    )


def _at_first_prices(entry: Entry, earlier: Sequence[Use]) -> Entry:
    """A cost is fixed when it is first known, so a later change of prices rewrites no history."""
    fixed = {replace(use, cost=None): use for use in earlier if use.cost is not None}
    return entry.using(tuple(fixed.get(replace(use, cost=None), use) for use in entry.uses or ()))
