"""Erasing the suite cases that were made from a trace, wherever they were copied to."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select, update

from tidegauge.ledger.rows import IN_A_SUITE, entries
from tidegauge.store.stamps import Subject, Topic, renew
from tidegauge.suites.revisions import runs_of, suite_revisions
from tidegauge.suites.stored import suite_cases
from tidegauge.traces.trace import new_id


def sources_of(connection: Connection, users: Sequence[str]) -> list[str]:
    """Their traces that cases were made from, even those that have since expired."""
    c = suite_cases.c
    return list(connection.scalars(select(c.from_trace).where(c.user.in_(users))))


def erase_cases(connection: Connection, trace_ids: Sequence[str]) -> tuple[int, list[str]]:
    """How many there were, and the traces of their runs, which repeat what was asked.

    A past run keeps a nameless place for each, so that erasing a failure cannot make it pass.
    """
    stored = delete(suite_cases).where(suite_cases.c.from_trace.in_(trace_ids))
    cases = {tuple(row) for row in connection.execute(stored.returning(*suite_cases.primary_key))}
    met = select(*suite_revisions.primary_key).where(suite_revisions.c.from_trace.in_(trace_ids))
    traces: list[str] = []
    for row in connection.execute(met).all():
        cases.add((row.app, row.suite, row.case))
        nameless: dict[str, object] = {
            "case": f"erased-{new_id()[:8]}",
            "expects": {},
            "from_trace": None,
        }
        connection.execute(update(suite_revisions).filter_by(**row._asdict()).values(nameless))
        for run in runs_of(connection, row.app, row.suite, revision=row.revision):
            sent = select(entries.c.id).filter_by(**run.key._asdict(), case=row.case)
            traces += connection.scalars(sent.where(IN_A_SUITE))
    renew(connection, (Subject(Topic.SUITE, app, suite) for app, suite, _ in cases))
    return len(cases), traces
