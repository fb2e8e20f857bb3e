"""The runs of a suite: those that sent traces, and those that were begun and sent none."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.measures import PATTERNS, TRAITS, Spelled
from tidegauge.ledger.rows import IN_A_SUITE, entries, findings_of
from tidegauge.ledger.totals import Scope
from tidegauge.store.gathered import Gathered
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic, stamp_of
from tidegauge.suites.revisions import runs_of

Named = tuple[str, str]  # A version, and one of its runs.

_RUNS_SEARCHED = 5
_READ = ("id", "state", "time", "case", "suite_size", "findings", *Spelled._fields)
_whole_runs = Memo[dict[Named, int]](5_000, len)


def whole_runs(connection: Connection, scope: Scope, suite: str | None) -> dict[Named, int]:
    """The number of cases that each sent, the latest first, less retries of failed cases."""
    key, stamp = (scope.app, scope.environment, suite), stamp_of_suite(connection, scope, suite)
    return _whole_runs.get(connection, key, stamp, lambda: _count_runs(connection, scope, suite))


def stamp_of_suite(connection: Connection, scope: Scope, suite: str | None) -> int | None:
    return stamp_of(connection, Subject(Topic.SUITE, scope.app, suite or ""))


def _count_runs(connection: Connection, scope: Scope, suite: str | None) -> dict[Named, int]:
    c = entries.c
    cases = func.count(c.case.distinct()).filter(c.state == State.ASSESSED)
    query = (
        select(c.version, c.run, cases, func.max(c.time))
        .where(IN_A_SUITE, c.app == scope.app, c.environment == scope.environment, c.suite == suite)
        .group_by(c.version, c.run)
    )
    found: dict[Named, tuple[int, datetime]] = {
        (version, run): (size, time) for version, run, size, time in connection.execute(query)
    }
    for run in runs_of(connection, scope.app, suite or "", environment=scope.environment):
        named = run.key.version, run.key.run
        found.setdefault(named, (0, run.started_at))
        if run.only is not None:
            del found[named]
    order = sorted(found, key=lambda r: (found[r][1], len(r[1]), r[1], r[0]), reverse=True)
    return {named: found[named][0] for named in order}


def entries_of(connection: Connection, scope: Scope, suite: str | None, run: Named) -> list[Entry]:
    """With only what a suite's reading needs of them."""
    query = select(*(entries.c[name] for name in _READ)).filter_by(
        app=scope.app, environment=scope.environment, suite=suite, version=run[0], run=run[1]
    )
    found = (_entry(*row) for row in Gathered(query.where(IN_A_SUITE)).rows(connection))
    return sorted(found, key=lambda entry: (entry.time, entry.id))


def _entry(
    trace_id: str, state: str, time: datetime, case: str, size: int | None, findings: Any, *of: str
) -> Entry:
    spelled = Spelled(*of)
    return Entry(
        trace_id,
        State(state),
        time=time,
        case=case,
        suite_size=size,
        pattern=PATTERNS.decode(spelled.code),
        findings=findings_of(findings, spelled),
        traits=tuple(map(TRAITS.decode, spelled.trait_keys)),
    )


def names_in_other_runs(
    connection: Connection,
    scope: Scope,
    suite: str | None,
    runs: dict[Named, int],
    sent: set[str],
    missing: int,
) -> list[str]:
    """Asks the fullest runs first, and stops once every missing case has a name."""
    names: set[str] = set()
    for each in sorted(runs, key=lambda each: -runs[each])[:_RUNS_SEARCHED]:
        stored = entries_of(connection, scope, suite, each)
        names |= {entry.case for entry in stored if entry.state is State.ASSESSED} - sent
        if len(names) >= missing:
            break
    return sorted(names)
