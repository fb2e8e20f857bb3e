"""Writing many rows at once, by each database's quickest means. Rows are in column order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import Connection, Dialect, Table, TypeDecorator

T = TypeVar("T")
Rows = Sequence[Sequence[Any]]

_ROWS_A_STATEMENT = 32  # SQLite keeps a statement prepared for each table and number of rows.


def chunks(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def insert_rows(connection: Connection, table: Table, rows: Rows) -> None:
    if not rows or connection.dialect.name == "sqlite":
        _insert_values(connection, table, rows, "")
        return
    driver: Any = connection.connection.driver_connection
    names, bound = _bound(connection, table, rows)
    with driver.cursor().copy(f"COPY {_target(table, names)} FROM STDIN") as copy:
        for row in bound:
            copy.write_row(row)


def upsert_rows(connection: Connection, table: Table, rows: Rows, merge: str = "") -> None:
    """Insert rows, merging into those that exist by the SQL assignments `merge`, or replacing.

    Rows are written in sorted order, so that replicas take their locks in the same order.
    """
    ordered = sorted(rows, key=itemgetter(slice(len(table.primary_key))))
    _insert_values(connection, table, ordered, _on_conflict(table, merge))


def insert_new_keys(connection: Connection, table: Table, keys: Iterable[T]) -> set[T]:
    """Insert an otherwise null row for each key that has none, and return those keys."""
    nulls = [None] * (len(table.columns) - 1)
    rows = [(key, *nulls) for key in sorted(set(keys))]  # type: ignore[type-var]
    suffix = f'ON CONFLICT DO NOTHING RETURNING "{table.columns[0].name}"'
    return set(_insert_values(connection, table, rows, suffix))


def _insert_values(connection: Connection, table: Table, rows: Rows, suffix: str) -> list[Any]:
    """Through the driver itself, since SQLAlchemy's work for a statement is more than SQLite's."""
    if not rows:
        return []
    cursor, returned = _cursor(connection), list[Any]()
    # One statement of many rows: `executemany` would hand the interpreter's lock over at each.
    names, bound = _bound(connection, table, rows)
    for chunk in chunks(bound, _ROWS_A_STATEMENT):
        statement = _statement(connection.dialect.name, table, names, len(chunk), suffix)
        cursor.execute(statement, tuple(chain.from_iterable(chunk)))
        if cursor.description:
            returned += [key for (key,) in cursor.fetchall()]
    return returned


def _cursor(connection: Connection) -> Any:
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        return driver.cursor()
    from psycopg import RawCursor  # The usual one parses a long statement anew each time.

    return RawCursor(driver)


@lru_cache(maxsize=256)
def _statement(dialect: str, table: Table, names: tuple[str, ...], rows: int, suffix: str) -> str:
    # An error ends the whole transaction, so SQLite need not be ready to undo one statement.
    insert, mark = ("INSERT OR FAIL", "?") if dialect == "sqlite" else ("INSERT", "${}")
    slots = [mark.format(number + 1) for number in range(rows * len(names))]
    values = ",".join(f"({','.join(row)})" for row in chunks(slots, len(names)))
    return f"{insert} INTO {_target(table, names)} VALUES {values} {suffix}"


@cache
def _on_conflict(table: Table, merge: str) -> str:
    keys = ", ".join(f'"{column.name}"' for column in table.primary_key)
    values = (f'"{column.name}"' for column in table.columns if not column.primary_key)
    merge = merge or ", ".join(f"{name} = excluded.{name}" for name in values)
    return f"ON CONFLICT ({keys}) DO UPDATE SET {merge}"


def _target(table: Table, names: Iterable[str]) -> str:
    quoted = ", ".join(f'"{name}"' for name in names)
    return f'"{table.name}" ({quoted})'


def _bound(connection: Connection, table: Table, rows: Rows) -> tuple[tuple[str, ...], Rows]:
    """The columns that any row fills, and the rows' values for them. A null is slow to bind."""
    filled: dict[str, Sequence[Any]] = {}
    for (name, convert), values in zip(_columns(table), zip(*rows, strict=True), strict=True):
        if values[0] is not None or values.count(None) < len(values):
            filled[name] = (
                [*map(convert, values, repeat(connection.dialect))] if convert else values
            )
    return tuple(filled), list(zip(*filled.values(), strict=True))


@cache
def _columns(table: Table) -> list[tuple[str, Callable[[Any, Dialect], Any] | None]]:
    return [
        (c.name, c.type.process_bind_param if isinstance(c.type, TypeDecorator) else None)
        for c in table.columns
    ]
