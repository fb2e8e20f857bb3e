"""A run of a suite: its calls, and how they came out. Making the calls is the command's work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import Connection, exists, func, or_, select

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError, NotFoundError
from tidegauge.ingest.admission import Admission
from tidegauge.ingest.rebuild import pieces_of
from tidegauge.ingest.routes import routes
from tidegauge.ingest.runs import Result, RunRequest, announce, record_replies
from tidegauge.ledger import fragments, search
from tidegauge.ledger.catalog import resolve_environment
from tidegauge.ledger.entry import State
from tidegauge.ledger.removed_cases import case_digest
from tidegauge.ledger.rows import IN_A_SUITE, entries
from tidegauge.ledger.totals import Scope
from tidegauge.otlp.announced import has_root
from tidegauge.otlp.wire import ID_SIZE
from tidegauge.rates.suite import CaseResult, read_suite
from tidegauge.rates.suite_runs import whole_runs
from tidegauge.suites.case import Case, revision_of
from tidegauge.suites.revisions import Run, RunKey, begin, runs_of
from tidegauge.suites.stored import cases_of, suites_of
from tidegauge.traces.conversation import question_of
from tidegauge.traces.messages import read_messages
from tidegauge.traces.trace import Trace, new_id
from tidegauge.views.suites import masked, whole_cases
from tidegauge.vocabulary import Layer, Status

CALL_LIMIT = 10_000
_OWN_SPANS = 2  # The announcement and the reply.


@dataclass(frozen=True)
class Call:
    case: str
    traceparent: str
    input: str | None
    messages: list[dict[str, Any]] | None
    as_of: date | None


@dataclass(frozen=True)
class StartedRun:
    """`instrumented` says that the app has sent spans before, so they are worth waiting for."""

    run: str
    environment: str
    version: str
    revision: str
    instrumented: bool
    calls: list[Call]


@dataclass(frozen=True)
class RunResult:
    """`finished` calls have a reply, and `traced` of them have some of the app's own `spans`.

    `rootless` ones are traced, but lack the app's outermost span, so more may be on the way.
    """

    run: str
    environment: str
    version: str
    revision: str
    partial: bool
    cases: list[CaseResult]
    missing: list[str]
    evidence: dict[str, str]
    previous: str | None
    fixed: list[str]
    broken: list[str]
    finished: int
    traced: int
    spans: int
    rootless: int


def start_run(
    connection: Connection,
    app: str,
    suite: str,
    request: RunRequest,
    settings: Settings,
    clock: Clock,
) -> StartedRun:
    environment = resolve_environment(connection, app, request.environment, suites=True)
    scope, now = Scope(app, environment, request.version), clock()
    cases = _cases(connection, app, suite, request, settings)
    tried = _not_passed(connection, scope, suite, cases) if request.failed else cases
    if len(tried) * request.repeats > CALL_LIMIT:
        raise InputError(f"a run makes at most {CALL_LIMIT:,} calls", "too_many_calls")
    like = Trace(app=app, environment=environment, version=request.version, suite=suite, time=now)
    for refusal in Admission(settings.limits).refusals(connection, [like], now).values():
        raise refusal
    name = f"{len(runs_of(connection, app, suite)) + 1}-{new_id()[:4]}"
    key, kept = (
        RunKey(app, suite, environment, request.version, name),
        [masked(c, settings) for c in cases],
    )
    only = [case_digest(case.case) for case in tried] if request.failed else None
    run = Run(key, revision_of(kept), now, request.repeats, only)
    begin(connection, run, kept)
    asked = tried * request.repeats
    traceparents = announce(connection, key, [case.case for case in asked], settings, clock)
    calls = [
        Call(c.case, parent, c.input or question_of(read_messages(c.messages)), c.messages, c.as_of)
        for c, parent in zip(asked, traceparents, strict=True)
    ]
    instrumented = _has_sent_spans(connection, app)
    return StartedRun(name, environment, request.version, run.revision, instrumented, calls)


def record_results(
    connection: Connection,
    app: str,
    suite: str,
    run: str,
    results: Sequence[Result],
    settings: Settings,
    clock: Clock,
) -> None:
    record_replies(connection, _find(connection, app, suite, run).key.app, results, settings, clock)


def run_result(connection: Connection, app: str, suite: str, run: str) -> RunResult:
    found = _find(connection, app, suite, run)
    scope = Scope(app, found.key.environment, found.key.version)
    reading = read_suite(connection, scope, suite, run)
    others = (each for each in whole_runs(connection, scope, suite) if each[0] != scope.version)
    previous, its_run = next(others, (None, None))
    earlier = read_suite(connection, replace(scope, version=previous), suite, its_run)
    before = {each.case: each.status for each in earlier.cases if previous is not None}
    moves = {each.case: (before.get(each.case), each.status) for each in reading.cases}
    c = entries.c
    sizes = select(c.id, func.length(c.spans)).where(IN_A_SUITE)
    finished = connection.execute(
        sizes.filter_by(**found.key._asdict(), state=State.ASSESSED)
    ).all()
    spans = {key: count for key, n in finished if (count := (n or 0) // ID_SIZE - _OWN_SPANS) > 0}
    sent = fragments.load(connection, list(spans)).values()
    tried = None if found.only is None else set(found.only)
    return RunResult(
        run=run,
        environment=found.key.environment,
        version=found.key.version,
        revision=found.revision,
        partial=reading.frame.partial,
        cases=reading.cases,
        missing=[
            n for n in reading.frame.missing_cases if tried is None or case_digest(n) in tried
        ],
        evidence=_evidence(connection, reading.cases),
        previous=previous,
        fixed=[case for case, move in moves.items() if move == (Status.FAIL, Status.PASS)],
        broken=[case for case, move in moves.items() if move == (Status.PASS, Status.FAIL)],
        finished=len(finished),
        traced=len(spans),
        spans=sum(spans.values()),
        rootless=sum(not has_root(pieces_of(each)) for each in sent),
    )


def _find(connection: Connection, app: str, suite: str, run: str) -> Run:
    if not (found := runs_of(connection, app, suite, run=run)):
        raise NotFoundError(f"the suite {suite!r} of {app} has no run {run!r}", "unknown_run")
    return max(found, key=lambda each: each.started_at)


def _cases(
    connection: Connection, app: str, suite: str, request: RunRequest, settings: Settings
) -> list[Case]:
    if request.cases is not None:
        if not request.cases:
            raise InputError("there are no cases to run", "invalid_case")
        return whole_cases(connection, app, request.cases, settings)
    if not (cases := cases_of(connection, app, suite)):
        stored = ", ".join(suites_of(connection, app)) or "none"
        raise NotFoundError(
            f"{app} has no stored suite {suite!r}; it has: {stored}", "unknown_suite"
        )
    return cases


def _not_passed(connection: Connection, scope: Scope, suite: str, cases: list[Case]) -> list[Case]:
    """In this version's latest whole run or, if it has none, in that of any version."""
    runs = list(whole_runs(connection, scope, suite))
    if not runs:
        raise InputError("nothing has failed yet: run the whole suite first", "no_earlier_run")
    version, run = next((each for each in runs if each[0] == scope.version), runs[0])
    results = read_suite(connection, replace(scope, version=version), suite, run).cases
    passed = {each.case for each in results if each.status is Status.PASS}
    return [case for case in cases if case.case not in passed]


def _has_sent_spans(connection: Connection, app: str) -> bool:
    c = entries.c
    in_runs = exists().where(IN_A_SUITE, c.app == app, func.length(c.spans) > _OWN_SPANS * ID_SIZE)
    return bool(connection.scalar(select(or_(exists().where(routes.c.app == app), in_runs))))


def _evidence(connection: Connection, cases: Sequence[CaseResult]) -> dict[str, str]:
    bad = {case.trace_id: case for case in cases if case.status is not Status.PASS and case.reasons}
    return {
        entry.case: entry.evidence(case.first_failure or Layer.END_TO_END, case.reasons[0])
        for entry in search.find_all(connection, list(bad))
        for case in [bad[entry.id]]
    }
