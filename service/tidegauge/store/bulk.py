"""Writing many rows at once, by each database's quickest means. Rows are in column order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, TypeDecorator

T = TypeVar("T")
Rows = Sequence[Sequence[Any]]

_ROWS_A_STATEMENT = 64


def chunks(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def insert_rows(connection: Connection, table: Table, rows: Rows) -> None:
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        _insert_values(connection, table, rows, "")
        return
    driver: Any = connection.connection.driver_connection
    with driver.cursor().copy(f"COPY {_target(connection, table)} FROM STDIN") as copy:
        for row in _bound(connection, table, rows):
            copy.write_row(row)


def upsert_rows(connection: Connection, table: Table, rows: Rows, merge: str = "") -> None:
    """Insert rows, merging into those that exist by the SQL assignments `merge`, or replacing.

    Rows are written in sorted order, so that replicas take their locks in the same order.
    """
    quote = connection.dialect.identifier_preparer.quote
    keys = ", ".join(quote(column.name) for column in table.primary_key)
    values = (quote(column.name) for column in table.columns if not column.primary_key)
    merge = merge or ", ".join(f"{name} = excluded.{name}" for name in values)
    ordered = sorted(rows, key=lambda row: tuple(row[: len(table.primary_key)]))
    _insert_values(connection, table, ordered, f"ON CONFLICT ({keys}) DO UPDATE SET {merge}")


def insert_new_keys(connection: Connection, table: Table, keys: Iterable[T]) -> set[T]:
    """Insert an otherwise null row for each key that has none, and return those keys."""
    nulls = [None] * (len(table.columns) - 1)
    rows = [(key, *nulls) for key in sorted(set(keys))]  # type: ignore[type-var]
    name = connection.dialect.identifier_preparer.quote(table.columns[0].name)
    return set(_insert_values(connection, table, rows, f"ON CONFLICT DO NOTHING RETURNING {name}"))


def _insert_values(connection: Connection, table: Table, rows: Rows, suffix: str) -> list[Any]:
    # One statement of many rows: `executemany` would hand the interpreter's lock over at each.
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    slots = f"({','.join([mark] * len(table.columns))})"
    head = f"INSERT INTO {_target(connection, table)} VALUES"
    returned: list[Any] = []
    for chunk in _in_powers_of_two(_bound(connection, table, rows)):
        statement = f"{head} {','.join([slots] * len(chunk))} {suffix}"
        result = connection.exec_driver_sql(statement, tuple(chain.from_iterable(chunk)))
        returned += result.scalars().all() if result.returns_rows else ()
    return returned


def _in_powers_of_two(rows: Rows) -> Iterator[Rows]:
    """Few distinct sizes mean few distinct statements, which SQLite keeps prepared."""
    start = 0
    while start < len(rows):
        size = min(_ROWS_A_STATEMENT, 1 << ((len(rows) - start).bit_length() - 1))
        yield rows[start : start + size]
        start += size


def _target(connection: Connection, table: Table) -> str:
    quote = connection.dialect.identifier_preparer.quote
    return f"{quote(table.name)} ({', '.join(quote(column.name) for column in table.columns)})"


def _bound(connection: Connection, table: Table, rows: Rows) -> Rows:
    bound = [list(row) for row in rows]
    for index, column in enumerate(table.columns):
        if isinstance(column.type, TypeDecorator):
            convert, dialect = column.type.process_bind_param, connection.dialect
            for row in bound:
                row[index] = convert(row[index], dialect)
    return bound
