"""Erasing the suite cases that were made from a trace, wherever they were copied to."""

from sqlalchemy import ColumnElement, Connection, delete, select, update

from tidegauge.ledger.entry import IN_A_SUITE, entries
from tidegauge.suites.revisions import suite_revisions
from tidegauge.suites.stored import suite_cases
from tidegauge.traces.trace import new_id


def erase_cases(connection: Connection, which: ColumnElement[bool]) -> tuple[int, list[str]]:
    """How many there were, and the traces of their runs, which repeat what was asked.

    A past run keeps a nameless place for each, so that erasing a failure cannot make it pass.
    """
    c = suite_cases.c
    found = connection.execute(delete(suite_cases).where(which).returning(c.app, c.suite, c.case))
    named, traces = [row._asdict() for row in found], list[str]()
    for each in named:
        nameless = {"case": f"erased-{new_id()[:8]}", "digest": "", "expects": {}}
        connection.execute(update(suite_revisions).filter_by(**each).values(nameless))
        traces += connection.scalars(select(entries.c.id).filter_by(**each).where(IN_A_SUITE))
    return len(named), traces
