"""The runs of a suite: those that sent traces, and those that were begun and sent none."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from tidegauge.ledger.entry import IN_A_SUITE, Entry, State, entries
from tidegauge.ledger.totals import Scope
from tidegauge.suites.revisions import runs_of

Named = tuple[str, str]  # A version, and one of its runs.

_RUNS_SEARCHED = 5


def whole_runs(connection: Connection, scope: Scope, suite: str | None) -> dict[Named, int]:
    """The number of cases that each sent, the latest first, less retries of failed cases."""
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
    query = select(entries).filter_by(
        app=scope.app, environment=scope.environment, suite=suite, version=run[0], run=run[1]
    )
    found = map(Entry.of, connection.execute(query.where(IN_A_SUITE)).all())
    return sorted(found, key=lambda entry: (entry.time, entry.id))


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
