"""Finding the rows that other tables hold of a trace: through its entry, which names their shelf.

Trace ids are random, so an index of them has a page rewritten for each new trace. The traces that
one transaction first stores share a shelf, and their fragments and words are keyed by shelf and
then by id, which adds to the end of those indexes.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, Connection, Table, and_, delete, select

from tidegauge.ledger.rows import entries


def of_entry(table: Table) -> ColumnElement[bool]:
    """Joins the table to the entries."""
    return and_(table.c.shelf == entries.c.shelf, table.c.trace_id == entries.c.id)


def shelves_of(connection: Connection, trace_ids: Collection[str]) -> dict[str, int]:
    query = select(entries.c.id, entries.c.shelf).where(entries.c.id.in_(trace_ids))
    return dict(connection.execute(query).all())


def clear(connection: Connection, table: Table, shelves: Mapping[str, int]) -> None:
    """Delete the rows of these traces. Asked for pairs, SQLite would read each whole shelf."""
    if shelves:
        theirs = table.c.shelf.in_(set(shelves.values())), table.c.trace_id.in_(shelves)
        connection.execute(delete(table).where(*theirs))
