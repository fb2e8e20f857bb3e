"""Reading many rows as one.

Python's sqlite3 gives up the interpreter's lock at every row, and a busy thread then keeps it for
milliseconds. So the database writes the rows into one JSON array, which is a single hand-over.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    Float,
    Select,
    Text,
    TypeDecorator,
    cast,
    func,
    select,
)


class Gathered:
    """A query of text, numbers, instants and JSON, whose rows come in no particular order."""

    def __init__(self, query: Select[Any]) -> None:
        self._columns = list(query.subquery().c)
        in_sqlite = func.json_group_array(func.json_array(*map(_in_full, self._columns)))
        in_postgres = cast(func.json_agg(func.json_build_array(*self._columns)), Text)
        self._queries = {
            "sqlite": select(in_sqlite),
            "postgresql": select(in_postgres),
        }

    def rows(self, connection: Connection, parameters: Mapping[str, Any] = {}) -> list[list[Any]]:
        written = connection.scalar(self._queries[connection.dialect.name], parameters)
        rows: list[list[Any]] = orjson.loads(written or "[]")
        for at, column in enumerate(self._columns):
            if convert := _converter(column, connection):
                for row in rows:
                    if row[at] is not None:
                        row[at] = convert(row[at])
        return rows


def _in_full(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """SQLite's JSON rounds a float to 15 digits, and `quote` does not."""
    return func.nullif(func.quote(column), "NULL") if isinstance(column.type, Float) else column


def _converter(column: ColumnElement[Any], connection: Connection) -> Callable[[Any], Any] | None:
    if isinstance(column.type, TypeDecorator):
        return partial(column.type.process_result_value, dialect=connection.dialect)
    return float if isinstance(column.type, Float) else None
