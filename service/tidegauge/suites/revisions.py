"""Which cases each run met. A run keeps them, whatever happens to the stored suite later."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import fields, replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Integer, Table, select

from tidegauge.store.bulk import chunks, upsert_rows
from tidegauge.store.gathered import Gathered
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.store.stamps import Subject, Topic, renew
from tidegauge.suites.case import Case, revision_of
from tidegauge.suites.stored import cases_of
from tidegauge.traces.native import read_fields
from tidegauge.traces.trace import Expected, Trace


class RunKey(NamedTuple):
    app: str
    suite: str
    environment: str
    version: str
    run: str


class Run(NamedTuple):
    key: RunKey
    revision: str
    started_at: datetime
    repeats: int = 1
    only: list[str] | None = None  # The digests of the cases that it tried, if not all.


suite_runs = Table(
    "suite_runs",
    metadata,
    *(Column(name, Key, primary_key=True) for name in RunKey._fields),
    Column("revision", Key, nullable=False),
    Column("started_at", Instant, nullable=False),
    Column("repeats", Integer, nullable=False),
    Column("only", Json),
)
suite_revisions = Table(
    "suite_revisions",
    metadata,
    *(Column(name, Key, primary_key=True) for name in ("app", "suite", "revision", "case")),
    Column("digest", Key, nullable=False),
    Column("expects", Json, nullable=False),
    Column("from_trace", Key, index=True),
)
_EXPECTS = ("expected", "as_of")
_KEEP_ORIGIN = "from_trace = COALESCE(excluded.from_trace, suite_revisions.from_trace)"
_NOTHING = Expected()


def begin(connection: Connection, run: Run, cases: Sequence[Case]) -> None:
    """Where two replicas begin one run at once, the first stands."""
    place = run.key.app, run.key.suite, run.revision
    rows = [
        (*place, c.case, c.digest, {name: getattr(c, name) for name in _EXPECTS}, c.from_trace)
        for c in cases
    ]
    renew(connection, [Subject(Topic.SUITE, run.key.app, run.key.suite)])
    upsert_rows(connection, suite_revisions, rows, _KEEP_ORIGIN)
    upsert_rows(connection, suite_runs, [(*run.key, *run[1:])], "revision = suite_runs.revision")


def runs_of(connection: Connection, app: str, suite: str, **names: str) -> list[Run]:
    query = select(suite_runs).filter_by(app=app, suite=suite, **names)
    return [Run(RunKey(*row[:5]), *row[5:]) for row in connection.execute(query)]


def cases_met(connection: Connection, run: Run) -> dict[str, str]:
    """The digest of each, by name."""
    query = select(suite_revisions.c.case, suite_revisions.c.digest).filter_by(**_revision(run))
    return dict(Gathered(query).rows(connection))


def with_expectations(
    connection: Connection, traces: Sequence[Trace], new: Container[str] = ()
) -> Sequence[Trace]:
    """Each suite's trace with what its case expects. One that is `new` may begin its run."""
    runs: defaultdict[RunKey, list[Trace]] = defaultdict(list)
    for t in traces:
        if t.suite:
            runs[RunKey(t.app, t.suite, t.environment, t.version or "", t.run or "")].append(t)
    supplied: dict[str, Trace] = {}
    for key, own in sorted(runs.items()):
        first = min((trace.time for trace in own if trace.id in new), default=None)
        if run := _run(connection, key, first):
            expects = _expects(connection, run, [trace.case or "" for trace in own])
            supplied |= {t.id: _expecting(t, expects[t.case]) for t in own if t.case in expects}
    return [supplied.get(trace.id, trace) for trace in traces] if supplied else traces


def _run(connection: Connection, key: RunKey, first: datetime | None) -> Run | None:
    found = runs_of(connection, **key._asdict())
    if not found and first and (cases := cases_of(connection, key.app, key.suite)):
        begin(connection, Run(key, revision_of(cases), first), cases)
        found = runs_of(connection, **key._asdict())
    return found[0] if found else None


def _revision(run: Run) -> dict[str, str]:
    return {"app": run.key.app, "suite": run.key.suite, "revision": run.revision}


def _expects(connection: Connection, run: Run, names: Sequence[str]) -> dict[str | None, Any]:
    c = suite_revisions.c
    query = select(c.case, c.expects).filter_by(**_revision(run))
    found = (connection.execute(query.where(c.case.in_(some))) for some in chunks(names))
    return {case: expects for rows in found for case, expects in rows}


def _expecting(trace: Trace, expects: dict[str, Any]) -> Trace:
    """A trace may add to its case's expectations, but not replace one."""
    case = read_fields({"app": trace.app} | expects)[0]
    stated = {
        each.name: value
        for each in fields(Expected)
        if (value := getattr(case.expected or _NOTHING, each.name)) != getattr(_NOTHING, each.name)
    }
    expected = replace(trace.expected or _NOTHING, **stated) if stated else trace.expected
    return replace(trace, expected=expected, as_of=case.as_of or trace.as_of)
