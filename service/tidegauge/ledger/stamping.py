"""Renewing the stamps of traces that change, so that nothing read from them is used again."""

from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, delete

from tidegauge.ledger.entry import Entry
from tidegauge.ledger.rows import entries
from tidegauge.store.stamps import Subject, Topic, renew


def note(connection: Connection, changed: Iterable[Entry]) -> None:
    """`changed` are the entries both as they were and as they are."""
    _renew(connection, {(each.app, each.environment, each.suite) for each in changed})


def delete_entries(connection: Connection, *which: ColumnElement[bool]) -> dict[str, int]:
    """Returns the shelf of each that was deleted."""
    c = entries.c
    deleting = delete(entries).where(*which).returning(c.id, c.shelf, c.app, c.environment, c.suite)
    deleted = connection.execute(deleting).all()
    _renew(connection, [(row.app, row.environment, row.suite) for row in deleted])
    return {row.id: row.shelf for row in deleted}


def _renew(connection: Connection, places: Iterable[Sequence[str]]) -> None:
    subjects = (
        Subject(Topic.SUITE, app, suite) if suite else Subject(Topic.TRAFFIC, app, environment)
        for app, environment, suite in places
        if app
    )
    renew(connection, subjects)
