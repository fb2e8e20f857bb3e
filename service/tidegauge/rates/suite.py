"""The suite frame: fixed cases. It describes exactly those, so it has no intervals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from sqlalchemy import Connection

from tidegauge.errors import InputError
from tidegauge.ledger import catalog
from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.removed_cases import case_digest
from tidegauge.ledger.totals import Scope
from tidegauge.rates.definitions import all_rates, status_counts
from tidegauge.rates.frame import Frame, Reading
from tidegauge.rates.suite_runs import (
    Named,
    entries_of,
    names_in_other_runs,
    stamp_of_suite,
    whole_runs,
)
from tidegauge.stats.rate import Rate, Tally, weighted_rate, worst_case
from tidegauge.store.memo import Memo
from tidegauge.suites.revisions import Run, cases_met, runs_of
from tidegauge.suites.stored import digests_of, suites_of
from tidegauge.traces.assessment import LAYERS, AnyReason, Pattern, Statuses
from tidegauge.vocabulary import FrameKind, Layer, Outcome, Reason, Status

SELECTION = "authored"
_WORST_FIRST = (Status.FAIL, Status.UNVERIFIED, Status.PASS)


@dataclass(frozen=True, kw_only=True)
class SuiteFrame(Frame):
    suite: str | None
    run: str | None
    cases: int
    missing: int  # Cases with no trace, or with one erased. They stay in the denominators.
    missing_cases: list[str]  # Those of them whose names other runs reveal.
    erased: int  # Those of them that had a trace erased.
    unchecked: int  # Cases with an expectation that could not be checked.
    traces: int
    checks: list[str]
    revision: str | None = None  # Of the cases that it met, if they were stored or in a file.
    partial: bool = False  # It tried only the cases that had failed.
    unmet: list[str] = field(default_factory=list)  # Stored cases added or changed since.


@dataclass(frozen=True, slots=True)
class CaseResult:
    """A case is as good as its worst repeat, which is the trace named here."""

    case: str
    status: Status
    outcome: Outcome
    first_failure: Layer | None
    reasons: list[AnyReason]
    layers: dict[Layer, Status]
    trace_id: str
    repeats: int
    passed: int


@dataclass(frozen=True)
class SuiteReading(Reading):
    frame: SuiteFrame
    layers: dict[Layer, dict[Status, int]]
    cases: list[CaseResult]


_readings = Memo[SuiteReading](
    16_000, lambda r: 50 + len(r.cases) + len(r.frame.missing_cases) + len(r.frame.unmet)
)


def read_suite(
    connection: Connection, scope: Scope, suite: str | None = None, run: str | None = None
) -> SuiteReading:
    """One run of one version: by default the latest of the latest."""
    if scope.segment is not None:
        raise InputError("a suite is read whole, not by segment", "invalid_filter")
    suite = suite or _only_suite(connection, scope)
    key, stamp = (scope, suite, run), stamp_of_suite(connection, scope, suite)
    return _readings.get(connection, key, stamp, lambda: _read(connection, scope, suite, run))


def _read(connection: Connection, scope: Scope, suite: str | None, run: str | None) -> SuiteReading:
    runs = whole_runs(connection, scope, suite)
    chosen, begun = _choose(connection, scope, suite or "", run, runs)
    stored = entries_of(connection, scope, suite, chosen) if chosen else []
    repeats, gone = _cases(stored, begun.repeats if begun else 1)
    sent = [entry for entry in stored if entry.state is State.ASSESSED]
    current = digests_of(connection, scope.app, suite or "")
    met = cases_met(connection, begun) if begun else {} if chosen else current

    size, names = len(repeats) + gone, sorted(met.keys() - repeats.keys())
    stated = max((entry.suite_size or 0 for entry in stored), default=0)
    if met:
        size = max(size, stated, len(repeats) + len(names))
    elif stored:
        size = max(size, stated or max(runs.values(), default=0))
    if (missing := size - len(repeats)) and not met:
        names = names_in_other_runs(connection, scope, suite, runs, {*repeats}, missing)

    worst = [min(each, key=_severity) for _, each in sorted(repeats.items())]
    counts = Counter(entry.pattern for entry in worst) + Counter({Pattern(): missing})
    patterns = {pattern: Tally.of(n) for pattern, n in counts.items()}
    rates = all_rates(patterns, interval=False)
    rates["success"] = _success([_status(entry) for entry in worst], missing)
    rates["answer_accuracy"] = _answer_accuracy(list(repeats.values()))
    frame = SuiteFrame(
        kind=FrameKind.SUITE,
        population="The fixed cases of one run of a suite",
        selection=SELECTION,
        app=scope.app,
        environment=scope.environment,
        version=(chosen[0] or None) if chosen else scope.version,
        start=sent[0].time if sent else None,
        end=sent[-1].time if sent else None,
        suite=suite,
        run=(chosen[1] or None) if chosen else run,
        cases=size,
        missing=missing,
        missing_cases=names,
        erased=gone,
        unchecked=sum(Reason.UNCHECKED_EXPECTATION in e.reasons(Layer.END_TO_END) for e in worst),
        traces=len(sent),
        checks=sorted({entry.checks or "" for entry in sent}),
        revision=begun.revision if begun else None,
        partial=bool(begun and begun.only is not None),
        unmet=sorted(case for case, digest in current.items() if met.get(case) != digest),
    )
    cases = [_result(entry, repeats[entry.case]) for entry in worst]
    return SuiteReading(frame, rates, status_counts(patterns), cases)


def _choose(
    connection: Connection, scope: Scope, suite: str, name: str | None, runs: Iterable[Named]
) -> tuple[Named | None, Run | None]:
    """The run, and its record if it has one. A retry of failed cases is found only by name."""
    recorded = runs_of(connection, scope.app, suite, environment=scope.environment)
    begun = {(each.key.version, each.key.run): each for each in recorded}
    among = runs if name is None else [*runs, *begun]
    chosen = next(
        (r for r in among if scope.version in (None, r[0]) and name in (None, r[1])), None
    )
    return chosen, begun.get(chosen) if chosen else None


def _cases(stored: Sequence[Entry], planned: int) -> tuple[dict[str, list[Entry]], int]:
    """The repeats of each case of a run, and how many more cases have had their traces removed.

    A case cannot pass on its other repeats once one that did not pass is gone, nor before all the
    `planned` ones were made.
    """
    repeats: dict[str, list[Entry]] = {}
    for entry in stored:
        if entry.state is State.ASSESSED:
            repeats.setdefault(entry.case, []).append(entry)
    places = [entry for entry in stored if entry.state is State.REMOVED]
    if not places and planned == 1:
        return repeats, 0
    made = Counter(e.case if e.state is State.REMOVED else case_digest(e.case) for e in stored)
    spoiled = {place.case for place in places if _status(place) is not Status.PASS}
    spoiled |= {case for case, count in made.items() if count < planned}
    repeats = {
        case: left
        for case, left in repeats.items()
        if case_digest(case) not in spoiled or any(_status(each) is Status.FAIL for each in left)
    }
    return repeats, len({place.case for place in places} - set(map(case_digest, repeats)))


def suite_names(connection: Connection, scope: Scope) -> list[str]:
    seen = catalog.known(connection, scope.app, scope.environment)
    return sorted({release.suite for release in seen if release.suite})


def _only_suite(connection: Connection, scope: Scope) -> str | None:
    names = suite_names(connection, scope) or suites_of(connection, scope.app)
    if len(names) > 1:
        raise InputError(f"choose a suite, one of: {', '.join(names)}", "ambiguous_suite")
    return names[0] if names else None


def _status(entry: Entry) -> Status:
    return entry.pattern.status(Layer.END_TO_END)


def _severity(entry: Entry) -> tuple[int, int]:
    first = entry.pattern.first_failure or Layer.END_TO_END
    return _WORST_FIRST.index(_status(entry)), LAYERS.index(first)


def _success(statuses: Sequence[Status], missing: int = 0) -> Rate:
    passed, failed = Tally.of(statuses.count(Status.PASS)), Tally.of(statuses.count(Status.FAIL))
    unknown = Tally.of(statuses.count(Status.UNVERIFIED) + missing)
    found = weighted_rate(passed, failed.plus(unknown), interval=False)
    return replace(found, worst_case=worst_case(passed, failed, unknown))


def _answer_accuracy(cases: Sequence[Sequence[Entry]]) -> Rate:
    answers = ([e for e in case if e.pattern.outcome is Outcome.ANSWERED] for case in cases)
    return _success([_status(min(each, key=_severity)) for each in answers if each])


@cache
def _by_layer(statuses: Statuses) -> dict[Layer, Status]:
    """Cases that came out alike share one."""
    return {layer: getattr(statuses, layer) for layer in Layer}


def _result(worst: Entry, repeats: Sequence[Entry]) -> CaseResult:
    pattern = worst.pattern
    return CaseResult(
        case=worst.case,
        status=_status(worst),
        outcome=pattern.outcome,
        first_failure=pattern.first_failure,
        reasons=worst.reasons(pattern.first_failure or Layer.END_TO_END),
        layers=_by_layer(pattern.statuses),
        trace_id=worst.id,
        repeats=len(repeats),
        passed=sum(_status(entry) is Status.PASS for entry in repeats),
    )
