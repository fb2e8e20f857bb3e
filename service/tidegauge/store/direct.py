"""Statements that every commit runs, given straight to the driver.

SQLAlchemy's work for a statement is several times SQLite's, and a few single posts would pay for it
between them.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ClauseElement, Connection


class Direct:
    """Its parameters and results are as the driver has them: no column's type converts any."""

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[str, tuple[str, Mapping[str, Any]]] = {}

    def rows(self, connection: Connection, **parameters: object) -> list[Any]:
        if (name := connection.dialect.name) not in self._compiled:
            style = "named" if name == "sqlite" else "pyformat"
            dialect = type(connection.dialect)(paramstyle=style)  # type: ignore[call-arg]
            compiled = self._statement.compile(dialect=dialect)
            self._compiled[name] = str(compiled), compiled.params or {}
        sql, constants = self._compiled[name]
        driver: Any = connection.connection.driver_connection
        cursor = driver.execute(sql, {**constants, **parameters})
        return cursor.fetchall() if cursor.description else []

    def scalar(self, connection: Connection, **parameters: object) -> Any:
        """Of a query with one value or none."""
        rows = self.rows(connection, **parameters)
        return rows[0][0] if rows else None
